"""The course's rule on what a snippet may hold. It is no wall: the real sandbox stands behind it."""

import ast

from smalti.errors import InvalidArgument

_MODULES = ("math", "statistics")
_NAMES = ("open", "eval", "exec", "compile", "input", "breakpoint", "globals", "locals", "vars")
_REFLECTION = ("getattr", "setattr", "delattr")


def check_code(code: str) -> None:
    try:
        nodes = ast.walk(ast.parse(code))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InvalidArgument(f"The code is not Python: {error}") from None
    for node in nodes:
        match node:
            case ast.Import(names) if any(alias.name not in _MODULES for alias in names):
                refused = ast.unparse(node)
            case ast.ImportFrom(module) if module not in _MODULES:
                refused = ast.unparse(node)
            case ast.Name(name) if name in (*_NAMES, *_REFLECTION) or (
                name.startswith("__") and name != "__name__"
            ):
                refused = name
            case ast.Attribute(attr=name) if name.startswith("__"):
                refused = name
            case _:
                continue
        raise InvalidArgument(f"`{refused}` is not allowed here. Only math and statistics can be used.")
