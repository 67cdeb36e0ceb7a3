"""The lookup that the results point to, among tools that declare no checks of their own."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from smalti.errors import InvalidArgument, ToolError
from smalti.language import fold, stems
from smalti.messages import ToolMessage, request_index, to_json
from smalti.tools import Facts, Tool

_LOOKUP_NAME = re.compile(r"(?:get|find|look_?up|search|list|fetch|read)(?![a-z])|查|获取")
_FOLLOW = "(The result gives {}. If the request asks for something that is not in it, call {} now.)"
_INSTEAD = "(That call failed. If {} can do what the request asks, call it now.)"


class Lead(NamedTuple):
    tool: str
    hint: str
    known: tuple[str, ...] = ()
    """The result's other values. An answer that gives one of them rests on it, and needs no more."""

    def is_needed_by(self, answer: str) -> bool:
        return not any(fold(value) in fold(answer) for value in self.known)


def lead_in(facts: Facts) -> Lead | None:
    since_request = facts.messages[request_index(facts.messages) :]
    results = [message for message in since_request if isinstance(message, ToolMessage)]
    if not results or not (last := facts.tools.get(results[-1].name)) or last.groundings:
        return None
    served = {message.name for message in results if not message.result.error}
    lookups = [tool for tool in facts.tools.values() if tool.name not in served and _is_lookup(tool)]
    if lead := next((lead for result in results for lead in _taking_a_value_of(result, lookups)), None):
        return lead
    error = results[-1].result.error
    if error and error.code in (ToolError.code, InvalidArgument.code):
        called = {message.name for message in results}
        return _in_place_of(last, [tool for tool in lookups if tool.name not in called], facts)
    return None


def _is_lookup(tool: Tool) -> bool:
    """A small model follows nearly any hint, so none may point to a tool that could change things."""
    return not tool.groundings and (tool.options.read_only or _LOOKUP_NAME.match(tool.name) is not None)


def _in_place_of(failed: Tool, tools: list[Tool], facts: Facts) -> Lead | None:
    def shared_words(tool: Tool) -> int:
        return len(stems(f"{tool.name} {tool.description}") & stems(facts.request))

    best = max(tools, key=shared_words, default=None)
    if best and shared_words(best) >= max(shared_words(failed), 1):
        return Lead(best.name, _INSTEAD.format(best.name))
    return None


def _taking_a_value_of(message: ToolMessage, tools: list[Tool]) -> Iterator[Lead]:
    given = message.result.input.values()
    found = {key: value for key, value in (message.result.output or {}).items() if _is_new(value, given)}
    for tool in tools:
        required = tool.parameters["required"]
        if required and all(name in found for name in required):
            values = ", ".join(f"{name}={to_json(found[name])}" for name in required)
            known = tuple(str(value) for key, value in found.items() if key not in required)
            yield Lead(tool.name, _FOLLOW.format(values, tool.name), known)


def _is_new(value: Any, given: Collection[Any]) -> bool:
    return isinstance(value, str | int | float) and 0 < len(str(value)) <= 200 and value not in given
