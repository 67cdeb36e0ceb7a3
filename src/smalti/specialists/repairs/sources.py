"""Which functions a failure may come from, and a file with some of its functions replaced."""

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from itertools import islice

from smalti.files.workspace import Workspace
from smalti.sandbox.testing import TestRun, is_test, text_of

_WHOLE_FILE_CHARS, _MOST_CHARS = 1800, 4000
_MOST_FILES = 2
_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Source:
    path: str
    text: str
    suspects: Sequence[str]
    """The names of its functions and methods, the likeliest first."""

    def shown(self, *, without_bodies: bool = False) -> str:
        """A short file whole, since its comments may say what is meant. Of a long one, the suspects."""
        lines, functions = self.text.splitlines(), _functions_in(self.text)
        if without_bodies:
            for function in (f for f in reversed(functions) if f.name == self.suspects[0]):
                first = function.body[-1 if len(function.body) == 1 else int(_has_docstring(function))]
                lines[first.lineno - 1 : function.end_lineno] = [" " * first.col_offset + "..."]
        text = "\n".join(lines)
        if len(text) > _WHOLE_FILE_CHARS and self.suspects:
            own = (f for name in self.suspects for f in _functions_in(text) if f.name == name)
            text = ""
            for part in (textwrap.dedent("\n".join(lines[f.lineno - 1 : f.end_lineno])) for f in own):
                text += f"{part}\n\n" if not text or len(text + part) <= _MOST_CHARS else ""
        return re.sub(r"\n{3,}", "\n\n", text[: 2 * _MOST_CHARS]).strip()

    def suspect_lines(self) -> dict[int, str]:
        """By number. Each is a whole statement, or the head of one."""
        own = (f for name in self.suspects for f in _functions_in(self.text) if f.name == name)
        statements = [n for f in own for n in sorted(_statements_in(f), key=lambda node: node.lineno)]
        lines = self.text.splitlines()
        whole = (n.lineno for n in statements if n.lineno == n.end_lineno or hasattr(n, "body"))
        return {number: lines[number - 1].strip() for number in whole}

    def with_line(self, number: int, new: str) -> str:
        lines = self.text.splitlines(keepends=True)
        lines[number - 1] = lines[number - 1].replace(lines[number - 1].strip(), new.strip())
        return text if _parsed(text := "".join(lines)).body else self.text

    def with_code(self, code: str) -> str:
        """Only the functions that differ are replaced, so the rest keeps its comments and its layout."""
        try:
            tree, own = ast.parse(code := textwrap.dedent(code)), _functions_in(self.text)
        except (SyntaxError, ValueError, RecursionError):
            return self.text
        if not own:
            return self._with_changed_lines(code)
        lines, written = self.text.splitlines(keepends=True), {f.name: f for f in _functions_in(code)}
        changed = [old for old in own if old.name in written and _differs(old, written[old.name], own)]
        for old in reversed(changed):
            lines[old.lineno - 1 : old.end_lineno] = _in_place_of(old, written[old.name], lines, code)
        if not changed:
            return _with_constants_of(code, self.text)
        top = next(node for node in ast.parse(self.text).body if not _is_a_heading(node))
        start = min(node.lineno for node in (top, *getattr(top, "decorator_list", ()))) - 1
        lines[start:start] = _additions(tree, code, self.text, "".join(lines))
        return "".join(lines)

    def _with_changed_lines(self, code: str) -> str:
        """For a script, or a file that does not parse. The reply may be a part, so no line is dropped."""
        old, new, lines = self.text.splitlines(), code.splitlines(), []
        for kind, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if kind == "replace" and b - a > d - c:
                nearest = {next(iter(get_close_matches(line, old[a:b], 1)), None): line for line in new[c:d]}
                lines += [nearest.get(line, line) for line in old[a:b]]
            else:
                lines += old[a:b] if kind == "delete" else new[c:d]
        return "\n".join(lines) + "\n"


def sources_for(failed: TestRun, named: Sequence[str], workspace: Workspace) -> list[Source]:
    """The named code, or else what the failure passed through, and what the test imports."""
    test = text_of(failed.path, workspace)
    paths = [path for path in named if not is_test(path)] or [
        *(path for path, _ in reversed(failed.places) if not is_test(path)),
        *_imported_by(test, workspace),
    ]
    paths += [
        path for own in paths[:_MOST_FILES] for path in _imported_by(text_of(own, workspace), workspace)
    ]
    with_code = (path for path in dict.fromkeys(paths) if not _only_imports(text_of(path, workspace)))
    return [source_of(path, failed, workspace) for path in islice(with_code, _MOST_FILES)]


def _only_imports(text: str) -> bool:
    """As a package's `__init__.py` often does."""
    nodes = _parsed(text).body
    is_plain = all(_is_a_heading(node) or ast.unparse(node).startswith("__") for node in nodes)
    return is_plain and (bool(nodes) or not text.strip())


def source_of(path: str, failed: TestRun, workspace: Workspace) -> Source:
    text = text_of(path, workspace)
    functions, lines = _functions_in(text), [line for file, line in reversed(failed.places) if file == path]
    names = [f.name for line in lines for f in functions if f.lineno <= line <= (f.end_lineno or 0)]
    for clues in (failed.failure, text_of(failed.path, workspace)):
        names += [f.name for f in functions if re.search(rf"\b{f.name}\b", clues)]
    for name in names:  # it grows by what those call
        called = {
            getattr(n, "id", getattr(n, "attr", "")) for f in functions if f.name == name for n in ast.walk(f)
        }
        names += [f.name for f in functions if f.name in called and f.name not in names]
    return Source(path, text, list(dict.fromkeys(names or [f.name for f in functions])))


def _imported_by(text: str, workspace: Workspace) -> Iterator[str]:
    modules = []
    for node in ast.walk(_parsed(text)):
        if isinstance(node, ast.ImportFrom | ast.Import):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) and node.module else ""
            modules += [*(prefix + alias.name for alias in node.names), prefix.rstrip(".")]
    endings = tuple(
        f"/{module.replace('.', '/')}{end}" for module in modules for end in (".py", "/__init__.py")
    )
    return (path for path in workspace.walk() if f"/{path}".endswith(endings) and not is_test(path))


def _parsed(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def _functions_in(text: str) -> list[_Function]:
    nodes = (n for top in _parsed(text).body for n in (top.body if isinstance(top, ast.ClassDef) else [top]))
    return [node for node in nodes if isinstance(node, _Function)]


def _with_constants_of(code: str, text: str) -> str:
    written = {ast.dump(node.targets[0]): node for node in _parsed(code).body if isinstance(node, ast.Assign)}
    lines = text.splitlines(keepends=True)
    for old in reversed([node for node in _parsed(text).body if isinstance(node, ast.Assign)]):
        if ast.dump(new := written.get(ast.dump(old.targets[0]), old)) != ast.dump(old):
            lines[old.lineno - 1 : old.end_lineno] = [f"{ast.get_source_segment(code, new)}\n"]
    return "".join(lines)


def _statements_in(function: _Function) -> Iterator[ast.stmt]:
    nodes = (node for top in function.body[_has_docstring(function) :] for node in ast.walk(top))
    return (node for node in nodes if isinstance(node, ast.stmt) and not isinstance(node, _Function))


def _has_docstring(function: _Function) -> bool:
    return ast.get_docstring(function) is not None


def _differs(old: _Function, new: _Function, all_own: Sequence[_Function]) -> bool:
    """Where two classes have a method of this name, there is no telling which is meant."""
    one, other = ([ast.dump(n) for n in (f.args, *f.body[_has_docstring(f) :])] for f in (old, new))
    is_a_stub = ast.unparse(new.body[-1]) == "..."
    return one != other and not is_a_stub and sum(f.name == old.name for f in all_own) == 1


def _in_place_of(old: _Function, new: _Function, lines: list[str], code: str) -> list[str]:
    """With the old one's indentation and docstring."""
    own = code.splitlines(keepends=True)[new.lineno - 1 : new.end_lineno]
    own = textwrap.indent(textwrap.dedent("".join(own)), lines[old.lineno - 1][: old.col_offset]).splitlines(
        True
    )
    if _has_docstring(old) and (first := new.body[0]).lineno > new.lineno:
        end = (first.end_lineno or 0) if _has_docstring(new) else first.lineno - 1
        own[first.lineno - new.lineno : end - new.lineno + 1] = lines[
            old.body[0].lineno - 1 : old.body[0].end_lineno
        ]
    return [*own[:-1], own[-1].rstrip("\n") + "\n"]


def _is_a_heading(node: ast.stmt) -> bool:
    is_a_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_a_docstring or isinstance(node, ast.Import | ast.ImportFrom)


def _additions(tree: ast.Module, code: str, before: str, after: str) -> list[str]:
    """The imports and helpers that the new functions use, and the file lacks."""
    added = []
    for node in tree.body:
        is_an_import = isinstance(node, ast.Import | ast.ImportFrom)
        aliases = node.names if isinstance(node, ast.Import | ast.ImportFrom) else []
        names = [node.name] if isinstance(node, _Function) else [a.asname or a.name for a in aliases]
        if any(_uses(after, name) and not _uses(before, name) for name in names):
            added.append(f"{ast.get_source_segment(code, node)}\n" + "\n" * (1 if is_an_import else 2))
    return added


def _uses(text: str, name: str) -> bool:
    nodes = ast.walk(_parsed(text))
    return any(name.partition(".")[0] in (getattr(n, "id", None), getattr(n, "name", None)) for n in nodes)
