"""Puts a summary in place of old turns.

No model writes the summary. It lists the calls with excerpts of their results, so it takes no time, cannot
overflow, and invents nothing.
"""

from collections.abc import Iterator, Mapping, Sequence

from smalti.agent.context.excerpts import excerpt
from smalti.agent.context.tokens import size_of, start_of, tokens_in
from smalti.events import ContextCompacted
from smalti.messages import (
    AssistantMessage,
    Message,
    ToolMessage,
    UserMessage,
    calls_in,
    is_note,
    request_index,
)
from smalti.text.language import terms
from smalti.tools import Tool
from smalti.tools.request_facts import without_pasted_text

_HEADING = "[To save room, what came before is given in short. These calls are done.]"
READ_ON = '[read_result(id="…") gives the whole of a shortened result.]'
_SMALLEST_ENTRY = 60


def compact(
    messages: Sequence[Message], earliest: int, tools: Mapping[str, Tool], room: int, share: float
) -> ContextCompacted:
    """The messages before `earliest` are already out. Of the `room` that is spare, `share` stays in use."""
    request_at = request_index(messages)
    spare = room - size_of([messages[0], messages[request_at]])
    first_kept = _first_kept(messages, earliest, int(spare * share / 2), last_step=int(spare * share * 1.5))
    old = messages[1:first_kept]
    pinned = list(_pinned_pairs(messages, first_kept, tools))
    request = [messages[request_at]] if request_at < first_kept else []
    told = [message for message in old if not any(message is kept for kept in (*request, *pinned))]
    sought = terms(without_pasted_text(messages[request_at].content))
    summary = _summary(told, sought, max(int(spare * share / 2) - size_of(pinned), 2 * _SMALLEST_ENTRY))
    return ContextCompacted(
        opening=[*request, UserMessage(content=summary, note=True), *pinned], first_kept=first_kept
    )


def _first_kept(messages: Sequence[Message], earliest: int, tokens: int, last_step: int) -> int:
    """Never a result without its call. The model has yet to read the last step, so that may be larger."""
    first, size = len(messages), 0
    for index in range(len(messages) - 1, earliest - 1, -1):
        size += size_of([messages[index]])
        if size > (last_step if first == len(messages) else tokens):
            break
        if not isinstance(messages[index], ToolMessage):
            first = index
    return first


def _pinned_pairs(
    messages: Sequence[Message], first_kept: int, tools: Mapping[str, Tool]
) -> Iterator[Message]:
    def is_pinned(message: ToolMessage) -> bool:
        pinned = message.name in tools and tools[message.name].options.pinned
        return message.status == "success" and (pinned(message.result.input) if callable(pinned) else pinned)

    latest = {m.name: (i, m) for i, m in enumerate(messages) if isinstance(m, ToolMessage) and is_pinned(m)}
    for index, result in sorted(latest.values(), key=lambda found: found[0]):
        if index < first_kept:
            calls = [call for call in calls_in(messages[:index]) if call.id == result.tool_call_id]
            yield from (AssistantMessage(tool_calls=calls[-1:]), result)


def _summary(old: Sequence[Message], sought: Sequence[str], tokens: int) -> str:
    calls = {call.id: call for call in calls_in(old)}
    told = [message for message in old if not (isinstance(message, AssistantMessage) and message.tool_calls)]
    entries: list[str] = []
    read_on = []
    for left in range(len(told), 0, -1):  # from the newest back, and what one leaves unused goes to the rest
        message, allowance = told[left - 1], max(tokens // left, _SMALLEST_ENTRY)
        if isinstance(message, ToolMessage):
            label = start_of(str(calls.get(message.tool_call_id, message.name)), allowance // 2)
            text = excerpt(message.view, sought, allowance - tokens_in(label))
            if text != message.view:
                label, read_on = f"{label} (id {message.tool_call_id})", [READ_ON]
        else:
            label = "Answer" if message.role == "assistant" else "Note" if is_note(message) else "User"
            text = excerpt(message.content.removeprefix(_HEADING).strip(), sought, allowance)
        tokens -= tokens_in(entry := f"- {label}: {text}")
        if tokens < -_SMALLEST_ENTRY:
            entries.append(f"- {left} earlier steps, which are left out")
            break
        entries.append(entry)
    return "\n".join([_HEADING, *reversed(entries), *read_on])
