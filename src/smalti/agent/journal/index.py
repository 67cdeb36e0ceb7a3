"""Finds runs without reading every journal. The index is only a copy: deleting it loses nothing."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from itertools import pairwise
from typing import NamedTuple

from pydantic import BaseModel

from smalti import events, settings
from smalti.agent.journal.resuming import read_progress
from smalti.agent.journal.storage import is_going, journal_path, run_cursors, runs_folder
from smalti.agent.progress import Progress
from smalti.errors import StorageError
from smalti.evidence import Assurance
from smalti.files.state import file_state
from smalti.messages import Usage, to_json
from smalti.text.language import fold

DAMAGED = "damaged"
_TITLE_CHARS = 200
_SEARCHED_CHARS = 20_000
"""Of the request, and again of the answer."""
_AT_FIRST, _AT_ONCE = 60, 900
"""Runs to read in one go. The first are enough for a page."""
_SCHEMA = """
PRAGMA synchronous = OFF;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS runs (
    run_id TEXT PRIMARY KEY, state, status, model, started, workspace, text, json
);
"""


class RunSummary(BaseModel):
    run_id: str
    status: str
    """How it ended, or `running`, or `damaged` for a journal that cannot be read."""
    title: str
    """The start of the request."""
    started_at: datetime
    model: str = ""
    live: bool = True
    calling: str = ""
    workspace: str = ""
    seconds: float = 0
    usage: Usage = Usage()
    tool_calls: int = 0
    assurance: Assurance = "unchecked"

    @classmethod
    def of(cls, started: events.RunStarted, progress: Progress) -> "RunSummary":
        result, told = progress.result, ("status", "model", "live", "seconds", "usage", "assurance")
        return cls(
            **started.model_dump(include={"run_id", "started_at", "calling", "workspace"}),
            **{name: getattr(result, name) for name in told},
            title=result.request[:_TITLE_CHARS],
            tool_calls=len(result.tool_calls),
        )


class IndexedRun(NamedTuple):
    run_id: str
    state: str
    """Of its journal, when that was read."""
    stored_status: str
    """Empty for a run that has not begun."""
    model: str
    started: float
    workspace: str
    text: str
    json: str

    @property
    def status(self) -> str:
        return (
            "running" if self.stored_status == "unfinished" and is_going(self.run_id) else self.stored_status
        )

    @property
    def summary(self) -> RunSummary:
        return RunSummary(**json.loads(self.json) | {"status": self.status})

    def is_in(self, workspace: object) -> bool:
        return self.workspace == _encodable(str(workspace))


@dataclass(frozen=True)
class RunFilter:
    words: str = ""
    """Each must stand in the request, the answer or the id."""
    status: str = ""
    model: str = ""
    """Any part of its name."""
    since: datetime | None = None
    until: datetime | None = None

    def admitted(self, runs: Iterator[IndexedRun]) -> Iterator[IndexedRun]:
        words, model = fold(self.words).split(), fold(self.model)
        since, until = (time.timestamp() if time else None for time in (self.since, self.until))
        return (
            run
            for run in runs
            if run.stored_status
            and all(word in run.text for word in words)
            and (not model or model in fold(run.model))
            and (since is None or run.started >= since)
            and (until is None or run.started < until)
            and (not self.status or self.status in (run.stored_status, run.status))
        )


def indexed_runs(run_ids: Sequence[str]) -> Iterator[IndexedRun]:
    """In the order given. Journals that are new or changed are read, but only as far as the caller goes."""
    folder = runs_folder()
    for start, end in pairwise([0, *range(_AT_FIRST, len(run_ids), _AT_ONCE), len(run_ids)]):
        wanted = run_ids[start:end]
        known, states = _stored(wanted), {}
        for run_id in wanted:
            with contextlib.suppress(OSError):
                states[run_id] = file_state(f"{folder}/{run_id}.jsonl")
        stale = [
            run_id for run_id, now in states.items() if run_id not in known or known[run_id].state != now
        ]
        fresh = {run_id: _read(run_id, states[run_id]) for run_id in stale}
        if fresh:
            with _database() as db:
                db.executemany("REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", fresh.values())
        yield from (fresh.get(run_id) or known[run_id] for run_id in states)


def models_of_runs() -> list[str]:
    with _database() as db:
        return [
            name for (name,) in db.execute("SELECT DISTINCT model FROM runs WHERE model != '' ORDER BY 1")
        ]
    return []


def drop_removed_runs() -> None:
    """The index holds their text, which must not outlive them."""
    with _database() as db:
        gone = {run_id for (run_id,) in db.execute("SELECT run_id FROM runs")} - run_cursors().keys()
        db.executemany("DELETE FROM runs WHERE run_id = ?", ([run_id] for run_id in gone))


def _stored(run_ids: Sequence[str]) -> dict[str, IndexedRun]:
    with _database() as db:
        rows = db.execute(f"SELECT * FROM runs WHERE run_id IN ({', '.join('?' * len(run_ids))})", run_ids)
        return {row[0]: IndexedRun(*row) for row in rows}
    return {}


def _read(run_id: str, state: str) -> IndexedRun:
    path, said = journal_path(run_id), []
    try:
        progress = read_progress(path)
        if not progress.started:
            return IndexedRun(run_id, state, "", "", 0, "", "", "")
        summary = RunSummary.of(progress.started, progress)
        said = [progress.result.request[:_SEARCHED_CHARS], progress.result.answer[:_SEARCHED_CHARS]]
    except StorageError as error:
        changed = datetime.fromtimestamp(path.stat().st_mtime if path.exists() else 0, timezone.utc)
        summary = RunSummary(run_id=run_id, status=DAMAGED, title=str(error), started_at=changed)
    return IndexedRun(
        *(run_id, state, summary.status, _encodable(summary.model), summary.started_at.timestamp()),
        workspace=_encodable(summary.workspace),
        text=_encodable(fold("\n".join([*said, run_id]))),
        json=to_json(summary.model_dump(mode="json")),
    )


@contextlib.contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    """A full or read-only disk, or a damaged index, ends the block early and costs only time."""
    path = settings.home() / "run-index-1.sqlite"
    try:
        path.touch(0o600)
        db = sqlite3.connect(path, timeout=10)
        db.executescript(_SCHEMA)
    except (OSError, sqlite3.Error):
        with contextlib.suppress(OSError):
            path.unlink()
        db = sqlite3.connect(":memory:")
    try:
        with contextlib.closing(db), db:
            yield db
    except sqlite3.OperationalError:
        pass
    except sqlite3.DatabaseError:
        path.unlink(missing_ok=True)


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
