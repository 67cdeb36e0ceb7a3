"""Every change that a run makes to a file goes through here, and is written down first so it can be undone.

A run's folder holds `changes.jsonl`, and a copy of each file as it was, named by its hash.
"""

import hashlib
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from smalti import settings
from smalti.errors import InvalidArgument, StorageError
from smalti.files.limits import MIB
from smalti.files.replacing import replacing
from smalti.messages import Record, to_json

FORMAT = "smalti-changes"
VERSION = 1
LOG_NAME = "changes.jsonl"
MAX_DELETED_FILES = 10_000
MAX_DELETED_BYTES = 1024 * MIB


class Entry(Record):
    """What is at a path. `content` is a file's hash or a link's target."""

    kind: Literal["nothing", "file", "link", "folder"] = "nothing"
    content: str = ""

    @classmethod
    def at(cls, path: Path) -> "Entry":
        if path.is_symlink():
            return cls(kind="link", content=str(path.readlink()))
        if path.is_dir():
            return cls(kind="folder")
        if not path.exists():
            return cls()
        if not path.is_file():
            raise InvalidArgument(f"{path.name} is a device or a pipe, not a file.")
        digest = hashlib.sha256()
        with path.open("rb") as file:
            while block := file.read(MIB):
                digest.update(block)
        return cls(kind="file", content=digest.hexdigest())


class Change(Record):
    type: Literal["change"] = "change"
    path: str
    before: Entry
    after: Entry
    mode: int | None = None
    """The permissions that it had."""


class Lasting(Record):
    """A call whose effects, if it had any, are unknown."""

    type: Literal["lasting"] = "lasting"
    call: str


def changes_folder() -> Path:
    return settings.home() / "changes"


class Changes:
    def __init__(self, root: Path, run_id: str) -> None:
        self._root = root
        self._folder = changes_folder() / run_id

    def write(self, path: Path, data: bytes) -> None:
        self._make_folder(path.parent)
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError(f"{path.name} is read-only.")
        mode = self._record(path, Entry(kind="file", content=hashlib.sha256(data).hexdigest()))
        with replacing(path, mode) as draft:
            draft.write_bytes(data)

    def delete(self, path: Path) -> None:
        for doomed in reversed(contents_of(path)):
            self._record(doomed, Entry())
            remove(doomed)

    def note_lasting(self, call: str) -> None:
        self._append(Lasting(call=call))

    def _make_folder(self, folder: Path) -> None:
        if not os.path.lexists(folder):
            self._make_folder(folder.parent)
            self._append(Change(path=str(folder), before=Entry(), after=Entry(kind="folder")))
            folder.mkdir(exist_ok=True)  # another run may have made it just now
        elif not folder.is_dir():
            raise InvalidArgument(f"{folder.name} is a file, so it cannot hold another.")

    def _record(self, path: Path, after: Entry) -> int | None:
        before = Entry.at(path)
        mode = stat.S_IMODE(path.stat().st_mode) if before.kind in ("file", "folder") else None
        with self._storing():
            if before.kind == "file":
                with replacing(self._folder / before.content, 0o600) as copy:
                    shutil.copyfile(path, copy)
        self._append(Change(path=str(path), before=before, after=after, mode=mode))
        return mode

    def _append(self, record: Record) -> None:
        with self._storing(), (self._folder / LOG_NAME).open("a", encoding="utf-8") as log:
            if not log.tell():
                print(to_json({"format": FORMAT, "version": VERSION, "workspace": str(self._root)}), file=log)
            print(to_json(record.model_dump()), file=log)

    @contextmanager
    def _storing(self) -> Iterator[None]:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            yield
        except OSError as error:
            raise StorageError.writing(f"what is needed for undo in {self._folder}", error) from error


def contents_of(path: Path) -> list[Path]:
    """The path and all that is below it, each folder before what it holds. Links are not followed."""
    found, size = [path], 0
    for entry in found:
        size += entry.lstat().st_size
        if entry.is_dir() and not entry.is_symlink():
            found += sorted(entry.iterdir())
        if len(found) > MAX_DELETED_FILES or size > MAX_DELETED_BYTES:
            raise InvalidArgument(
                f"{path.name} is too large to keep for undo: the limit is {MAX_DELETED_FILES:,} files "
                f"and {MAX_DELETED_BYTES // MIB} MiB."
            )
    return found


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        path.rmdir()
    else:
        path.unlink()
