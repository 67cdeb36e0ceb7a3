"""Values as models write them: JSON, Python's spelling of it, Gemma's quotes, and any mix of these.

Slips with one reading are accepted: a trailing comma, a raw newline in a string, a key without quotes.
Nothing that is open is ever closed.
"""

import math
import re
from collections.abc import Iterator
from typing import Any

from smalti.calling.reader.cursor import Broken, Cursor, CutOff

MAX_DEPTH = 64

NAME = re.compile(r"[^\W\d][\w.-]*")
_NUMBER = re.compile(r"[-+]?(?:\d+(?P<point>\.\d*)?|(?P<bare_point>\.\d+))(?P<exponent>[eE][-+]?\d+)?")
_WORDS = {"true": True, "True": True, "false": False, "False": False, "null": None, "None": None}
_GEMMA_QUOTES = ('<|"|>', "<escape>")
_QUOTE = re.compile(r"""(?P<raw>[rR]?)(?P<quote>"{3}|'{3}|"|')""")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"} | {char: char for char in "\\/\"'"}


def read_value(cursor: Cursor, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise Broken(f"values are nested more than {MAX_DEPTH} deep")
    if cursor.take("{"):
        members: dict[str, Any] = {}
        for _ in items_before("}", cursor):
            key = _read_key(cursor)
            cursor.expect(":")
            add_once(members, key, read_value(cursor, depth + 1))
        return members
    if bracket := cursor.take("[", "("):
        return [read_value(cursor, depth + 1) for _ in items_before("]" if bracket == "[" else ")", cursor)]
    if (text := _read_string(cursor)) is not None:
        return text
    if number := cursor.match(_NUMBER):
        return _to_number(number)
    if word := cursor.take(*_WORDS):
        return _WORDS[word]
    raise cursor.failure("a value", *_WORDS, *_GEMMA_QUOTES, "-.")


def load_value(text: str, otherwise: Any = None) -> Any:
    """The value that the whole text spells."""
    cursor = Cursor(text)
    try:
        value = read_value(cursor)
    except Broken:
        return otherwise
    return value if cursor.at_end() else otherwise


def items_before(closer: str, cursor: Cursor) -> Iterator[None]:
    """Yields at the start of each item of a list with commas, for the caller to read it."""
    while not cursor.take(closer):
        cursor.skip_space()
        yield
        if cursor.expect(",", closer) == closer:
            return


def add_once(members: dict[str, Any], key: str, value: Any) -> None:
    if members.setdefault(key, value) != value:
        raise Broken(f"{key} is given twice")


def read_name(cursor: Cursor) -> str:
    cursor.skip_space()
    if not (name := cursor.match(NAME)):
        raise cursor.failure("a name")
    return name[0]


def _read_key(cursor: Cursor) -> str:
    if (text := _read_string(cursor)) is not None:
        return text
    if cursor.ends_within(*_GEMMA_QUOTES):
        raise CutOff
    return number[0] if (number := cursor.match(_NUMBER)) else read_name(cursor)


def _read_string(cursor: Cursor) -> str | None:
    if fence := cursor.take(*_GEMMA_QUOTES):
        return cursor.until(fence)
    cursor.skip_space()
    if not (opening := cursor.match(_QUOTE)):
        return None
    start = cursor.position
    for stop in re.compile(rf"\\.|{opening['quote']}", re.DOTALL).finditer(cursor.text, start):
        if stop[0] == opening["quote"]:
            cursor.position = stop.end()
            body = cursor.text[start : stop.start()]
            return body if opening["raw"] else _unescape(body)
    raise cursor.cut_off()


def _unescape(body: str) -> str:
    # An unknown escape keeps its backslash: it is a regular expression's or a path's.
    text = _ESCAPE.sub(lambda m: chr(int(m[1][1:], 16)) if m[1][1:] else _ESCAPED.get(m[1], m[0]), body)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins the halves of an emoji


def _to_number(number: re.Match[str]) -> int | float | str:
    if not math.isfinite(float(number[0])) or len(number[0]) > 400:
        raise Broken("a number is too large")
    if re.fullmatch(r"0\d+", number[0]):
        return number[0]  # a code such as 0091, which would lose its zeros
    return float(number[0]) if number.lastgroup else int(number[0])
