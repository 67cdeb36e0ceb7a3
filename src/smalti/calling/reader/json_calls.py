"""Calls written as JSON: bare, in an envelope, or after a family's marker."""

import re
from difflib import get_close_matches
from typing import Any

from smalti.calling.reader.cursor import Broken, Cursor, CutOff
from smalti.calling.reader.drafts import Draft, Found, Offered, plain_name
from smalti.calling.reader.literals import NAME, read_name, read_value
from smalti.messages import to_json

_NAME_KEYS = ("name", "tool", "tool_name", "function")
_ARGUMENT_KEYS = ("arguments", "args", "parameters", "params", "input")
_CALL_KEYS = {*_NAME_KEYS, *_ARGUMENT_KEYS, "id", "type", "index"}
_ENVELOPE_KEYS = {"content", "tool_calls", "role", "reasoning", "reasoning_content", "thought"}
_NAMED = re.compile(r"""["'](?:name|tool|tool_name)["']\s*:\s*["']([^"']{0,100})""")
_FIRST_KEY = re.compile(r"""[\[{\s]*["'](\w*)(["']?)""")


def drafts_in(value: Any) -> list[Draft]:
    """One call object, or a list of them."""
    return [_draft(item) for item in (value if isinstance(value, list) else [value])]


def _draft(item: Any) -> Draft:
    if not isinstance(item, dict):
        raise Broken("a call must be an object with a name and arguments")
    if isinstance(item.get("function"), dict):
        return _draft(item["function"])
    name = next((item[key] for key in _NAME_KEYS if isinstance(item.get(key), str)), "")
    if not name:
        raise Broken("the call names no tool")
    beside_the_name = {key: value for key, value in item.items() if key not in _CALL_KEYS}
    return Draft(name, next((item[key] for key in _ARGUMENT_KEYS if key in item), beside_the_name))


def read_call_objects(cursor: Cursor, offered: Offered) -> Found:
    """After a marker: objects or lists of them, with any or no separator."""
    found = Found()
    while True:
        value = read_value(cursor)
        more = _from_envelope(value) if _is_envelope(value) else Found(drafts_in(value))
        found.calls += more.calls
        found.content += more.content
        separated = cursor.take(";", ",")
        if not cursor.sees("{") and not (separated and cursor.at_end()):
            return found


def read_unmarked(cursor: Cursor, offered: Offered) -> Found | None:
    """JSON with no marker is a call only where its shape and its name both say so."""
    start = cursor.position
    try:
        value = read_value(cursor)
    except Broken as error:
        if _was_meant_as_call(cursor.text[start : cursor.position + 200], offered, isinstance(error, CutOff)):
            raise
        return None
    if _is_envelope(value):
        return _from_envelope(value)
    items = value if isinstance(value, list) else [value]
    if not any(_is_call(item, offered) for item in items):
        return None
    cursor.take(";", ",")
    return Found(drafts_in(items))


def read_envelope_fragment(cursor: Cursor, offered: Offered) -> Found:
    """An envelope that has lost its opening brace."""
    cursor.until(":")
    found = _from_envelope({"tool_calls": read_value(cursor)})
    cursor.take("}")
    return found


def read_mistral(cursor: Cursor, offered: Offered) -> Found:
    """`[TOOL_CALLS][{...}]`, or the newer `[TOOL_CALLS]name[CALL_ID]id[ARGS]{...}`."""
    cursor.expect("[TOOL_CALLS]")
    if cursor.sees("[", "{"):
        return read_call_objects(cursor, offered)
    name = read_name(cursor)
    if not cursor.sees("{") and cursor.expect("[ARGS]", "[CALL_ID]") == "[CALL_ID]":
        cursor.until("[ARGS]")
    return Found([Draft(name, read_value(cursor))])


def read_gemma(cursor: Cursor, offered: Offered) -> Found:
    """`call:name{key:value}`, between the markers of Gemma 4 or of FunctionGemma."""
    cursor.expect("<|tool_call>", "<start_function_call>")
    cursor.expect("call:")
    draft = Draft(read_name(cursor), read_value(cursor))
    cursor.take("<tool_call|>", "<end_function_call>")
    return Found([draft])


def read_deepseek(cursor: Cursor, offered: Offered) -> Found:
    """V3 writes `function<sep>name` and fenced JSON; V3.1 writes `name<sep>` and bare JSON."""
    found = Found()
    cursor.take("<｜tool▁calls▁begin｜>")
    while not found.calls or cursor.sees("<｜tool▁call▁begin｜>"):
        cursor.expect("<｜tool▁call▁begin｜>")
        name = read_name(cursor)
        cursor.expect("<｜tool▁sep｜>")
        if name == "function" and not cursor.sees("{"):
            name = read_name(cursor)
        fenced = not cursor.sees("{") and cursor.expect("```json", "```")
        found.calls.append(Draft(name, read_value(cursor)))
        if fenced:
            cursor.take("```")
        cursor.take("<｜tool▁call▁end｜>")
    cursor.take("<｜tool▁calls▁end｜>")
    return found


_HARMONY_BODY = re.compile(r"(.*?)(?:<\|(?:end|return|call)\|>|(?=<\|(?:start|channel)\|>)|\Z)", re.DOTALL)


def read_harmony(cursor: Cursor, offered: Offered) -> Found:
    """One message of gpt-oss. Its header gives the channel and, for a call, the recipient."""
    header = cursor.until("<|message|>")
    if recipient := re.search(rf"\bto=({NAME.pattern})", header):
        draft = Draft(recipient[1], read_value(cursor))
        cursor.take("<|call|>", "<|end|>")
        return Found([draft])
    body = found[1] if (found := cursor.match(_HARMONY_BODY)) else ""
    return Found(reasoning=body) if "analysis" in header else Found(content=body)


def _is_envelope(value: Any) -> bool:
    return isinstance(value, dict) and "tool_calls" in value and value.keys() <= _ENVELOPE_KEYS


def _from_envelope(envelope: dict[str, Any]) -> Found:
    content = "" if envelope.get("content") is None else envelope["content"]
    return Found(
        drafts_in(envelope["tool_calls"] or []), content if isinstance(content, str) else to_json(content)
    )


def _is_call(item: Any, offered: Offered) -> bool:
    if not isinstance(item, dict) or not item.keys() <= _CALL_KEYS or not offered:
        return False
    if isinstance(item.get("function"), dict):
        return _is_call(item["function"], offered)
    name = plain_name(next((item[key] for key in _NAME_KEYS if isinstance(item.get(key), str)), ""), offered)
    has_arguments = any(key in item for key in _ARGUMENT_KEYS)
    if name in offered:
        return has_arguments or not offered[name].get("required")
    invented = isinstance(item.get("arguments"), dict) and NAME.fullmatch(name) is not None
    return invented or (has_arguments and bool(get_close_matches(name[:100], offered, cutoff=0.8)))


def _was_meant_as_call(text: str, offered: Offered, cut_off: bool) -> bool:
    if re.search(r"""["']tool_calls["']\s*:""", text):
        return True
    if named := _NAMED.search(text):
        unfinished = cut_off and named.end() == len(text)
        return any(name == named[1] or (unfinished and name.startswith(named[1])) for name in offered)
    first = _FIRST_KEY.match(text)
    if not (cut_off and first and offered):
        return False
    keys = ("content", "tool_calls", "name", "arguments", "args")
    return first[1] in keys if first[2] else any(key.startswith(first[1]) for key in keys)
