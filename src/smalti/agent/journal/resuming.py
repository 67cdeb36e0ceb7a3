"""Reads a run back from its journal, so that it can go on where it stopped."""

import logging
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from smalti import events
from smalti.agent.journal.storage import (
    SUB_RUN_MARK,
    find_journal,
    journal_path,
    journal_paths,
    read_journal,
    sub_run_paths,
)
from smalti.agent.progress import Progress
from smalti.agent.result import PAUSED, RunResult
from smalti.errors import SmaltiError, StorageError, ToolError
from smalti.messages import AssistantMessage, Message, ToolCall, ToolMessage
from smalti.tools import failed_call

log = logging.getLogger(__name__)

_UNFINISHED = (
    "The run was stopped before this call gave a result. If it had begun, it may have taken effect, "
    "so check before you repeat it."
)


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
