"""The SQLite copy of a store, by which it is searched. Deleting it loses no note."""

import sqlite3
import unicodedata
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from smalti.memory.layout import Kind
from smalti.memory.note import Note
from smalti.memory.passages import passages_of
from smalti.search.keywords import Corpus
from smalti.search.words import words_of

FILE_NAME = f"notes-1-{unicodedata.unidata_version}.sqlite"
_SCHEMA = """
BEGIN;
CREATE TABLE files (path TEXT PRIMARY KEY, folder TEXT, state TEXT, digest TEXT, problem TEXT) WITHOUT ROWID;
CREATE INDEX files_by_folder ON files (folder);
CREATE INDEX files_with_problems ON files (path) WHERE problem IS NOT NULL;
CREATE TABLE states (name TEXT PRIMARY KEY, state TEXT) WITHOUT ROWID;
CREATE TABLE shelves (shelf INTEGER PRIMARY KEY, scope, kind, notes, words, UNIQUE (scope, kind));
CREATE TABLE notes (
    number INTEGER PRIMARY KEY, shelf, length, digest,
    id TEXT UNIQUE, created, updated, path TEXT UNIQUE, front_matter, text
);
CREATE INDEX notes_by_shelf ON notes (shelf, id, digest);
CREATE VIRTUAL TABLE words USING fts5(passages, shelf, tokenize='ascii');
CREATE TABLE vectors (id TEXT PRIMARY KEY, model, digest, passage_digests, matrix);
PRAGMA user_version = 1;
COMMIT;
"""
_NOTES = (
    "SELECT id, text, scope, kind, created, updated, path, front_matter FROM notes JOIN shelves USING (shelf)"
)


class Shelf(NamedTuple):
    """The notes of one scope and kind."""

    number: int
    notes: int
    words: int

    @property
    def word(self) -> str:
        """Each note is indexed under its shelf's. No text gives such a word."""
        return f"§{self.number}"


class KnownFile(NamedTuple):
    state: str
    digest: str
    problem: str | None


class Index:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        db.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON")
        if not db.execute("PRAGMA user_version").fetchone()[0]:
            db.executescript(_SCHEMA)

    def note(self, by: str, value: str | int) -> Note | None:
        """By its `id`, `path` or `number`."""
        row = self.db.execute(f"{_NOTES} WHERE {by} = ?", [value]).fetchone()
        return row and _note_in(*row)

    def notes(self, shelves: Collection[Shelf]) -> Iterator[Note]:
        return (
            _note_in(*row) for row in self.db.execute(f"{_NOTES} WHERE {on_shelves(shelves)} ORDER BY number")
        )

    def ids(self) -> list[str]:
        return [note_id for (note_id,) in self.db.execute("SELECT id FROM notes")]

    def shelves(self, scopes: Collection[str] | None = None, kind: Kind | None = None) -> list[Shelf]:
        rows = self.db.execute("SELECT scope, kind, shelf, notes, words FROM shelves WHERE notes > 0")
        return [
            Shelf(*row[2:]) for row in rows if (scopes is None or row[0] in scopes) and kind in (None, row[1])
        ]

    def corpus(self, shelves: Collection[Shelf]) -> Corpus:
        notes, words = sum(shelf.notes for shelf in shelves), sum(shelf.words for shelf in shelves)
        last = self.db.execute("SELECT max(number) FROM notes").fetchone()[0]
        return Corpus(
            self.db, notes, words, last, [] if notes == self.size() else [[s.word for s in shelves]]
        )

    def size(self) -> int:
        return int(self.db.execute("SELECT total(notes) FROM shelves").fetchone()[0])

    def add(self, note: Note, text_digest: str) -> None:
        words = [words_of(passage) for passage in passages_of(note.text)]
        length, place = sum(map(len, words)), [note.scope, note.kind]
        self.db.execute("INSERT OR IGNORE INTO shelves VALUES (NULL, ?, ?, 0, 0)", place)
        (shelf,) = self.db.execute("SELECT shelf FROM shelves WHERE scope = ? AND kind = ?", place).fetchone()
        self._count(shelf, 1, length)
        times = note.created.isoformat(), note.updated.isoformat()
        added = self.db.execute(
            "INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [shelf, length, text_digest, note.id, *times, note.path, note.front_matter, note.text],
        )
        self.db.execute(
            "INSERT INTO words (rowid, passages, shelf) VALUES (?, ?, ?)",
            [added.lastrowid, "\n".join(map(" ".join, words)), Shelf(shelf, 0, 0).word],
        )

    def drop(self, path: str) -> None:
        """A file and its note. The vectors stay, since most passages of an edited note are the same."""
        self.db.execute("DELETE FROM files WHERE path = ?", [path])
        if row := self.db.execute(
            "SELECT number, shelf, length FROM notes WHERE path = ?", [path]
        ).fetchone():
            self._count(row[1], -1, -row[2])
            self.db.execute("DELETE FROM words WHERE rowid = ?", row[:1])
            self.db.execute("DELETE FROM notes WHERE number = ?", row[:1])

    def drop_vectors(self, note_id: str) -> None:
        self.db.execute("DELETE FROM vectors WHERE id = ?", [note_id])

    def check_integrity(self) -> None:
        self.db.execute("INSERT INTO words (words) VALUES ('integrity-check')")
        if (verdict := self.db.execute("PRAGMA integrity_check").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(verdict)

    def clear(self) -> None:
        """All but the vectors, which are slow to make."""
        for table in ("files", "states", "shelves", "notes", "words"):
            self.db.execute(f"DELETE FROM {table}")

    def scrub(self) -> None:
        """FTS5 keeps the words of a dropped note until its segments are merged."""
        self.db.execute("INSERT INTO words (words) VALUES ('optimize')")
        self.db.execute("DELETE FROM shelves WHERE notes = 0")

    def files(self, by: str, value: str) -> dict[str, KnownFile]:
        """By their `folder` or `path`."""
        rows = self.db.execute(f"SELECT path, state, digest, problem FROM files WHERE {by} = ?", [value])
        return {row[0]: KnownFile(*row[1:]) for row in rows}

    def set_file(self, path: str, file: KnownFile) -> None:
        self.db.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", [path, path.rpartition("/")[0], *file])

    def problems(self) -> dict[str, str]:
        return dict(self.db.execute("SELECT path, problem FROM files WHERE problem IS NOT NULL"))

    def mistrust_files(self) -> None:
        """So that all are read again."""
        self.db.execute("UPDATE files SET state = '', digest = ''")
        self.db.execute("UPDATE states SET state = ''")

    def states(self) -> dict[str, str]:
        return dict(self.db.execute("SELECT name, state FROM states"))

    def set_state(self, name: str, state: str | None) -> None:
        self.db.execute("DELETE FROM states WHERE name = ?", [name])
        if state is not None:
            self.db.execute("INSERT INTO states VALUES (?, ?)", [name, state])

    def _count(self, shelf: int, notes: int, words: int) -> None:
        self.db.execute(
            "UPDATE shelves SET notes = notes + ?, words = words + ? WHERE shelf = ?", [notes, words, shelf]
        )


def on_shelves(shelves: Collection[Shelf]) -> str:
    """A condition in SQL."""
    return f"shelf IN ({', '.join(str(shelf.number) for shelf in shelves)})"


def _note_in(note_id: str, text: str, scope: str, kind: Kind, created: str, updated: str, *rest: Any) -> Note:
    try:
        return Note(
            note_id,
            text,
            scope,
            kind,
            datetime.fromisoformat(created),
            datetime.fromisoformat(updated),
            *rest,
        )
    except (TypeError, ValueError) as error:
        raise sqlite3.DatabaseError(f"a note's row is damaged: {error}") from None
