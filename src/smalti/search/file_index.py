"""The passages of a workspace's files, in SQLite. It is only a copy: deleting it loses nothing."""

import contextlib
import hashlib
import os
import sqlite3
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Literal, TypeVar

from smalti import settings
from smalti.errors import NoText, ToolError
from smalti.files.documents import document_in
from smalti.files.limits import MAX_SEARCHED_TEXT_BYTES
from smalti.files.scans import OutOfTime, check_time, is_picture
from smalti.files.state import file_state
from smalti.search.keywords import Corpus
from smalti.search.passages import Passage, passages_in
from smalti.search.words import words_of
from smalti.system.progress import reporting
from smalti.tables.sources import Source, is_table_file, sources_in

T = TypeVar("T")
Kind = Literal["prose", "table", "rows"]
"""A table is found by a description of its columns, and by its rows."""

MAX_INDEXED_TEXT_BYTES = MAX_SEARCHED_TEXT_BYTES
PER_FILE = 2**20
"""A passage's number is its file's times this, plus its place in the file."""
_VERSION = f"4-{unicodedata.unidata_version}"
_SCHEMA = """
PRAGMA synchronous = OFF;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS root (path BLOB PRIMARY KEY);
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, path BLOB UNIQUE, state, problem, is_whole, passages, words, unembedded
);
CREATE TABLE IF NOT EXISTS passages (number INTEGER PRIMARY KEY, kind, text, line, page, header);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(passages, shelf, tokenize='ascii');
CREATE TABLE IF NOT EXISTS vectors (number INTEGER PRIMARY KEY, vector);
CREATE TABLE IF NOT EXISTS embedder (identity);
"""
_VALUES_DESCRIBED = 6


@dataclass(frozen=True)
class Found:
    number: int
    path: str
    kind: Kind
    passage: Passage


@dataclass
class Coverage:
    """Which of the files that were asked for can be searched."""

    paths: dict[int, str] = field(default_factory=dict)
    """By their id."""
    problems: list[str] = field(default_factory=list)
    unread: int = 0
    """How many there was no time for."""
    passages: int = 0
    words: int = 0
    unembedded: dict[int, int] = field(default_factory=dict)
    """How many passages of each file lack a vector."""


def with_index(root: Path, work: Callable[["FileIndex"], T]) -> T:
    """A full or read-only disk, or a damaged index, must not stop a search."""
    folder = settings.home() / "indexes"
    stored = folder / f"{hashlib.sha256(os.fsencode(root)).hexdigest()[:16]}-{_VERSION}.sqlite"
    try:
        if not stored.exists():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _forget_removed_folders(folder)
        with contextlib.closing(FileIndex(root, stored)) as index:
            return work(index)
    except (OSError, sqlite3.OperationalError):
        pass
    except sqlite3.DatabaseError:
        stored.unlink(missing_ok=True)
    with contextlib.closing(FileIndex(root, ":memory:")) as index:
        return work(index)


class FileIndex:
    def __init__(self, root: Path, database: str | Path) -> None:
        self.root = root
        self.db = sqlite3.connect(database, timeout=600, isolation_level=None)
        self.db.executescript(_SCHEMA)
        if not self.db.execute("SELECT 1 FROM root").fetchone():
            self.db.execute("INSERT OR IGNORE INTO root VALUES (?)", [os.fsencode(root)])

    def close(self) -> None:
        self.db.close()

    def refresh(self, paths: Sequence[str], *, table_bytes: int, seconds: float) -> Coverage:
        """Reads the files that are new or changed, in order, for as long as allowed.

        Of a table that is larger than `table_bytes`, only the columns are indexed.
        """
        self.db.execute("BEGIN IMMEDIATE")
        rows = self.db.execute("SELECT path, id, state, is_whole FROM files")
        known = {os.fsdecode(path): rest for path, *rest in rows}
        stale: list[tuple[str, str, int | None]] = []
        for path in paths:
            file_id, indexed_state, is_whole = known.pop(path, (None, None, True))
            state = self._state(path)
            if state != indexed_state or (not is_whole and table_bytes >= MAX_INDEXED_TEXT_BYTES):
                stale.append((path, state, file_id))
        gone = [entry[0] for path, entry in known.items() if not os.path.lexists(f"{self.root}/{path}")]
        for file_id in filter(None, [*gone, *(file_id for *_, file_id in stale)]):
            self._remove(file_id)
        deadline, unread = time.monotonic() + seconds, len(stale)
        stale.sort(key=lambda entry: is_picture(entry[0]))
        for path, state, _ in reporting(stale, f"Indexing {len(stale):,} files"):
            if time.monotonic() > deadline:
                break
            with contextlib.suppress(OutOfTime):
                if is_picture(path):
                    check_time()  # before all of it is read, only to find that its text is not known
                self._add(path, state, table_bytes)
                unread -= 1
        self.db.execute("COMMIT")
        return self._coverage({*paths}, unread)

    def corpus(self, coverage: Coverage, kinds: Iterable[Kind], files: Sequence[str] = ()) -> Corpus:
        last = self.db.execute("SELECT max(number) FROM passages").fetchone()[0] or 0
        return Corpus(
            self.db, max(coverage.passages, 1), coverage.words, last, [[f"§{kind}" for kind in kinds], files]
        )

    def found(self, number: int, coverage: Coverage) -> Found | None:
        sql = "SELECT kind, text, line, page, header FROM passages WHERE number = ?"
        row = self.db.execute(sql, [number]).fetchone()
        return row and Found(number, coverage.paths[number // PER_FILE], row[0], Passage(*row[1:]))

    def numbers_in(self, file_id: int, kinds: Sequence[Kind]) -> list[int]:
        rows = self.db.execute(
            "SELECT number, kind FROM passages WHERE number BETWEEN ? AND ?", span_of(file_id)
        )
        return [number for number, kind in rows if kind in kinds]

    def text_of(self, file_id: int) -> str:
        sql = "SELECT text FROM passages WHERE number BETWEEN ? AND ? AND kind != 'table' ORDER BY number"
        return "".join(text for (text,) in self.db.execute(sql, span_of(file_id)))

    def _state(self, path: str) -> str:
        try:
            return file_state(f"{self.root}/{path}")
        except OSError:
            return "missing"

    def _coverage(self, wanted: set[str], unread: int) -> Coverage:
        coverage = Coverage(unread=unread)
        rows = self.db.execute("SELECT id, path, problem, passages, words, unembedded FROM files")
        for file_id, name, problem, passages, words, unembedded in rows:
            if (path := os.fsdecode(name)) not in wanted:
                continue
            if problem:
                coverage.problems.append(problem)
                continue
            coverage.paths[file_id] = path
            coverage.passages += passages
            coverage.words += words
            if unembedded:
                coverage.unembedded[file_id] = unembedded
        return coverage

    def _add(self, path: str, state: str, table_bytes: int) -> None:
        entries: list[tuple[Kind, Passage]] = []
        problem, is_whole = None, True
        try:
            file = self.root / path
            if is_table_file(path):
                is_whole = file.stat().st_size <= table_bytes or table_bytes >= MAX_INDEXED_TEXT_BYTES
            entries = list(_entries(file, is_whole))[:PER_FILE]
        except (OSError, ToolError) as error:
            # A photo with no text is no gap in a search.
            is_a_photo = is_picture(path) and isinstance(error, NoText)
            problem = (
                None if is_a_photo else _encodable(str(error))
            )  # one unreadable file must not hide the others
        name = words_of(_encodable(str(PurePosixPath(path).with_suffix(""))))
        words = [[*name, *words_of(f"{passage.header}\n{passage.text}")] for _, passage in entries]
        sizes = [len(entries), sum(map(len, words)), sum(kind != "rows" for kind, _ in entries)]
        added = self.db.execute(
            "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            [os.fsencode(path), state, problem, is_whole, *sizes],
        )
        for number, ((kind, passage), held) in enumerate(
            zip(entries, words, strict=True), span_of(added.lastrowid or 0)[0]
        ):
            row = [
                number,
                kind,
                _encodable(passage.text),
                passage.line,
                passage.page,
                _encodable(passage.header),
            ]
            self.db.execute("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)", row)
            self.db.execute(
                "INSERT INTO words (rowid, passages, shelf) VALUES (?, ?, ?)",
                [number, " ".join(held), f"§{kind} §{added.lastrowid}"],
            )

    def _remove(self, file_id: int) -> None:
        for table in ("words", "passages", "vectors"):
            self.db.execute(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", span_of(file_id))
        self.db.execute("DELETE FROM files WHERE id = ?", [file_id])


def span_of(file_id: int) -> tuple[int, int]:
    """The first and the last number that a passage of this file may have."""
    return file_id * PER_FILE, (file_id + 1) * PER_FILE - 1


def _entries(file: Path, with_text: bool) -> Iterator[tuple[Kind, Passage]]:
    is_table = is_table_file(file.name)
    if with_text:
        document, has_lines = document_in(file)
        for passage in passages_in(document, has_lines=has_lines):
            yield "rows" if is_table else "prose", passage
        if not is_table and "|" not in document.text:
            return
    for source in sources_in(file):
        yield "table", Passage(_described(source), header=source.part)


def _described(source: Source) -> str:
    """The columns on one line, and below it the first values of those that hold text."""
    table, types = source.table, source.table.sample_types
    texts = (name for name in table.columns if name not in (*types.numbers, *types.dates))
    values = (list(dict.fromkeys(filter(None, table.sample[name])))[:_VALUES_DESCRIBED] for name in texts)
    columns = " ".join(", ".join(table.columns).split())
    return "\n".join([columns, *(", ".join(cell[:40] for cell in cells) for cells in values)])


def _forget_removed_folders(folder: Path) -> None:
    """An index holds its files' text, which must not outlive them for long."""
    for stored in folder.glob("*-*.sqlite"):
        with contextlib.suppress(OSError, sqlite3.Error):
            with contextlib.closing(sqlite3.connect(stored, timeout=0)) as db:
                roots = db.execute("SELECT path FROM root").fetchall() if _VERSION in stored.name else []
            if _VERSION not in stored.name or any(not Path(os.fsdecode(root)).is_dir() for (root,) in roots):
                stored.unlink()


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
