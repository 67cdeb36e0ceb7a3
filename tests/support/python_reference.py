"""Writes docs/python.md from the source of the public names, so it reads the same on every Python."""

import ast
import inspect
from functools import cache
from importlib import import_module
from itertools import groupby, pairwise
from pathlib import Path

import docstring_parser

from support.surface import public_names

PAGE = Path(__file__).parents[2] / "docs" / "python.md"
_OPENING = """# Python reference

`make listings` writes this page from the source. Every name here keeps working in later releases. To learn
how they are used, start with [the tutorial](tutorial.md).
[Built-in tools](built-in-tools.md) has the functions of `smalti.skills`."""
_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef
_LONGEST_LINE = 100


@cache
def _statements(module):
    return ast.parse(inspect.getsource(import_module(module))).body


def _definition(module, name):
    """The statement that defines the name, with the one after it, which may be its docstring."""
    statements = [inner for outer in _statements(module) for inner in _unguarded(outer)]
    for statement, following in reversed(list(pairwise([*statements, None]))):
        if isinstance(statement, ast.ImportFrom) and name in [alias.name for alias in statement.names]:
            return _definition(statement.module, name)
        if _name_of(statement) == name:
            return statement, following
    raise LookupError(f"{module}.{name}")


def _unguarded(statement):
    return statement.body if isinstance(statement, ast.If) else [statement]


def _name_of(statement):
    target = statement.targets[0] if isinstance(statement, ast.Assign) else getattr(statement, "target", None)
    return getattr(statement, "name", None) or getattr(target, "id", None)


def _docstring(statement, following):
    if isinstance(statement, _FUNCTIONS | ast.ClassDef):
        return ast.get_docstring(statement) or ""
    is_text = isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
    return inspect.cleandoc(following.value.value) if is_text else ""


def _signature(function, name, wraps=False):
    parts = [part.strip() for part in _split(ast.unparse(function.args))]
    parts = [part.replace("=", " = ", 1) for part in parts if part not in ("self", "cls", "")]
    returns = f" -> {ast.unparse(function.returns)}".replace("'", "") if function.name != "__init__" else ""
    opening = f"{'async ' * isinstance(function, ast.AsyncFunctionDef)}{name}("
    if len(line := f"{opening}{', '.join(parts)}){returns}") > _LONGEST_LINE and wraps:
        return "\n".join([opening, *(f"    {part}," for part in parts), f"){returns}"])
    return line


def _split(arguments):
    """At the commas outside brackets."""
    depth, start = 0, 0
    for place, character in enumerate(f"{arguments},"):
        depth += (character in "([{") - (character in ")]}")
        if character == "," and not depth:
            yield arguments[start:place]
            start = place + 1


def _members(definition):
    for member, following in pairwise([*definition.body, None]):
        name = _name_of(member)
        if not name or name.startswith(("_", "model_config")):
            continue
        if isinstance(member, _FUNCTIONS):
            is_property = any("property" in ast.unparse(decorator) for decorator in member.decorator_list)
            shown = f"{name}: {ast.unparse(member.returns)}" if is_property else _signature(member, name)
        elif isinstance(member, ast.AnnAssign):
            shown = f"{name}: {ast.unparse(member.annotation)}"
        else:
            continue
        about = " ".join(_docstring(member, following).split())
        yield f"- `{shown}`{f'. {about}' if about else ''}"


def _entry(module, name):
    statement, following = _definition(module, name)
    described = docstring_parser.parse(_docstring(statement, following))
    parts = [f"### `{name}`"]
    if isinstance(statement, ast.ClassDef):
        bases = ", ".join(ast.unparse(base) for base in statement.bases if ast.unparse(base)[0] != "_")
        inits = (member for member in statement.body if _name_of(member) == "__init__")
        code = [f"class {name}({bases})".removesuffix("()"), *(_signature(i, name, True) for i in inits)]
    else:
        code = [_signature(statement, name, True)] if isinstance(statement, _FUNCTIONS) else []
    parts += ["\n".join(["```py", *code, "```"])] if code else []
    parts += [(described.description or "").strip()]
    parts += ["\n".join(f"- `{p.arg_name}`: {' '.join(p.description.split())}" for p in described.params)]
    if isinstance(statement, ast.ClassDef) and (members := list(_members(statement))):
        parts += ["Members:" if described.params else "", "\n".join(members)]
    return "\n\n".join(filter(None, parts))


def _listed():
    """Each once, under its shortest path."""
    seen = set()
    for full_name, value in public_names():
        module, _, name = full_name.rpartition(".")
        is_a_built_in_tool = module == "smalti.skills" and name not in ("toolset", "task_tool")
        if (name, id(value)) not in seen and not is_a_built_in_tool:
            seen.add((name, id(value)))
            yield module, name


def undocumented():
    return [f"{module}.{name}" for module, name in _listed() if not _docstring(*_definition(module, name))]


def page():
    parts = [_OPENING]
    for module, names in groupby(_listed(), key=lambda listed: listed[0]):
        parts += [f"## `{module}`", *(_entry(*listed) for listed in names)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
