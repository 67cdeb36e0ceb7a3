"""Calls whose values stand between tags, unquoted. Their text is kept exactly: nothing is decoded."""

import re
from typing import Any

from smalti.calling.reader.cursor import Broken, Cursor
from smalti.calling.reader.drafts import Draft, Found, Offered, Unquoted
from smalti.calling.reader.literals import add_once, load_value, read_name, read_value

_QWEN_CLOSED = re.compile(r"</parameter>(?=\s*(?:<parameter=|</function>|</tool_call>))")
_QWEN_CALL_END = re.compile(r"(?<=\n)</(?:function|tool_call)>|</function>(?=\s*</tool_call>)")
_EDGE_NEWLINES = re.compile(r"\A\r?\n|\r?\n\Z")


def read_qwen_xml(cursor: Cursor, offered: Offered) -> Found:
    """`<function=name><parameter=key>value</parameter></function>`. Llama 3.1 puts JSON inside instead."""
    cursor.expect("<function=")
    name = _read_tag_name(cursor)
    args: Any = read_value(cursor) if cursor.sees("{") else {}
    parameters = offered.get(name, {}).get("properties") or {}
    # With no closing tag at all, more parameters may have been on their way.
    while cursor.expect("<parameter=", "</function>", "</tool_call>") == "<parameter=":
        key = _read_tag_name(cursor)
        still_to_come = [other for other in parameters if other != key and other not in args]
        add_once(args, key, Unquoted(_EDGE_NEWLINES.sub("", _read_qwen_value(cursor, still_to_come))))
    cursor.take("</tool_call>")
    return Found([Draft(name, args)])


def _read_tag_name(cursor: Cursor) -> str:
    quote = cursor.take('"', "'") or ""
    name = read_name(cursor)
    cursor.expect(f"{quote}>")
    return name


def _read_qwen_value(cursor: Cursor, still_to_come: list[str]) -> str:
    """Up to `</parameter>`. Where the model forgot that, up to the next parameter or the end of the call."""
    text, start = cursor.text, cursor.position
    closed = _QWEN_CLOSED.search(text, start)
    limit = closed.start() if closed else len(text)
    ends = [at for key in still_to_come if (at := text.find(f"<parameter={key}>", start, limit)) >= 0]
    call_end = _QWEN_CALL_END.search(text, start, limit)
    if call_end and (not closed or text.find("<function=", call_end.end(), limit) >= 0):
        ends.append(call_end.start())
    if ends:
        cursor.position = min(ends)
        return text[start : cursor.position]
    if not closed:
        raise cursor.cut_off()
    cursor.position = closed.end()
    return text[start:limit]


def read_glm(cursor: Cursor, offered: Offered) -> Found:
    """Inside `<tool_call>`: the name, then pairs of `<arg_key>` and `<arg_value>`."""
    name = read_name(cursor)
    args: Any = read_value(cursor) if cursor.sees("{") else {}
    while cursor.expect("<arg_key>", "</tool_call>") == "<arg_key>":
        key = cursor.until("</arg_key>").strip()
        cursor.expect("<arg_value>")
        add_once(args, key, Unquoted(cursor.until("</arg_value>")))
    return Found([Draft(name, args)])


def read_dsml(cursor: Cursor, offered: Offered) -> Found:
    """DeepSeek's XML, in which each parameter says whether it is a string."""
    found = Found()
    cursor.take("<｜DSML｜tool_calls>", "<｜DSML｜function_calls>")
    while not found.calls or cursor.sees("<｜DSML｜invoke"):
        cursor.expect('<｜DSML｜invoke name="')
        draft = Draft(cursor.until('">'), {})
        while cursor.expect('<｜DSML｜parameter name="', "</｜DSML｜invoke>") != "</｜DSML｜invoke>":
            key, attributes = cursor.until('"'), cursor.until(">")
            text = cursor.until("</｜DSML｜parameter>")
            if '"false"' in attributes:
                value = load_value(text, otherwise=Broken)
                if value is Broken:
                    raise Broken(f"the value of {key} is not JSON")
            else:
                value = text if '"true"' in attributes else Unquoted(text)
            add_once(draft.args, key, value)
        found.calls.append(draft)
    cursor.take("</｜DSML｜tool_calls>", "</｜DSML｜function_calls>")
    return found
