"""Notices a model that repeats itself or goes in circles. It is told once, and then the run ends."""

from collections.abc import Iterator
from typing import NamedTuple

from smalti.agent.extension import Extension, Proceed, RunContext
from smalti.calling import Reply
from smalti.errors import StopRun
from smalti.messages import AssistantMessage, ToolCall, ToolMessage, is_request
from smalti.tools import Facts

WARNING = "\n[You have made this call before, with the same result. Do something else, or give your answer.]"
_MESSAGES_LOOKED_AT = 40
_MOST_CIRCLES = 3
"""A model that leaves each circle only for the next is stopped too."""
_RESULTS_REPORTED = 5


class _Made(NamedTuple):
    call: ToolCall
    message: ToolMessage
    step: int


class Repetition(Extension):
    """A call is idle if an earlier step made it too, with the same result. Two in a row are a circle."""

    def __init__(self, run: RunContext) -> None:
        self._run = run

    async def around_tool(self, call: ToolCall, proceed: Proceed[ToolCall, ToolMessage]) -> ToolMessage:
        message = await proceed(call)
        made = list(self._recent_calls())
        new = _Made(call, message, self._present_step())
        if made and self._is_idle(new, made) and self._is_idle(made[-1], made):
            # In the result, because a new user turn makes some templates rewrite the whole prompt.
            return message.model_copy(update={"view": message.view + WARNING})
        return message

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        made = list(self._recent_calls())
        warned_steps = {other.step for other in made if other.message.view.endswith(WARNING)}
        reply = await proceed(facts)
        calls = reply.message.tool_calls
        just_warned = bool(made) and made[-1].step in warned_steps
        known = {other.call.fingerprint for other in made} if just_warned else set()
        if (
            just_warned
            and calls
            and (len(warned_steps) >= _MOST_CIRCLES or all(call.fingerprint in known for call in calls))
        ):
            self._run.record(reply.discarded("it goes in circles"))
            results = {str(other.call): other.message.view.removesuffix(WARNING) for other in made}
            so_far = [f"{call[:200]}: {view[:500]}" for call, view in results.items()][-_RESULTS_REPORTED:]
            error = f"The model kept repeating {made[-1].call.name}, so the run was stopped."
            raise StopRun("repeating", error, "\n".join(so_far))
        return reply

    def _is_idle(self, made: _Made, others: list[_Made]) -> bool:
        tool, result = self._run.tools.get(made.call.name), made.message.result
        return not (tool and tool.options.repeatable) and any(
            other.step < made.step
            and (other.message.result.output, other.message.result.error) == (result.output, result.error)
            and other.call.fingerprint == made.call.fingerprint
            for other in others
        )

    def _present_step(self) -> int:
        recent = self._run.result.messages[-_MESSAGES_LOOKED_AT:]
        return max(
            (i for i, message in enumerate(recent) if isinstance(message, AssistantMessage)), default=0
        )

    def _recent_calls(self) -> Iterator[_Made]:
        recent = self._run.result.messages[-_MESSAGES_LOOKED_AT:]
        start = max((i for i, message in enumerate(recent) if is_request(message)), default=0)
        calls: dict[str, tuple[ToolCall, int]] = {}
        for step, message in enumerate(recent[start:], start):
            if message.role == "assistant":
                calls = {call.id: (call, step) for call in message.tool_calls}
            elif message.role == "tool" and message.tool_call_id in calls:
                call, made_at = calls[message.tool_call_id]
                yield _Made(call, message, made_at)
