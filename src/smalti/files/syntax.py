"""Why a text is not valid in the language of its file, where the standard library can tell."""

import ast
import json
import warnings


def json_flaw(text: str) -> str | None:
    try:
        json.loads(text)
    except (ValueError, RecursionError) as error:
        return str(error)
    return None


def _python_flaw(text: str) -> str | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return str(error).replace("<unknown>, ", "")
    return None


def with_last_call_closed(code: str) -> str:
    """A model that writes code inside a call often lets one bracket close both."""
    closed = f"{code.rstrip()})\n"
    return closed if _python_flaw(code) and not _python_flaw(closed) else code


SYNTAXES = {".json": ("JSON", json_flaw), ".py": ("Python", _python_flaw)}
