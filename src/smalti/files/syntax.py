"""Why a text is not valid in the language of its file, where the standard library can tell."""

import ast
import json
import re
import warnings

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)')
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*")|,(?=\s*[]}])')


def commented_json_flaw(text: str) -> str | None:
    """Many programs' settings are JSON with comments, which may then also end a list with a comma."""
    bare = _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)
    return json_flaw(text if bare == text else _STRING_OR_LAST_COMMA.sub(lambda f: f[1] or " ", bare))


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


SYNTAXES = {".json": ("JSON", commented_json_flaw), ".py": ("Python", _python_flaw)}
