"""Calls written as Python: `name(key="value")`, alone or in a list."""

import re
from difflib import get_close_matches
from typing import Any

from smalti.calling.reader.cursor import Broken, Cursor, CutOff
from smalti.calling.reader.drafts import Draft, Found, Offered, plain_name
from smalti.calling.reader.literals import NAME, add_once, items_before, read_name, read_value

_KEYWORD = re.compile(rf"({NAME.pattern})\s*=")
_UNFINISHED_KEYWORD = re.compile(rf"{NAME.pattern}\s*\Z")
_LINE_END = re.compile(r"[ \t;]*(?=\r?\n|\Z|<[|｜]|</s>|<\w+_of_turn>)")
_CLOSED_LINE = re.compile(r".*\)[ \t\r]*$", re.MULTILINE)


def read_calls(cursor: Cursor, offered: Offered) -> Found:
    if cursor.take("["):
        return Found([_read_call(cursor, offered) for _ in items_before("]", cursor)])
    return Found([_read_call(cursor, offered)])


def _read_call(cursor: Cursor, offered: Offered) -> Draft:
    printed = "print" not in offered and cursor.take("print(")  # Gemma's habit
    name = _read_tool_name(cursor, offered)
    cursor.expect("(")
    parameters = offered.get(name, {}).get("properties") or {}
    in_order, unusual = iter(parameters), [f"{key}=" for key in parameters if not NAME.fullmatch(key)]
    args: dict[str, Any] = {}
    for _ in items_before(")", cursor):
        if written := cursor.take(*unusual):  # a schema from outside may name one `$filter`
            add_once(args, written[:-1], read_value(cursor))
            continue
        if cursor.match(_UNFINISHED_KEYWORD):
            raise CutOff
        keyword = cursor.match(_KEYWORD)
        key, value = keyword[1] if keyword else next(in_order, None), read_value(cursor)
        if key is None and name in offered:
            raise Broken(f"{name} is given too many values")
        add_once(args, key or str(len(args)), value)
    if printed:
        cursor.expect(")")
    return Draft(name, args)


def _read_tool_name(cursor: Cursor, offered: Offered) -> str:
    """OpenAI allows names that Python does not, such as one that begins with a digit."""
    unusual = (name for name in offered if not NAME.fullmatch(name) and cursor.sees(f"{name}("))
    return cursor.take(*unusual) or plain_name(read_name(cursor), offered)


def read_unmarked(cursor: Cursor, offered: Offered) -> Found | None:
    """With no marker, a call must name a tool, or very nearly, and must end its line."""
    start = cursor.position
    listed = cursor.take("[")
    try:
        name = _read_tool_name(cursor, offered)
    except Broken:  # arithmetic, such as 3(x + 1)
        return None
    by_keyword = cursor.take("(") and cursor.match(_KEYWORD)
    invented = listed and by_keyword and offered
    if not invented and not get_close_matches(name[:100], offered, cutoff=0.85):
        return None
    cursor.position = start
    try:
        found = read_calls(cursor, offered)
    except Broken as error:
        if listed or isinstance(error, CutOff) or (by_keyword and _CLOSED_LINE.match(cursor.text, start)):
            raise
        return None
    return found if cursor.match(_LINE_END) else None
