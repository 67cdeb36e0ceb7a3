"""What becomes of a run that stopped part way: which one goes on, and what of the calls that it left open."""

import logging
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from smalti import events
from smalti.agent.approvals import refusal
from smalti.agent.extension import Extension, Proceed
from smalti.agent.journal import (
    SUB_RUN_MARK,
    find_journal,
    journal_path,
    journal_paths,
    read_journal,
    sub_run_paths,
)
from smalti.agent.loop import Run
from smalti.agent.progress import Progress
from smalti.agent.result import PAUSED, RunResult
from smalti.errors import OutcomeUnknown, SmaltiError, StorageError, ToolError
from smalti.messages import AssistantMessage, Message, ToolCall, ToolMessage
from smalti.tools import failed_call

log = logging.getLogger(__name__)

_UNKNOWN = (
    "The run was stopped during this call, so its outcome is unknown: it may or may not have taken effect. "
    "It was not run again. Check before you repeat it, and tell the user."
)
_UNFINISHED = (
    "The run was stopped before this call gave a result. If it had begun, it may have taken effect, "
    "so check before you repeat it."
)


class Recovery(Extension):
    """A call that was cut off runs again only if that can do no harm."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._cut_off = set(run.progress.begun)

    async def around_tool(self, call: ToolCall, proceed: Proceed[ToolCall, ToolMessage]) -> ToolMessage:
        if decided := self._run.progress.refused.get(call.id):
            raise refusal(decided.reason)
        tool = self._run.tools.get(call.name)
        if tool and tool.options.may_run_again:
            return await proceed(call)
        if call.id in self._cut_off:
            log.warning("%.200s was cut off, so its outcome is unknown. It was not run again.", call)
            raise OutcomeUnknown(_UNKNOWN)
        self._run.journal.sync()  # or after a power cut, the change could be there and its record not
        return await proceed(call)


def read_progress(path: Path, secrets: Collection[str] = ()) -> Progress:
    progress = Progress()
    for event in read_journal(path, secrets):
        progress.apply(event)
    return progress


def run_to_resume(run_id: str | None = None) -> tuple[events.RunStarted, RunResult]:
    """The run that is named, or else the latest that was stopped from outside: its start, and all so far."""
    if run_id and SUB_RUN_MARK in run_id:
        raise SmaltiError(
            f"That is a sub-run. Resume {run_id.partition(SUB_RUN_MARK)[0]}, which it is part of."
        )
    if run_id:
        progress = read_progress(find_journal(run_id))
        if progress.started:
            return progress.started, progress.result
        raise SmaltiError(f"Run {run_id} was stopped before it began. Start it again.")
    for progress in readable_runs():
        if progress.started and progress.result.status in PAUSED:
            return progress.started, progress.result
    raise SmaltiError("There is no unfinished run. `smalti runs` lists them all.")


def readable_runs() -> Iterator[Progress]:
    """Newest first. One damaged journal must not stand in the way of the others."""
    for path in journal_paths():
        try:
            yield read_progress(path)
        except StorageError as error:
            log.warning("%s That run is passed over.", error)


def cut_off_calls(run_id: str) -> list[ToolCall]:
    """Those that had begun when a run stopped, in its sub-runs too."""
    runs = map(read_progress, [journal_path(run_id), *sub_run_paths(run_id)])
    return [call for run in runs for call in run.open_calls.values() if call.id in run.begun]


def with_calls_closed(history: Iterable[Message]) -> list[Message]:
    """Earlier turns, fit to go on from: no system prompt, and a result for every call."""
    messages: list[Message] = []
    unanswered: dict[str, ToolCall] = {}
    for message in [*history, None]:
        if isinstance(message, ToolMessage):
            unanswered.pop(message.tool_call_id, None)
        else:
            error = ToolError(_UNFINISHED)
            messages += [failed_call(call.id, call.name, call.args, error) for call in unanswered.values()]
            unanswered = (
                {c.id: c for c in message.tool_calls} if isinstance(message, AssistantMessage) else {}
            )
        if message and message.role != "system":
            messages.append(message)
    return messages
