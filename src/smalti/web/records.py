"""Runs as their journals tell of them."""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from smalti import events
from smalti.agent.journal import SUB_RUN_MARK, is_going, journal_path, read_journal, sub_run_paths
from smalti.agent.progress import Progress
from smalti.agent.recovery import read_progress
from smalti.files.state import file_state
from smalti.files.undo import files_written_by
from smalti.messages import Usage
from smalti.web.failures import NotFound

_TITLE_CHARS = 200


class RunSummary(BaseModel):
    run_id: str
    status: str
    """How it ended, or `running`."""
    title: str
    """The start of the request."""
    started_at: datetime
    model: str
    live: bool
    calling: str
    workspace: str
    seconds: float
    usage: Usage
    tool_calls: int


def path_of(run_id: str) -> Path:
    if not re.fullmatch(r"\w[\w.+-]{0,240}", run_id) or not journal_path(run_id).is_file():
        raise NotFound("There is no run of that id.")
    return journal_path(run_id)


def read_run(run_id: str) -> tuple[events.RunStarted, Progress]:
    progress = read_progress(path_of(run_id))
    if not progress.started:
        raise NotFound("That run has not begun.")
    return progress.started, progress


def summary_of(started: events.RunStarted, progress: Progress) -> RunSummary:
    result = progress.result
    fields: dict[str, Any] = {
        name: getattr(result, name) for name in ("status", "model", "live", "seconds", "usage")
    }
    return RunSummary(
        **started.model_dump(include={"run_id", "started_at", "calling", "workspace"}),
        **fields,
        title=result.request[:_TITLE_CHARS],
        tool_calls=len(result.tool_calls),
    )


def listed(path: Path) -> RunSummary:
    return up_to_date(_kept_summary(path, file_state(path)))


def up_to_date(summary: RunSummary) -> RunSummary:
    is_running = summary.status == "unfinished" and is_going(summary.run_id)
    return summary.model_copy(update={"status": "running"}) if is_running else summary


@lru_cache(maxsize=4096)
def _kept_summary(path: Path, state: str) -> RunSummary:
    return summary_of(*read_run(path.stem))


def output_files(run_id: str) -> list[Path]:
    """Those that can be undone, and those that a tool names in the course's way."""
    journals = [path_of(run_id), *sub_run_paths(run_id)]
    outputs = (
        e.message.result.output for path in journals for e in read_journal(path) if e.type == "tool_finished"
    )
    named = (output.get("generated_file_path") for output in outputs if output)
    made = (Path(os.path.realpath(path)) for path in named if isinstance(path, str) and path.isprintable())
    return list(dict.fromkeys([*files_written_by(run_id), *made]))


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
