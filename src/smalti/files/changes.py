"""Every change that a run makes to a file goes through here, and is written down first so it can be undone.

A run's folder holds `changes.jsonl`, and a copy of each file as it was, named by its hash.
"""

import hashlib
import os
import secrets
import shutil
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, Literal

from smalti import settings
from smalti.errors import InvalidArgument, StorageError
from smalti.files.editing import MAX_EDITED_BYTES
from smalti.files.limits import MIB
from smalti.files.locks import locked
from smalti.files.replacing import replacing
from smalti.files.state import sha256_of
from smalti.messages import Record, to_json

FORMAT = "smalti-changes"
VERSION = 1
LOG_NAME = "changes.jsonl"
UNDONE_MARK = "undone"
MAX_DELETED_FILES = 10_000
MAX_DELETED_BYTES = 1024 * MIB

_APPENDING = threading.Lock()


class Entry(Record):
    """What is at a path. `content` is a file's hash or a link's target."""

    kind: Literal["nothing", "file", "link", "folder"] = "nothing"
    content: str = ""

    @classmethod
    def holding(cls, data: bytes) -> "Entry":
        return cls(kind="file", content=hashlib.sha256(data).hexdigest())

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
        return cls(kind="file", content=sha256_of(path))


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
    def __init__(self, root: Path, run_id: str, *, is_one_run: bool = False) -> None:
        self._root = root
        self._folder = changes_folder() / run_id
        self._is_one_run = is_one_run
        self._read: dict[Path, Entry] = {}

    def note_read(self, path: Path) -> None:
        if self._is_one_run and path.stat().st_size <= MAX_EDITED_BYTES:
            self._read[path] = Entry.at(path)

    def check_as_read(self, path: Path) -> None:
        """New text for a whole file that was read is made from that reading, and would drop later changes."""
        if path in self._read and path.exists():
            _check_unchanged(path, self._read[path])

    def write(self, path: Path, data: bytes, was: Entry | None = None) -> None:
        """`was` is what the data was made from. The user's editor takes no lock, so that is checked last."""
        self._replace(path, Entry.holding(data), lambda draft: draft.write_bytes(data), was)

    def copy(self, source: Path, path: Path, was: Entry | None = None) -> None:
        """A new file gets the source's permissions, so a private one stays private."""
        self._replace(
            path, Entry.at(source), partial(shutil.copyfile, source), was, source.stat().st_mode & 0o777
        )

    def move(self, source: Path, path: Path) -> None:
        """It is recorded as one file made and one deleted, and never overwrites."""
        self.make_folder(path.parent)
        with locked(source):
            _check_unchanged(path, Entry())
            moved = self._record(source, Entry()).before
            self._append(Change(path=str(path), before=Entry(), after=moved))
            _check_unchanged(path, Entry())
            source.rename(path)

    def delete(self, path: Path) -> None:
        for doomed in reversed(contents_of(path)):
            with locked(doomed):
                _check_unchanged(doomed, self._record(doomed, Entry()).before)
                remove(doomed)

    def note_lasting(self, call: str) -> None:
        self._append(Lasting(call=call))

    def make_folder(self, folder: Path) -> None:
        if not os.path.lexists(folder):
            self.make_folder(folder.parent)
            self._append(Change(path=str(folder), before=Entry(), after=Entry(kind="folder")))
            folder.mkdir(exist_ok=True)  # another run may have made it just now
        elif not folder.is_dir():
            raise InvalidArgument(f"{folder.name} is a file, so it cannot hold another.")

    def _replace(
        self,
        path: Path,
        after: Entry,
        fill: Callable[[Path], object],
        was: Entry | None,
        mode: int | None = None,
    ) -> None:
        self.make_folder(path.parent)
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError(f"{path.name} is read-only.")
        with locked(path):
            change = self._record(path, after)
            with replacing(path, mode if change.mode is None else change.mode) as draft:
                fill(draft)
                _check_unchanged(path, change.before if was is None else was)
            if self._read.get(path) == change.before:
                self._read[path] = change.after

    def _record(self, path: Path, after: Entry) -> Change:
        before = Entry.at(path)
        mode = stat.S_IMODE(path.stat().st_mode) if before.kind in ("file", "folder") else None
        with self._storing():
            if before.kind == "file":
                before = keep_copy(path, self._folder)
        self._append(change := Change(path=str(path), before=before, after=after, mode=mode))
        return change

    def _append(self, record: Record) -> None:
        header = {"format": FORMAT, "version": VERSION, "workspace": str(self._root)}
        with self._storing(), _APPENDING, (self._folder / LOG_NAME).open("a+b") as log:
            _drop_torn_line(log)
            lines = [record.model_dump()] if log.seek(0, os.SEEK_END) else [header, record.model_dump()]
            log.write("".join(f"{to_json(line)}\n" for line in lines).encode())
            (self._folder / UNDONE_MARK).unlink(missing_ok=True)  # the run was undone, and then resumed

    @contextmanager
    def _storing(self) -> Iterator[None]:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            yield
        except OSError as error:
            raise StorageError.writing(f"what is needed for undo in {self._folder}", error) from error


def keep_copy(path: Path, folder: Path) -> Entry:
    """It is the copy that is hashed, since the file may change while it is read."""
    draft = folder / secrets.token_hex(6)
    try:
        draft.touch(0o600)
        shutil.copyfile(path, draft)
        kept = Entry.at(draft)
        draft.replace(folder / kept.content)
        return kept
    finally:
        draft.unlink(missing_ok=True)


def _check_unchanged(path: Path, was: Entry) -> None:
    if Entry.at(path) != was:
        raise InvalidArgument(f"Another program has changed {path.name}, so it was left. Read it again.")


def _drop_torn_line(log: BinaryIO) -> None:
    """A crash or a full disk may have left one, and the next would be joined to it."""
    log.seek(max(log.seek(0, os.SEEK_END) - 1, 0))
    if log.read(1) not in (b"", b"\n"):
        log.seek(0)
        log.truncate(log.read().rfind(b"\n") + 1)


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
