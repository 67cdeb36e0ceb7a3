"""Replies as JSON, for a server that takes a schema and no grammar.

A step is `{"calls": [{"action": NAME, "arguments": {...}}]}` or `{"calls": [], "reply": ANSWER}`.
Some versions of Ollama sort a schema's keys, so these are named to be in order already.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from smalti.calling.guided.allowed import Allowed, Argument, arguments_of, most_items
from smalti.calling.guided.grammar import JSON_TYPES, several_of
from smalti.calling.guided.prompt import ANSWER_MARK, CALL_MARK, HOW_TO_REPLY, NO_CALL
from smalti.messages import Message, ToolCall, to_json
from smalti.models.base import JsonForm
from smalti.models.constraints.patterns import string_schema
from smalti.tools import Tool
from smalti.tools.schema import Schema, alternatives, fixed_values

_HOW_TO_REPLY = 'Reply in JSON, with the "calls" to make. If there are none, give your answer as "reply".'
_ANY = {"anyOf": [{"type": kind} for kind in ("string", "number", "boolean", "null", "array", "object")]}
"""To llama.cpp, an empty schema means an object."""


@dataclass(frozen=True)
class OneValue(JsonForm):
    """For a reply that is JSON anyway."""

    wanted: Mapping[str, Any]

    @property
    def schema(self) -> Mapping[str, Any]:
        return _shape(self.wanted)

    def as_text(self, value: Any) -> str:
        return to_json(value)


@dataclass(frozen=True)
class Step(JsonForm):
    """Its fields are the arguments of `write_grammar`."""

    tools: Mapping[str, Tool]
    allowed: Allowed
    called: Collection[str] = ()
    answer: Mapping[str, Any] | None = None

    @property
    def schema(self) -> Mapping[str, Any]:
        answer = {"type": "string", "minLength": 1} if self.answer is None else _shape(self.answer)
        replies = [_object({"calls": {"enum": [[]]}, "reply": answer})] if self.allowed.answer else []
        if calls := [self._call(name) for name in self.allowed.tools]:
            limits = {"minItems": 1, "maxItems": self.allowed.most_calls}
            replies.append(_object({"calls": {"type": "array", "items": _any_of(calls), **limits}}))
        return _any_of(replies)

    def reworded(self, message: Message) -> Message:
        if message.role == "system":
            text = message.content.replace(HOW_TO_REPLY, _HOW_TO_REPLY)
        elif message.role != "assistant":
            return message
        elif (said := message.content.removeprefix(NO_CALL)).startswith(CALL_MARK):
            text = to_json({"calls": list(map(_call_in, said.removeprefix(CALL_MARK).split("\n")))})
        else:
            text = to_json({"calls": [], "reply": said.removeprefix(ANSWER_MARK).lstrip()})
        return message.model_copy(update={"content": text})

    def as_text(self, value: Any) -> str:
        match value:
            case {"calls": [_, *_] as calls}:
                return CALL_MARK + "\n".join(map(_call_as_text, calls))
            case {"reply": reply}:
                return f"{ANSWER_MARK} {reply if self.answer is None else to_json(reply)}"
        raise ValueError("it holds neither calls nor a reply")

    def _call(self, name: str) -> Schema:
        arguments = list(arguments_of(self.tools[name], self.allowed.tools[name], name in self.called))
        required = [argument.name for argument in arguments if argument.is_required]
        values = _object({argument.name: _argument(argument) for argument in arguments}, required)
        return _object({"action": {"enum": [name]}, "arguments": values})


def _call_as_text(call: Any) -> str:
    match call:
        case {"action": str(name), "arguments": dict(arguments)}:
            return str(ToolCall(name=name, args=arguments))
    raise ValueError("it is no call")


def _call_in(line: str) -> dict[str, Any]:
    """The reverse of `str(call)`. It stops at a name that no real parameter has."""
    action, _, rest = line.partition("(")
    arguments = {}
    while "=" in rest:
        name, _, rest = rest.removeprefix(", ").partition("=")
        try:
            arguments[name], end = json.JSONDecoder().raw_decode(rest)
        except ValueError:
            break
        rest = rest[end:]
    return {"action": action, "arguments": arguments}


def _argument(argument: Argument) -> Schema:
    if not (doubt := argument.doubt):
        return string_schema(f"root ::= {argument.grammar}") if argument.grammar else _shape(argument.schema)
    if argument.schema.get("type") == "integer":
        return {"enum": list(map(int, doubt.choices))}
    return (
        string_schema(f"root ::= {several_of(doubt.choices)}")
        if doubt.several
        else {"enum": [*doubt.choices]}
    )


def _shape(schema: Any) -> Schema:
    """No more than the grammar holds. A server may refuse a schema for one pattern that it cannot follow."""
    return _any_of([_single_shape(choice) for choice in alternatives(schema)])


def _single_shape(schema: Schema) -> Schema:
    if values := fixed_values(schema):
        return {"enum": values}
    if members := schema.get("properties"):
        required = [name for name in schema.get("required", []) if name in members]
        return _object({name: _shape(member) for name, member in members.items()}, required)
    if fixed := schema.get("prefixItems"):
        return {"type": "array", "prefixItems": list(map(_shape, fixed))}
    if schema.get("type") == "array":
        limits = {"minItems": min(schema.get("minItems", 0), 1), "maxItems": most_items(schema)}
        return {"type": "array", "items": _shape(schema.get("items"))} | {
            k: v for k, v in limits.items() if v
        }
    if schema.get("type") == "object":
        return {"type": "object", "additionalProperties": _shape(schema.get("additionalProperties"))}
    return {"type": schema["type"]} if schema.get("type") in JSON_TYPES else _ANY


def _object(members: Schema, required: list[str] | None = None) -> Schema:
    needed = list(members) if required is None else required
    return {"type": "object", "properties": members, "required": needed, "additionalProperties": False}


def _any_of(choices: list[Schema]) -> Schema:
    return choices[0] if len(choices) == 1 else {"anyOf": choices}
