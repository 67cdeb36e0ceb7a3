"""Calls as a format has read them, and their way to checked and typed `ToolCall`s."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from smalti.calling.reader.cursor import Broken, Cursor
from smalti.calling.reader.literals import load_value, read_value
from smalti.errors import UnreadableReply, unknown_tool_message
from smalti.messages import ToolCall, ToolSchema
from smalti.tools.repair import coerce
from smalti.tools.schema import Schema, alternatives

Offered = Mapping[str, Schema]
"""The schema of each tool's parameters, by the tool's name."""


class Unquoted(str):
    """A value from between tags. Only its parameter's schema can tell whether `5` is a number."""


@dataclass
class Draft:
    name: str
    args: Any


@dataclass
class Found:
    """What one stretch of markup holds."""

    calls: list[Draft] = field(default_factory=list)
    content: str = ""
    reasoning: str = ""


Read = Callable[[Cursor, Offered], Found | None]
"""Reads from the start of the opener. Gives None for text that only looked like a call."""


@dataclass(frozen=True)
class Format:
    name: str
    opener: str
    """A regular expression for how it begins."""
    read: Read
    markers: tuple[str, ...] = ()


def offered_in(tools: Sequence[ToolSchema]) -> Offered:
    functions = (tool.get("function", tool) for tool in tools)
    return {function["name"]: function.get("parameters") or {} for function in functions}


def plain_name(name: str, offered: Offered) -> str:
    """Without the namespace that some families put in front."""
    name = name.strip()
    return name if name in offered else name.removeprefix("functions.").removeprefix("default_api.")


def to_call(draft: Draft, offered: Offered) -> ToolCall:
    name = plain_name(draft.name, offered)
    if name not in offered:
        raise UnreadableReply(unknown_tool_message(name, list(offered)), tool_name=name or None)
    try:
        args = _as_object(draft.args)
    except Broken as error:
        raise unreadable(error, name) from None
    properties = offered[name].get("properties") or {}
    return ToolCall(name=name, args={key: _typed(value, properties.get(key)) for key, value in args.items()})


def unreadable(error: Broken, tool_name: str | None = None) -> UnreadableReply:
    if type(error) is Broken:
        advice = f"Your tool call could not be read ({error}), so nothing ran. Write it again."
        return UnreadableReply(advice, tool_name=tool_name)
    advice = "Your tool call was cut off before its end, so nothing ran. Write it again, shorter if you can."
    return UnreadableReply(advice, tool_name=tool_name, cut_off=True)


def _as_object(args: Any) -> dict[str, Any]:
    while isinstance(args, str) and args.strip():  # encoded once more than it should be, or twice
        cursor = Cursor(args)
        args = read_value(cursor)
        if not cursor.at_end():
            raise cursor.failure("the end of the arguments")
    if not isinstance(args, dict) and args not in (None, []) and not isinstance(args, str):
        raise Broken("the arguments must be an object of names and values")
    return args if isinstance(args, dict) else {}


def _typed(value: Any, schema: Schema | None) -> Any:
    choices = {choice.get("type"): choice for choice in alternatives(schema)}
    if isinstance(value, Unquoted):
        value = str(value)
        if value.strip() in ("null", "None") and ("null" in choices or "string" not in choices):
            return None
        if schema is not None and None in choices and value not in choices[None].get("enum", []):
            return load_value(value, otherwise=value)
    if type(value) is int and "string" in choices and not choices.keys() & {"integer", "number", None}:
        return str(value)
    value = coerce(value, schema, load_value)
    if isinstance(value, list) and "array" in choices:
        return [_typed(item, choices["array"].get("items")) for item in value]
    return value
