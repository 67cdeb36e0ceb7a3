"""The reader: whatever a model wrote is read or refused, never guessed."""

import re
from collections.abc import Sequence

from smalti.calling.reader.drafts import Draft, offered_in, to_call
from smalti.calling.reader.scanner import Scanner
from smalti.messages import AssistantMessage, ToolSchema
from smalti.models.base import Completion

_ENVELOPE_IN_BACKTICKS = re.compile(r'(``?)(\{\s*"(?:content|tool_calls)"[^`]*\})\1')
"""As the whole reply, it is no quotation."""


def read_reply(text: str, tools: Sequence[ToolSchema]) -> AssistantMessage:
    """The answer, reasoning and calls in a model's raw reply. `tools` is a list in OpenAI's format.

    Raises `UnreadableReply` if any call is cut off, malformed or names no tool on offer. None may run then.
    """
    offered = offered_in(tools)
    wrapped = _ENVELOPE_IN_BACKTICKS.fullmatch(text.strip())
    scanned = Scanner(wrapped[2] if wrapped else text, offered).scan()
    if scanned.problem:
        raise scanned.problem
    return AssistantMessage(
        content="".join(scanned.content).strip(),
        reasoning="".join(scanned.reasoning).strip(),
        tool_calls=[to_call(draft, offered) for draft in scanned.calls],
    )


def read_completion(completion: Completion, tools: Sequence[ToolSchema]) -> AssistantMessage:
    """The same for a reply that a server has already taken apart, often only half way."""
    offered = offered_in(tools)
    message = read_reply(completion.text, tools)
    reasoning = completion.reasoning.strip() or message.reasoning
    calls = [to_call(Draft(call.name, call.arguments), offered) for call in completion.calls]
    if not calls and not completion.text.strip() and not completion.cut_off:
        # A call made without closing the reasoning ends up in the reasoning field.
        message = read_reply(f"<think>{completion.reasoning}", tools)
        reasoning = message.reasoning
    unseen = [c for c in message.tool_calls if all((c.name, c.args) != (o.name, o.args) for o in calls)]
    return AssistantMessage(content=message.content, reasoning=reasoning, tool_calls=[*unseen, *calls])
