"""What the next reply may be. The grammar and the JSON schema are both written from this."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from smalti.tools import Tool
from smalti.tools.grounding import Doubt
from smalti.tools.schema import Schema

MOST_CALLS = 6
_MOST_COUNTED_ITEMS = 100


@dataclass(frozen=True)
class Allowed:
    tools: Mapping[str, Mapping[str, Doubt]]
    """Each tool that may be called, with those of its parameters that are held to a few choices."""
    answer: bool = True
    most_calls: int = MOST_CALLS
    hint: str = ""
    """Added to the prompt for this try, where the model must be left the choice."""


@dataclass(frozen=True)
class Argument:
    name: str
    schema: Schema
    is_required: bool
    doubt: Doubt | None
    """Its choices are then the only values."""
    grammar: str | None
    """GBNF for what stands between its quotes."""


def arguments_of(tool: Tool, narrowed: Mapping[str, Doubt], was_called: bool) -> Iterable[Argument]:
    """A follow-up parameter is offered only once the model has seen a result of the tool."""
    for name, schema in tool.offered_parameters.items():
        if name in narrowed or was_called or name not in tool.options.follow_up:
            grounding, is_required = (
                tool.groundings.get(name),
                name in (*tool.parameters["required"], *narrowed),
            )
            yield Argument(
                name, schema, is_required, narrowed.get(name), grounding.grammar if grounding else None
            )


def most_items(schema: Schema) -> int | None:
    """Without this limit, a small model may never close a list. A high one would swell the grammar."""
    most = schema.get("maxItems", 0)
    return int(most) if 0 < most <= _MOST_COUNTED_ITEMS else None
