"""The extensions that make a run serve as one step of a plan."""

import asyncio
from collections.abc import Sequence

from smalti.agent import Extension, RunResult
from smalti.agent.context.long_results import whole_output
from smalti.agent.extension import Proceed, RunContext, current_call
from smalti.calling import Reply
from smalti.errors import NotAllowed, OutcomeUnknown
from smalti.messages import AssistantMessage, SkillResult, ToolCall, ToolMessage
from smalti.planning.references import Outcome
from smalti.tools import Facts, Tool
from smalti.tools.definition import ToolOptions


class OneCall(Extension):
    """Replies in the model's place, so that a planned call gets approval and recovery like any other."""

    def __init__(self, call: ToolCall) -> None:
        self._call = call
        self._is_taken = False

    def for_run(self, run: RunContext) -> Extension:
        """Only the step's own run: a sub-agent that the call starts inherits its extensions."""
        if self._is_taken:
            return Extension()
        self._is_taken, run.asks_model = True, False
        return self

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        if facts.calls:
            return Reply(AssistantMessage(content="The call was made."))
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


def outcome_of(task: str, result: RunResult, tools: Sequence[Tool], *, is_one_call: bool = False) -> Outcome:
    """A step whose last call failed, or that was not done, has failed, however politely the model says so."""
    calls = [message for message in result.messages if isinstance(message, ToolMessage)]
    last_error = calls[-1].result.error if calls else None
    if result.status == "success" and result.assurance == "not_done" and not last_error:
        return Outcome(task, "error", result.answer)
    if result.status == "success" and not last_error:
        text = calls[-1].view if is_one_call else result.answer
        return Outcome(task, "success", text, whole_output(calls[-1]) if calls else None)
    options = {tool.name: tool.options for tool in tools}
    may_retry = all(_left_no_trace(call.result, options.get(call.name)) for call in calls)
    return Outcome(
        task, "error", result.error or (last_error.message if last_error else ""), may_retry=may_retry
    )


def _left_no_trace(call: SkillResult, options: ToolOptions | None) -> bool:
    """Otherwise, a new plan might do the thing twice, or go behind the back of a user who has refused it."""
    if call.error and call.error.code in (NotAllowed.code, OutcomeUnknown.code):
        return False
    if options is None or options.read_only:
        return True
    return call.error is not None and call.error.code != "TIMEOUT" and not options.resumable
