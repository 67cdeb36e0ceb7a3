"""Which rows have their result. The results file is the truth, and is matched to the rows on disk."""

import hashlib
import json
import logging
import os
import sqlite3
import stat
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from smalti import settings
from smalti.batch.answering import Result, Row
from smalti.errors import SmaltiError, StorageError
from smalti.files.replacing import replacing, write_durably
from smalti.messages import new_run_id, to_json

log = logging.getLogger(__name__)

_TABLES = """
CREATE TABLE rows (place INTEGER PRIMARY KEY, key TEXT UNIQUE, row TEXT);
CREATE TABLE copies (digest TEXT PRIMARY KEY, seen INTEGER);
CREATE TABLE results (key TEXT PRIMARY KEY, status TEXT, final INTEGER, line TEXT);
"""
_LINE_OPENING = b'{"id": '


@contextmanager
def open_ledger(
    rows: Iterable[Row], path: Path, *, of_files: bool = False, afresh: bool = False
) -> Iterator["Ledger"]:
    """Opens a batch's results file.

    All rows are read here, so a file that cannot be read is refused before any run begins.

    With `of_files`, each row stands for a file, and the result of one that has changed or gone is dropped.
    """
    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]
    begun = settings.home() / "batches" / name
    try:
        begun.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # With no name, SQLite keeps a database in a temporary file, and little of it in memory.
        with FileLock(begun.with_suffix(".lock"), timeout=0), closing(sqlite3.connect("")) as database:
            if afresh:
                path.unlink(missing_ok=True)
            if not (path.exists() and begun.exists()):
                write_durably(begun, new_run_id().encode())
            yield Ledger(database, rows, path, begun.read_text(encoding="utf-8"), of_files)
    except Timeout:
        raise SmaltiError(f"Another batch is writing {path}. Wait for it, or stop it.") from None
    except OSError as error:
        raise StorageError.writing(error.filename or path, error) from error
    except sqlite3.OperationalError as error:
        raise StorageError(f"Cannot keep track of the batch in the temporary folder: {error}.") from error


class Ledger:
    """A batch's results file, which knows what is still to do.

    A row is known by its request, so rows may be added, removed or moved between two commands.
    """

    def __init__(
        self,
        database: sqlite3.Connection,
        rows: Iterable[Row],
        path: Path,
        batch_id: str,
        of_files: bool = False,
    ) -> None:
        self._database, self._path = database, path
        database.executescript(_TABLES)
        self.total = 0
        for self.total, row in enumerate(rows, 1):
            key = self._key_of(row)
            stored = to_json(row.model_dump() | {"run_id": f"{batch_id}-{key}"})
            database.execute("INSERT INTO rows VALUES (?, ?, ?)", (self.total, key, stored))
        if not self.total:
            raise SmaltiError("No file was found to read." if of_files else "The file holds no requests.")
        self._read_results()
        if not of_files:
            self._set_aside_strays()
        self.done: int = database.execute(
            "SELECT count(*) FROM rows JOIN results USING (key) WHERE final"
        ).fetchone()[0]
        self.tidy()

    def missing(self) -> Iterator[Row]:
        """Those that failed before come last, so that they cannot keep the others from their turn."""
        self._database.execute(
            "CREATE TABLE missing AS SELECT row FROM rows LEFT JOIN results USING (key) "
            "WHERE final IS NOT 1 ORDER BY final IS NOT NULL, place"
        )
        return (Row(**json.loads(row)) for (row,) in self._database.execute("SELECT row FROM missing"))

    def add(self, result: Result) -> None:
        with self._path.open("ab") as file:
            file.write(_line(result))
        self._note(result)

    def statuses(self) -> dict[str, int]:
        return dict(
            self._database.execute(
                "SELECT status, count(*) FROM rows JOIN results USING (key) GROUP BY status"
            )
        )

    def results(self) -> Iterator[Result]:
        """In the rows' order."""
        lines = self._database.execute("SELECT line FROM rows JOIN results USING (key) ORDER BY place")
        return (Result(**json.loads(line)) for (line,) in lines)

    def tidy(self) -> None:
        """Leaves one result for each row, in the rows' order."""
        in_order = "SELECT row, line FROM rows JOIN results USING (key) ORDER BY place"
        mode = stat.S_IMODE(self._path.stat().st_mode) if self._path.exists() else None
        with replacing(self._path.resolve(), mode) as draft, draft.open("wb") as file:
            for stored, line in self._database.execute(in_order):
                row = json.loads(stored)
                file.write(
                    f"{to_json(json.loads(line) | {'id': row['id'], 'fields': row['fields']})}\n".encode()
                )
            file.flush()
            os.fsync(file.fileno())

    def _key_of(self, row: Row) -> str:
        digest = hashlib.sha256(to_json([row.prompt, row.error]).encode()).hexdigest()
        earlier = self._database.execute("SELECT seen FROM copies WHERE digest = ?", (digest,)).fetchone()
        seen = earlier[0] + 1 if earlier else 1
        self._database.execute("REPLACE INTO copies VALUES (?, ?)", (digest, seen))
        return hashlib.sha256(f"{digest}{seen}".encode()).hexdigest()[:16]

    def _note(self, result: Result) -> None:
        key, line = result.run_id.rpartition("-")[2], to_json(result.model_dump())
        self._database.execute(
            "REPLACE INTO results VALUES (?, ?, ?, ?)", (key, result.status, result.is_final, line)
        )

    def _read_results(self) -> None:
        if not self._path.exists():
            return
        with self._path.open("rb") as file:
            for number, line in ((number, line) for number, line in enumerate(file, 1) if line.strip()):
                try:
                    self._note(Result(**json.loads(line)))
                except (ValueError, TypeError, RecursionError):
                    is_torn = not line.endswith(b"\n") and _LINE_OPENING.startswith(
                        line[: len(_LINE_OPENING)]
                    )
                    if not is_torn:
                        raise SmaltiError(
                            f"Line {number} of {self._path} is not a batch's result. "
                            "The file is left alone. Remove that line, or give --out another name."
                        ) from None

    def _set_aside_strays(self) -> None:
        strays = "FROM results WHERE key NOT IN (SELECT key FROM rows)"
        if count := self._database.execute(f"SELECT count(*) {strays}").fetchone()[0]:
            aside = self._path.with_name(f"{self._path.name}.old")
            with aside.open("ab") as file:
                file.writelines(
                    f"{line}\n".encode() for (line,) in self._database.execute(f"SELECT line {strays}")
                )
            log.warning("%d result(s) belong to no request of this file, and were moved to %s.", count, aside)


def _line(result: Result) -> bytes:
    return f"{to_json(result.model_dump())}\n".encode()
