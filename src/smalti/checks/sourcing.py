"""Whether the codes and figures of a text stand in its source."""

import re
from collections.abc import Iterator

from smalti.checks.numerals import figures_in, numbers_known_from
from smalti.text.language import fold

_CODE = re.compile(r"(?<![a-z0-9])(?=[a-z0-9_-]{3})[a-z]+[_-]?\d[a-z0-9]*(?:[_-][a-z0-9]+)*")


def unsourced_in(text: str, source: str) -> Iterator[str]:
    """A figure may be rounded, and a small one may have been counted."""
    folded, known = fold(source), numbers_known_from(source)
    yield from (code.upper() for code in _CODE.findall(fold(text)) if not stands_in(code, folded))
    for figure in figures_in(_CODE.sub(" ", fold(text))):
        if not (figure.is_small or figure.is_among(known)):
            yield figure.written


def stands_in(value: str, source: str) -> bool:
    """In any letter case and with any separators, but not as a part of a longer code."""
    pieces = re.findall(r"[a-z]+|\d+|[^\W_]", fold(value))
    if not pieces:
        return True
    spelt = r"[\W_]{0,3}".join(map(re.escape, pieces))
    return bool(re.search(rf"(?<!{_kind_of(pieces[0])}){spelt}(?!{_kind_of(pieces[-1])})", fold(source)))


def is_an_id(name: str) -> bool:
    """Of a field or a parameter, as programmers name them."""
    return bool(re.search(r"(?:^|_)(?:id|ID|uuid)s?$|[a-z](?:Id|ID)s?$", name))


def _kind_of(piece: str) -> str:
    return r"\d" if piece.isdigit() else "[a-z]" if piece.isascii() else r"\0"
