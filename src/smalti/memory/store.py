"""A folder of notes, which one process at a time reads or changes."""

import logging
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from smalti.errors import StorageError
from smalti.memory.format import check_format, mark_format
from smalti.memory.index import FILE_NAME, Index
from smalti.memory.layout import Layout, inside
from smalti.memory.open_store import OpenStore
from smalti.memory.scanning import MOST_NOTES_CHECKED_EACH_TIME

log = logging.getLogger(__name__)

T = TypeVar("T")
_LONGEST_WAIT_SECONDS = 900


class Store:
    def __init__(self, root: Path, layout: Layout) -> None:
        self.root, self._layout = root, layout
        self._named: set[tuple[str, str]] = set()
        self._unsaved_index: sqlite3.Connection | None = None
        self._unsaved_index_lock = threading.Lock()

    def use(self, work: Callable[[OpenStore], T], *, writing: bool = False, quick: bool = False) -> T:
        """Does the work under the lock, and once more if the index has to be built again.

        `quick` is for work that looks at no note but its own, so that the others need no check.
        """
        try:
            check_format(self.root)
            if writing:
                self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            elif not os.access(self.root, os.W_OK):
                return self._use_without_saving(work)
            with self._locked() as folder:
                if writing:
                    mark_format(self.root)  # under the lock, or another process's scan removes its draft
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

    def _use_saved(self, file: Path, work: Callable[[OpenStore], T], quick: bool) -> T:
        if not file.exists():
            _remove_indexes(file.parent)  # another version's would keep what is erased from now on
        with closing(sqlite3.connect(file)) as db:
            return self._work_on(db, work, quick=quick, writable=True)

    def _use_without_saving(self, work: Callable[[OpenStore], T]) -> T:
        """A folder that is missing or read-only is left as it is."""
        with self._unsaved_index_lock:
            self._unsaved_index = self._unsaved_index or sqlite3.connect(":memory:", check_same_thread=False)
            return self._work_on(self._unsaved_index, work, quick=False, writable=False)

    def _work_on(
        self, db: sqlite3.Connection, work: Callable[[OpenStore], T], *, quick: bool, writable: bool
    ) -> T:
        opened = OpenStore(self.root, self._layout, Index(db), writable)
        with db:
            opened.scanner.scan(every_file=not quick and opened.index.size() <= MOST_NOTES_CHECKED_EACH_TIME)
        for path, problem in sorted(opened.index.problems().items() - self._named):
            log.warning("The note %s is skipped: %s.", self.root / path, problem)
            self._named.add((path, problem))
        with db:
            return work(opened)


def _remove_indexes(folder: Path) -> None:
    for file in folder.glob("notes-*"):
        file.unlink()
