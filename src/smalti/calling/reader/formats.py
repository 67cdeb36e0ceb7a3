"""Every way of writing a call that the reader knows. The opener alone decides which one reads the text."""

import re

from smalti.calling.reader import json_calls, python_calls, tag_calls
from smalti.calling.reader.cursor import Cursor
from smalti.calling.reader.drafts import Format, Found, Offered, Read
from smalti.calling.reader.literals import NAME

_PYTHON_CALL = rf"(?:\[\s*)?{NAME.pattern}\("


def _read_body(cursor: Cursor, offered: Offered) -> Found:
    """The inside of a wrapper that several families share. Its first characters tell them apart."""
    if cursor.sees("<"):
        return tag_calls.read_qwen_xml(cursor, offered)
    if re.compile(_PYTHON_CALL).match(cursor.text, cursor.position):
        return python_calls.read_calls(cursor, offered)
    if cursor.sees("{", "["):
        return json_calls.read_call_objects(cursor, offered)
    return tag_calls.read_glm(cursor, offered)


def _read_tool_call_tag(cursor: Cursor, offered: Offered) -> Found:
    """Hermes's JSON, Qwen's XML or GLM's pairs. A whole body needs no closing tag."""
    tag = cursor.expect("<tool_call>", "<function_call>")
    fenced = cursor.take("```json", "```")
    found = _read_body(cursor, offered)
    if fenced:
        cursor.take("```")
    cursor.take(tag.replace("<", "</"), tag.replace("<", "}\n</"), tag.replace("<", "}</"))
    return found


def _read_tool_code(cursor: Cursor, offered: Offered) -> Found:
    cursor.expect("```tool_code", "```tool_call")
    calls = _read_body(cursor, offered).calls
    while not cursor.take("```") and not cursor.ends_within("```"):
        calls += _read_body(cursor, offered).calls
    return Found(calls)


def _read_lfm2(cursor: Cursor, offered: Offered) -> Found:
    cursor.expect("<|tool_call_start|>", "<|python_start|>")
    found = _read_body(cursor, offered)
    cursor.take("<|tool_call_end|>", "<|python_end|>")
    return found


def _read_python_tag(cursor: Cursor, offered: Offered) -> Found:
    cursor.expect("<|python_tag|>")
    return _read_body(cursor, offered)


def _marked(name: str, read: Read, *markers: str) -> Format:
    return Format(name, "|".join(map(re.escape, markers)), read, markers)


MARKED = (
    _marked("tool_call_tag", _read_tool_call_tag, "<tool_call>", "<function_call>"),
    _marked("qwen_xml", tag_calls.read_qwen_xml, "<function="),
    _marked("llama_python_tag", _read_python_tag, "<|python_tag|>"),
    _marked("mistral", json_calls.read_mistral, "[TOOL_CALLS]"),
    _marked("lfm2", _read_lfm2, "<|tool_call_start|>", "<|python_start|>"),
    _marked("gemma", json_calls.read_gemma, "<|tool_call>", "<start_function_call>"),
    _marked("gemma_tool_code", _read_tool_code, "```tool_code", "```tool_call"),
    _marked("deepseek", json_calls.read_deepseek, "<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>"),
    _marked(
        "dsml", tag_calls.read_dsml, "<｜DSML｜tool_calls>", "<｜DSML｜function_calls>", "<｜DSML｜invoke"
    ),
    _marked("harmony", json_calls.read_harmony, "<|start|>", "<|channel|>"),
)
"""Formats that open with a token which models write only to call a tool."""

UNMARKED = (
    Format("json", r"""(?:\[\s*)?\{\s*(?:["']|\Z)""", json_calls.read_unmarked),
    Format("envelope_fragment", r'^"tool_calls"\s*:', json_calls.read_envelope_fragment),
    Format("pythonic", rf"\[\s*{NAME.pattern}\(|(?:^|(?<=think>))[\w.-]+\(", python_calls.read_unmarked),
)
"""Formats that an answer may also hold as data or as an example."""

MARKERS = tuple(marker for format in MARKED for marker in format.markers)
