"""The record of a run: a header line, then one line of JSON for each event. Lines are only ever added."""

import json
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from smalti import settings
from smalti.errors import SmaltiError, StorageError
from smalti.events import Event
from smalti.messages import new_run_id, to_json

FORMAT = "smalti-journal"
VERSION = 1


class Journal:
    def __init__(self) -> None:
        self.run_id = new_run_id()
        self.path = runs_folder() / f"{self.run_id}.jsonl"
        self._failed = False
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._file = open(self.path, "xb", buffering=0, opener=_private)  # noqa: SIM115 (closed by `close`)
        except OSError as error:
            raise StorageError.writing(f"the journal {self.path}", error) from error
        self._header = to_json({"format": FORMAT, "version": VERSION}) + "\n"

    def append(self, event: Event) -> None:
        """Hands the line to the system at once, so it outlives a killed process."""
        if self._failed:
            return  # a line after a torn one would damage the middle of the file
        unwritten = f"{self._header}{to_json(event.model_dump(mode='json'))}\n".encode()
        try:
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
        except OSError as error:
            self._failed = True
            raise StorageError.writing(f"the journal {self.path}", error) from error
        self._header = ""

    def close(self) -> None:
        self._file.close()
        if self._header:  # the run never began
            self.path.unlink(missing_ok=True)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def runs_folder() -> Path:
    return settings.home() / "runs"


def journal_paths() -> list[Path]:
    """Newest first."""
    return sorted(
        runs_folder().glob("*.jsonl"),
        key=lambda path: (path.name[:15], path.stat().st_mtime_ns),
        reverse=True,
    )


def find_journal(run_id: str) -> Path:
    """Any part of an id will do, if only one run has it."""
    paths = [path for path in journal_paths() if run_id in path.stem]
    if len(paths) != 1:
        raise SmaltiError(f"{len(paths) or 'No'} runs match {run_id!r}. `smalti runs` lists them.")
    return paths[0]


def read_journal(path: Path) -> Iterator[Event]:
    """The events. A last line without its newline was torn by a crash, and is left out."""
    number = 0
    try:
        with path.open("rb") as file:
            for number, line in enumerate((line for line in file if line.endswith(b"\n")), 1):
                if number == 1:
                    _check_header(json.loads(line), path)
                else:
                    yield _event_reader().validate_python(json.loads(line))
    except OSError as error:
        raise StorageError(f"Cannot read the journal {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise StorageError(f"Line {number} of the journal {path} is damaged.") from error


def _check_header(header: object, path: Path) -> None:
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise StorageError(f"{path} is not a journal.")
    if header.get("version") != VERSION:
        raise StorageError(
            f"{path} has format {header.get('version')}, which needs a newer Smalti. Upgrade to read it."
        )


@cache
def _event_reader() -> TypeAdapter[Event]:
    return TypeAdapter(Event)
