"""Keeps the index true to the files, which people may add, edit and remove by hand."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from smalti._compat.course_index import CourseIndex
from smalti.errors import NoteError, ToolError
from smalti.files.limits import MIB, check_size
from smalti.files.replacing import DRAFT_PREFIX
from smalti.files.state import file_state
from smalti.memory.history import BY_HAND, History
from smalti.memory.index import Index, KnownFile
from smalti.memory.layout import NOTE_SUFFIXES, Layout, digest_of, inside
from smalti.memory.note import Note, read_note
from smalti.text.decoding import encoding_of

MAX_NOTE_BYTES = 4 * MIB
MOST_NOTES_CHECKED_EACH_TIME = 3000
_MANIFEST = "/course index"
"""Its name among the states, which no folder can have."""


class Scanner:
    def __init__(self, root: Path, layout: Layout, index: Index, writable: bool) -> None:
        self._root, self._layout, self._index, self._writable = root, layout, index, writable
        self.manifest = CourseIndex(partial(inside, root), layout.course_index)

    def scan(self, *, every_file: bool) -> None:
        """Otherwise only the folders in which a file was added, removed or replaced."""
        states = self._index.states()
        if states.pop(_MANIFEST, "") != self.manifest.digest:  # it gives notes their ids and dates
            self._index.mistrust_files()
            self._index.set_state(_MANIFEST, self.manifest.digest)
            every_file = True
        changed: list[str] = []
        folders = list({"": "", **states})
        for folder in folders:
            state = self._folder_state(folder)
            if state is None or state != states.get(folder) or every_file:
                found = dict(self._listing(folder, folders) if state else ())
                known = self._index.files("folder", folder)
                changed += [path for path in known if path not in found]
                changed += [path for path in found if path not in known or known[path].state != found[path]]
            if state != states.get(folder):
                self._index.set_state(folder, state)
        self._read_again(changed)

    def check(self, paths: Iterable[str]) -> bool:
        """Whether any of these files had changed."""
        known = {path: self._index.files("path", path).get(path) for path in paths}
        return self._read_again(
            [p for p, file in known.items() if (file and file.state) != self._state_of(p)]
        )

    def note_own_change(self, path: str, note: Note | None, data: bytes = b"") -> None:
        self._index.drop(path)
        if note:
            self._index.add(note, digest_of(note.text))
            self._index.set_file(path, KnownFile(self._state_of(path) or "", digest_of(data), None))
        folder = path.rpartition("/")[0]
        self._index.set_state(folder, self._folder_state(folder))
        self._index.set_state(_MANIFEST, self.manifest.digest)

    def read(self, path: str, data: bytes, modified: datetime) -> Note:
        content = data.decode(encoding_of(data, "it")).removeprefix("\ufeff") if data else ""
        content = content if "\n" in content else content.replace("\r", "\n")  # as old Macs end lines
        return read_note(content, path, self._layout, modified, self.manifest.entry_at(path))

    def _read_again(self, paths: list[str]) -> bool:
        changed = [path for path in paths if not self._is_same(path)]
        if not changed:
            return False
        # A copy's id may have become free. The shorter name comes first, since a copy's is the longer.
        changed = sorted({*changed, *self._index.problems()}, key=lambda path: (len(path), path))
        before = [note for path in changed if (note := self._index.note("path", path))]
        for path in changed:
            self._index.drop(path)
        for path in changed:
            self._take_in(path)
        for old in before:
            self._record_change(old, self._index.note("id", old.id))
        return True

    def _record_change(self, old: Note, new: Note | None) -> None:
        if not new:
            self._index.drop_vectors(old.id)
        is_damaged = not new and old.path in self._index.problems()
        if self._writable and not (new and (new.text, new.scope) == (old.text, old.scope)):
            history = History(self._root, old.id)
            if not history.versions():
                history.catch_up(old)
            if not is_damaged:
                history.catch_up(new)

    def _is_same(self, path: str) -> bool:
        """A file that was only touched is not parsed again."""
        known, state = self._index.files("path", path).get(path), self._state_of(path)
        with suppress(OSError, NoteError, ToolError):
            if known and state and known.digest == digest_of(self._bytes_of(path)):
                self._index.set_file(path, known._replace(state=state))
                return True
        return False

    def _take_in(self, path: str) -> None:
        if not (state := self._state_of(path)):
            return
        digest, problem = "", None
        try:
            digest = digest_of(data := self._bytes_of(path))
            modified = datetime.fromtimestamp(int((self._root / path).stat().st_mtime)).astimezone()
            note = self.read(path, data, modified)
            if other := self._index.note("id", note.id):
                raise ValueError(f"{other.path} has the same id, {note.id!r}")
            self._index.add(self._dated(note, modified), digest_of(note.text))
        except (OSError, ValueError, NoteError) as error:
            problem = str(getattr(error, "strerror", None) or error).rstrip(".")
        self._index.set_file(path, KnownFile(state, digest, problem))

    def _dated(self, note: Note, modified: datetime) -> Note:
        """People change a note's text, and leave the date above it."""
        versions = (
            History(self._root, note.id).versions() if (modified - note.updated).total_seconds() > 60 else []
        )
        written = next((v.note for v in reversed(versions) if v.note and v.change != BY_HAND), None)
        is_stale = written and written.text != note.text and written.updated == note.updated
        return replace(note, updated=modified) if is_stale else note

    def _bytes_of(self, path: str) -> bytes:
        file = inside(self._root, path)
        if not file.is_file():
            raise NoteError("it is not a file")
        check_size(file, MAX_NOTE_BYTES)
        return file.read_bytes()

    def _listing(self, folder: str, folders: list[str]) -> Iterator[tuple[str, str]]:
        """Each note's path and state. The folders that it finds join `folders`."""
        with suppress(PermissionError), os.scandir(self._root / folder) as entries:
            for entry in entries:
                path = f"{folder}/{entry.name}" if folder else entry.name
                if entry.name.startswith(DRAFT_PREFIX) and self._writable:
                    (self._root / path).unlink(missing_ok=True)  # its writer was killed
                elif entry.name.startswith(".") or path.encode(errors="replace").decode() != path:
                    continue
                elif entry.is_dir(follow_symlinks=False):
                    folders += [] if path in folders else [path]
                elif path.lower().endswith(NOTE_SUFFIXES) and (state := self._state_of(path)):
                    yield path, state

    def _state_of(self, path: str) -> str | None:
        try:
            return file_state(f"{self._root}/{path}")
        except (OSError, ValueError):
            return None

    def _folder_state(self, folder: str) -> str | None:
        try:
            place = inside(self._root, folder) if folder else self._root
            return str(place.stat().st_mtime_ns) if place.is_dir() and not place.is_symlink() else None
        except (OSError, NoteError):
            return None
