"""Finds quoted words in a text whose spacing and signs may differ from theirs."""

import re

_SIGN_OR_SPACE = r"[\W_]"
_MOST_COMPARED = 2000


def span_of(quoted: str, text: str, near: int = 0) -> tuple[int, int] | None:
    """The first place from `near` on, or else the first of all."""
    if not quoted.strip():
        return None
    letters = re.sub(_SIGN_OR_SPACE, "", quoted)[:_MOST_COMPARED]
    loosely = f"{_SIGN_OR_SPACE}{{0,200}}".join(letters)
    for pattern in map(re.compile, filter(None, [re.escape(quoted), loosely])):
        if found := pattern.search(text, near) or pattern.search(text):
            return found.span()
    return None
