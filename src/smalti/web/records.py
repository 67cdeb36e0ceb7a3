"""Runs as their journals tell of them."""

import re
from collections.abc import Iterator
from pathlib import Path

from smalti import events
from smalti.agent.journal import SUB_RUN_MARK, journal_path, read_journal, sub_run_paths
from smalti.agent.journal.resuming import read_progress
from smalti.agent.progress import Progress
from smalti.web.failures import NotFound


def path_of(run_id: str) -> Path:
    if not re.fullmatch(r"\w[\w.+-]{0,240}", run_id) or not journal_path(run_id).is_file():
        raise NotFound("There is no run of that id.")
    return journal_path(run_id)


def read_run(run_id: str) -> tuple[events.RunStarted, Progress]:
    progress = read_progress(path_of(run_id))
    if not progress.started:
        raise NotFound("That run has not begun.")
    return progress.started, progress


def was_shown_otherwise(run_id: str, pending: events.ApprovalRequested) -> bool:
    """Whether the user has been asked about this call before, when it would have done something else."""
    asked = (event for event in read_journal(path_of(run_id)) if event.type == "approval_requested")
    return any(event.call.id == pending.call.id and event.preview != pending.preview for event in asked)


def replay(run_id: str) -> list[events.Event]:
    """What a listener would have heard so far, less the text as it was streamed."""
    below = {path.stem: path for path in sub_run_paths(run_id)}

    def of_sub_runs(top: str) -> Iterator[events.Event]:
        for name in [name for name in below if name == top or name.startswith(top + SUB_RUN_MARK)]:
            yield from (events.SubRunEvent(run_id=name, event=e) for e in read_journal(below.pop(name)))

    heard: list[events.Event] = []
    for event in read_journal(path_of(run_id)):
        heard += [*(of_sub_runs(event.run_id) if isinstance(event, events.SubRunEnded) else ()), event]
    return [*heard, *of_sub_runs(run_id)]
