"""The extensions that make a run serve as one step of a plan."""

import asyncio

from smalti.agent import Extension, RunResult
from smalti.agent.extension import Proceed
from smalti.agent.loop import Run, current_call
from smalti.calling import Reply
from smalti.errors import NotAllowed, OutcomeUnknown
from smalti.messages import AssistantMessage, ToolCall, ToolMessage
from smalti.planning.references import Outcome
from smalti.tools import Facts

_NOT_TO_BE_RETRIED = (NotAllowed.code, OutcomeUnknown.code, "TIMEOUT")
"""Another way to the same end would go behind the user's back, or might do the thing twice."""


class OneCall(Extension):
    """Replies in the model's place, so that a planned call gets approval and recovery like any other."""

    def __init__(self, call: ToolCall) -> None:
        self._call = call
        self._is_taken = False

    def for_run(self, run: Run) -> Extension:
        """Only the step's own run: a sub-agent that the call starts inherits its extensions."""
        was_taken, self._is_taken = self._is_taken, True
        return Extension() if was_taken else self

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        if facts.calls:
            return Reply(AssistantMessage(content=facts.results_text.strip() or "Done."))
        return Reply(AssistantMessage(tool_calls=[self._call]))


class TakingTurns(Extension):
    """Steps run side by side, but only one at a time asks the user or changes a file."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()

    async def around_tool(self, call: ToolCall, proceed: Proceed[ToolCall, ToolMessage]) -> ToolMessage:
        tool = current_call.get()[0].tools.get(call.name)
        if not tool or not (tool.options.approval or (tool.options.undoable and not tool.options.resumable)):
            return await proceed(call)
        async with self._turn:
            return await proceed(call)


def outcome_of(task: str, result: RunResult) -> Outcome:
    """A step whose last call failed has failed, however politely the model says so."""
    results = [message.result for message in result.messages if isinstance(message, ToolMessage)]
    last_error = results[-1].error if results else None
    if result.status == "success" and not last_error:
        return Outcome(task, "success", result.answer, results[-1].output if results else None)
    may_retry = not any(call.error and call.error.code in _NOT_TO_BE_RETRIED for call in results)
    return Outcome(
        task, "error", result.error or (last_error.message if last_error else ""), may_retry=may_retry
    )
