"""The record of a run: a header line, then one line of JSON for each event. Lines are only ever added."""

import contextlib
import glob
import json
import logging
import os
import time
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from smalti import settings
from smalti.agent.journal.earlier_turns import BLOCK, EarlierTurns
from smalti.errors import SmaltiError, StorageError
from smalti.events import RunStarted, Stored
from smalti.messages import ToolMessage, to_json
from smalti.text.redaction import redacted, restored

log = logging.getLogger(__name__)

FORMAT = "smalti-journal"
VERSION = 1
VERSION_WITH_EARLIER_TURNS = 1.1
_MESSAGE_FIELDS = {"run_started": "messages", "model_asked": "added"}
SUB_RUN_MARK = "+"
"""A sub-run's id is its parent's, this mark, and a name."""


class Journal:
    """A run's file, new or not, open for adding to. Only one process at a time can have it."""

    def __init__(self, run_id: str, secrets: Collection[str] = ()) -> None:
        self.run_id = run_id
        self.path = journal_path(run_id)
        self.secrets = secrets
        self._failed = False
        self._lock = _lock_of(run_id)
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
            if self.path.exists():
                next(read_journal(self.path), None)  # so that one of a newer format is left untouched
            self._file = open(self.path, "ab", buffering=0, opener=_private)  # noqa: SIM115 (closed by `close`)
            self._file.truncate(whole := _length_of_whole_lines(self.path))
        except StorageError:
            self._lock.release()
            raise
        except Timeout:
            raise SmaltiError(
                f"Run {run_id} is still going in another process. Wait, or stop that."
            ) from None
        except OSError as error:
            self._lock.release()
            raise StorageError.writing(f"the journal {self.path}", error) from error
        self._is_new = not whole
        self._earlier: EarlierTurns | None = None

    def append(self, event: Stored) -> None:
        """Hands the line to the system at once, so it outlives a killed process."""
        if self._failed:
            return  # a line after a torn one would damage the middle of the file
        header = self._begin(event) if self._is_new else ""
        try:
            line = to_json(self._fields_of(event) | {"at": round(time.time(), 3)})
            unwritten = f"{header}{line}\n".encode()
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
        except OSError as error:
            self._failed = True
            raise StorageError.writing(f"the journal {self.path}", error) from error
        self._is_new = False

    def _begin(self, first: Stored) -> str:
        """The header. Only a run deep in a conversation has a journal that needs other files."""
        if isinstance(first, RunStarted) and len(first.messages) > BLOCK:
            self._earlier = EarlierTurns(self.path.parent)
        version = VERSION_WITH_EARLIER_TURNS if self._earlier else VERSION
        return to_json({"format": FORMAT, "version": version}) + "\n"

    def _fields_of(self, event: Stored) -> dict[str, Any]:
        reference = {}
        if self._earlier and (field := _MESSAGE_FIELDS.get(event.type)):
            reference["earlier"], rest = self._earlier.store(getattr(event, field), self.secrets)
            event = event.model_copy(update={field: list(rest)})
        return dict(redacted(event.model_dump(mode="json"), self.secrets), **reference)

    def sync(self) -> None:
        """Makes what has been written outlive a power cut too."""
        try:
            os.fsync(self._file.fileno())
        except OSError as error:
            raise StorageError.writing(f"the journal {self.path}", error) from error

    def close(self) -> None:
        self._file.close()
        if self._is_new:  # the run never began
            self.path.unlink(missing_ok=True)
        self._lock.release()


def remove_lock(run_id: str) -> None:
    """Only for a run that has its answer: without the file, two processes might both get the lock."""
    with contextlib.suppress(OSError):
        Path(_lock_of(run_id).lock_file).unlink()


def is_going(run_id: str) -> bool:
    """Whether some process has the run's journal open."""
    lock = _lock_of(run_id)
    try:
        with lock.acquire(blocking=False) if Path(lock.lock_file).exists() else contextlib.nullcontext():
            return False
    except Timeout:
        return True


def _lock_of(run_id: str) -> FileLock:
    # The system frees the lock of a killed process.
    return FileLock(settings.home() / "locks" / f"{run_id}.lock", thread_local=False)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _length_of_whole_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(len(line) for line in file if line.endswith(b"\n"))


def runs_folder() -> Path:
    return settings.home() / "runs"


def journal_path(run_id: str) -> Path:
    """The file in which that run is recorded."""
    return runs_folder() / f"{run_id}.jsonl"


def run_cursors(*, sub_runs: bool = False) -> dict[str, str]:
    """For each run's id, text by which the runs are in order. The newest come first."""
    cursors = {}
    with contextlib.suppress(FileNotFoundError), os.scandir(runs_folder()) as entries:
        for entry in entries:
            run_id = entry.name.removesuffix(".jsonl")
            if run_id != entry.name and (sub_runs or SUB_RUN_MARK not in run_id):
                with contextlib.suppress(OSError):
                    cursors[run_id] = f"{run_id[:15]}.{entry.stat().st_mtime_ns:020}.{run_id}"
    return dict(sorted(cursors.items(), key=lambda item: item[1], reverse=True))


def journal_paths(*, sub_runs: bool = False) -> list[Path]:
    """Newest first."""
    folder = runs_folder()
    return [folder / f"{run_id}.jsonl" for run_id in run_cursors(sub_runs=sub_runs)]


def sub_run_paths(run_id: str) -> list[Path]:
    """At any depth, oldest first."""
    paths = runs_folder().glob(f"{glob.escape(run_id)}{SUB_RUN_MARK}*.jsonl")
    return sorted(paths, key=lambda path: path.stat().st_mtime_ns)


def find_journal(run_id: str) -> Path:
    """Any part of an id will do, if only one run has it."""
    paths = [path for path in journal_paths(sub_runs=SUB_RUN_MARK in run_id) if run_id in path.stem]
    paths = [path for path in paths if path.stem == run_id] or paths
    if len(paths) != 1:
        raise SmaltiError(f"{len(paths) or 'No'} runs match {run_id!r}. `smalti runs` lists them.")
    return paths[0]


def read_journal(path: Path, secrets: Collection[str] = ()) -> Iterator[Stored]:
    """The events. A last line without its newline was torn by a crash, and is left out."""
    return (event for _, event in read_timed(path, secrets))


def read_timed(path: Path, secrets: Collection[str] = ()) -> Iterator[tuple[float | None, Stored]]:
    """Each event after the Unix time at which it was written, where the line has one."""
    number = 0
    try:
        with path.open("rb") as file:
            for number, line in enumerate((line for line in file if line.endswith(b"\n")), 1):
                if number == 1:
                    _check_header(json.loads(line), path)
                else:
                    fields = dict(json.loads(line))
                    if name := fields.get("earlier"):
                        fields[_MESSAGE_FIELDS[fields["type"]]][:0] = EarlierTurns(path.parent).load(name)
                    yield fields.get("at"), _event_reader().validate_python(restored(fields, secrets))
    except OSError as error:
        raise StorageError(f"Cannot read the journal {path}: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise StorageError(f"Line {number} of the journal {path} is damaged.") from error


def latest_tool_results(runs: int) -> Iterator[ToolMessage]:
    for path in journal_paths(sub_runs=True)[:runs]:
        try:
            yield from (event.message for event in read_journal(path) if event.type == "tool_finished")
        except StorageError as error:
            log.warning("%s", error)


def _check_header(header: object, path: Path) -> None:
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise StorageError(f"{path} is not a journal.")
    if header.get("version") not in (VERSION, VERSION_WITH_EARLIER_TURNS):
        raise StorageError(
            f"{path} has format {header.get('version')}, which needs a newer Smalti. Upgrade to read it."
        )


@cache
def _event_reader() -> TypeAdapter[Stored]:
    return TypeAdapter(Stored)
