"""A folder of notes, which one process at a time reads or changes."""

import codecs
import logging
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from smalti.errors import NoteError, StorageError, UsageError
from smalti.files.limits import MIB
from smalti.files.replacing import write_durably
from smalti.memory.history import History
from smalti.memory.index import FILE_NAME, Index
from smalti.memory.layout import NOTE_SUFFIXES, Layout, inside
from smalti.memory.note import Note, content_of, front_matter_for
from smalti.memory.scanning import MAX_NOTE_BYTES, MOST_NOTES_CHECKED_EACH_TIME, Scanner

log = logging.getLogger(__name__)

T = TypeVar("T")
_LONGEST_WAIT_SECONDS = 900


class Store:
    def __init__(self, root: Path, layout: Layout) -> None:
        self.root, self._layout = root, layout
        self._named: set[tuple[str, str]] = set()
        self._unsaved_index: sqlite3.Connection | None = None
        self._unsaved_index_lock = threading.Lock()

    def use(self, work: Callable[["OpenStore"], T], *, writing: bool = False, quick: bool = False) -> T:
        """Does the work under the lock, and once more if the index has to be built again.

        `quick` is for work that looks at no note but its own, so that the others need no check.
        """
        try:
            if writing:
                self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not writing and not os.access(self.root, os.W_OK):
                return self._use_without_saving(work)
            with self._locked() as folder:
                try:
                    return self._use_saved(folder / FILE_NAME, work, quick)
                except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                    log.warning("The index of %s is built again (%s).", self.root, error)
                    _remove_indexes(folder)
                    return self._use_saved(folder / FILE_NAME, work, quick)
        except Timeout:
            raise StorageError(
                f"Another process has held {self.root} for too long. Try again later."
            ) from None
        except (OSError, sqlite3.Error) as error:
            reason = getattr(error, "strerror", None) or error
            raise StorageError(f"Cannot use the memory in {self.root}: {reason}.") from error

    def rebuild(self) -> None:
        """From the files alone. Vectors are kept, unless SQLite finds any damage."""
        if self.root.exists():
            self.use(OpenStore.reindex)

    @contextmanager
    def _locked(self) -> Iterator[Path]:
        folder = inside(self.root, ".index")
        if not folder.is_dir():
            folder.mkdir(exist_ok=True)
            (folder / ".gitignore").write_text("*\n", encoding="utf-8")
        inside(self.root, f".index/{FILE_NAME}")
        with FileLock(inside(self.root, ".index/lock")).acquire(_LONGEST_WAIT_SECONDS, poll_interval=0.005):
            yield folder

    def _use_saved(self, file: Path, work: Callable[["OpenStore"], T], quick: bool) -> T:
        if not file.exists():
            _remove_indexes(file.parent)  # another version's would keep what is erased from now on
        with closing(sqlite3.connect(file)) as db:
            return self._work_on(db, work, quick=quick, writable=True)

    def _use_without_saving(self, work: Callable[["OpenStore"], T]) -> T:
        """A folder that is missing or read-only is left as it is."""
        with self._unsaved_index_lock:
            self._unsaved_index = self._unsaved_index or sqlite3.connect(":memory:", check_same_thread=False)
            return self._work_on(self._unsaved_index, work, quick=False, writable=False)

    def _work_on(
        self, db: sqlite3.Connection, work: Callable[["OpenStore"], T], *, quick: bool, writable: bool
    ) -> T:
        opened = OpenStore(self.root, self._layout, Index(db), writable)
        with db:
            opened.scanner.scan(every_file=not quick and opened.index.size() <= MOST_NOTES_CHECKED_EACH_TIME)
        for path, problem in sorted(opened.index.problems().items() - self._named):
            log.warning("The note %s is skipped: %s.", self.root / path, problem)
            self._named.add((path, problem))
        with db:
            return work(opened)


class OpenStore:
    def __init__(self, root: Path, layout: Layout, index: Index, writable: bool) -> None:
        self.root, self.layout, self.index, self.writable = root, layout, index, writable
        self.scanner = Scanner(root, layout, index, writable)

    def find(self, note_id: str) -> Note | None:
        note = self.index.note("id", note_id)
        return self.index.note("id", note_id) if note and self.scanner.check([note.path]) else note

    def get(self, note_id: str) -> Note:
        if note := self.find(note_id):
            return note
        self._refuse_if_damaged(note_id)
        raise self.scanner.course.why_missing(note_id) or NoteError(f"There is no note {note_id!r}.")

    def history(self, note_id: str) -> History:
        """Up to date with the file."""
        history, note = History(self.root, note_id), self.find(note_id)
        if self.writable and (note or not self._damaged_file_of(note_id)):
            history.catch_up(note)
        return history

    def write(self, note: Note, change: str, original: str | None = None) -> Note:
        """As a new version. The old one, and any uncompressed original, goes into the history first."""
        old, course = self.find(note.id), self.scanner.course
        if old and (old.text, old.scope) == (note.text, note.scope):
            return old
        if old:
            note = replace(
                note, path=old.path, kind=old.kind, created=old.created, front_matter=old.front_matter
            )
        else:
            self._refuse_if_damaged(note.id)
            note = replace(note, path=self._free_path(note))
        note, data = self._encoded(note, plain=not note.front_matter and (bool(old) or course.exists))
        history = self.history(note.id)
        if original:
            history.record(replace(note, text=original), "the whole conversation")
        write_durably(inside(self.root, note.path), data)
        history.record(note, change)
        self._update_course_index(written=[note])
        self.scanner.note_own_change(note.path, note, data)
        return note

    def remove(self, note: Note) -> None:
        history = self.history(note.id)
        inside(self.root, note.path).unlink(missing_ok=True)
        history.record(None, "forgotten")
        self._update_course_index(removed=[note.id])
        self.scanner.note_own_change(note.path, None)
        self.index.drop_vectors(note.id)

    def reindex(self) -> None:
        self.index.check_integrity()
        self.scanner.scan(every_file=True)  # what was changed by hand goes into the history first
        self.index.clear()
        self.scanner.scan(every_file=True)
        if (course := self.scanner.course).exists and self.writable:
            notes = {note.id: note for note in self.index.notes(self.index.shelves())}
            unlisted = [note for note in notes.values() if not course.entry_at(note.path)]
            gone = [key for key in course.entries if key not in notes and not self._damaged_file_of(key)]
            self._update_course_index(unlisted, gone)

    def erase_from_course_index(self, note_id: str) -> None:
        """Its summary stands there, and in any damaged copy that was set aside."""
        file = self.scanner.course.file
        self._update_course_index(removed=[note_id])
        for copy in file.parent.glob(f"{file.name}.damaged-*"):
            if note_id.encode() in copy.read_bytes():
                copy.unlink()

    def start_course_index(self) -> None:
        if not self.scanner.course.exists:
            self.scanner.course.update(self.index.notes(self.index.shelves()))

    def _update_course_index(self, written: Sequence[Note] = (), removed: Sequence[str] = ()) -> None:
        course = self.scanner.course
        if course.is_damaged:
            course.update(self.index.notes(self.index.shelves()))
        if course.exists and (written or removed):
            course.update(written, removed)

    def _encoded(self, note: Note, plain: bool) -> tuple[Note, bytes]:
        """The simplest form that reads back as the same note. A course's programs expect no front matter."""
        forms = [*([note] if plain else ()), replace(note, front_matter=front_matter_for(note))]
        if len(note.text.encode()) > MAX_NOTE_BYTES - 30_000:
            raise UsageError(f"A note may have at most {MAX_NOTE_BYTES // MIB} MiB. Split it.")
        # With terminal codes or `+AGE-` in it, only a byte order mark shows that a text is UTF-8.
        for form, mark in ((form, mark) for mark in (b"", codecs.BOM_UTF8) for form in forms):
            with suppress(ValueError):
                read = self.scanner.read(note.path, data := mark + content_of(form).encode(), note.updated)
                if (read.id, read.text, read.scope) == (note.id, note.text, note.scope):
                    return form, data
        raise UsageError(
            f"The note {note.id!r} cannot be written as a Markdown file. Check its front matter."
        )

    def _free_path(self, note: Note) -> str:
        """One that is brought back goes where it was."""
        earlier = [note.path] if note.path.lower().endswith(NOTE_SUFFIXES) and note.path[0] != "." else []
        for path in [*earlier, *self.layout.paths_for(note.id, note.kind)]:
            if not os.path.lexists(inside(self.root, path)):
                return path
        raise NoteError(f"{self.root / path} is in the way of the note {note.id!r}. Move it.", "InvalidPath")

    def _damaged_file_of(self, note_id: str) -> tuple[str, str] | None:
        if not (problems := self.index.problems()):
            return None
        paths = [
            *(version.note.path for version in History(self.root, note_id).versions() if version.note),
            *(path for path in problems if self.scanner.course.entry_at(path).get("memory_id") == note_id),
            *self.layout.paths_for(note_id, "global"),
            *self.layout.paths_for(note_id, "conversation"),
        ]
        return next(((path, problems[path]) for path in paths if path in problems), None)

    def _refuse_if_damaged(self, note_id: str) -> None:
        if damaged := self._damaged_file_of(note_id):
            raise NoteError(
                f"{self.root / damaged[0]} cannot be read: {damaged[1]}. Mend it, or move it away.",
                "InvalidMetadata",
            )


def _remove_indexes(folder: Path) -> None:
    for file in folder.glob("notes-*"):
        file.unlink()
