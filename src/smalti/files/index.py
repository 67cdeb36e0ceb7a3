"""A full-text index of a workspace's files. It is only a copy: deleting it loses nothing."""

import contextlib
import hashlib
import math
import os
import sqlite3
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from smalti import settings
from smalti.errors import ToolError
from smalti.files.documents import is_document, open_contents
from smalti.files.limits import MIB, check_size
from smalti.files.state import file_state
from smalti.files.workspace import Workspace
from smalti.language import fold, is_unspaced, spaced

MAX_INDEXED_TEXT_BYTES = 20 * MIB

_SCHEMA = """
PRAGMA synchronous = OFF;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, path BLOB UNIQUE, state TEXT, problem TEXT);
CREATE TABLE IF NOT EXISTS texts (id INTEGER PRIMARY KEY, text TEXT);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(body, content='', tokenize='porter unicode61');
"""
# The words of a text must come out the same when it is removed as when it was added.
_VERSION = f"1-{unicodedata.unidata_version}"
_FILES_WORTH_KEEPING = 100
_BYTES_WORTH_KEEPING = MIB // 2


@dataclass(frozen=True)
class Candidates:
    texts: dict[str, str]
    """Of the files that match best."""
    files_with: dict[str, int]
    """For each term, how many files hold it."""
    problems: list[str]
    """Why some files could not be read."""


def find_candidates(
    workspace: Workspace, paths: Sequence[str], terms: Sequence[str], most: int
) -> Candidates:
    """Brings the index up to date for these files, and searches them. A small folder is indexed afresh."""
    root = workspace.root

    def search(database: str | Path) -> Candidates:
        with contextlib.closing(_Index(root, database)) as index:
            return index.search(*index.refresh(paths), terms, most)

    if _is_worth_keeping(root, paths):
        name = hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
        stored = settings.home() / "indexes" / f"{name}-{_VERSION}.sqlite"
        try:
            stored.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            return search(stored)
        except (OSError, sqlite3.OperationalError):
            pass  # a full or read-only disk must not stop a search
        except sqlite3.DatabaseError:
            stored.unlink(missing_ok=True)  # damaged
    return search(":memory:")


def _is_worth_keeping(root: Path, paths: Sequence[str]) -> bool:
    with contextlib.suppress(OSError):
        few = len(paths) < _FILES_WORTH_KEEPING
        return not few or sum((root / path).stat().st_size for path in paths) > _BYTES_WORTH_KEEPING
    return False


class _Index:
    def __init__(self, root: Path, database: str | Path) -> None:
        self._root = root
        self._db = sqlite3.connect(database, timeout=600, isolation_level=None)

    def close(self) -> None:
        self._db.close()

    def refresh(self, paths: Sequence[str]) -> tuple[dict[int, str], list[str]]:
        """The path of each readable file by its id, and the problem of each other one."""
        self._db.executescript(_SCHEMA)
        self._db.execute("BEGIN IMMEDIATE")
        rows = self._db.execute("SELECT path, id, state, problem FROM files")
        known = {os.fsdecode(path): rest for path, *rest in rows}
        readable, problems = {}, []
        for path in paths:
            number, indexed_state, problem = known.pop(path, (None, None, None))
            try:
                state = file_state(f"{self._root}/{path}")
            except OSError:
                state = "missing"
            if state != indexed_state:
                self._remove(number, path)
                number, problem = self._add(path, state)
            if problem:
                problems.append(problem)
            else:
                readable[number] = path
        for path, (number, *_) in known.items():
            if not os.path.lexists(f"{self._root}/{path}"):
                self._remove(number, path)
        self._db.execute("COMMIT")
        return readable, problems

    def search(
        self, readable: dict[int, str], problems: list[str], terms: Sequence[str], most: int
    ) -> Candidates:
        files_with: dict[str, int] = {}
        weights: defaultdict[int, float] = defaultdict(float)
        for term in terms:
            rows = self._db.execute("SELECT rowid FROM words WHERE words MATCH ?", [_query(term)])
            holding = [number for (number,) in rows if number in readable]
            files_with[term] = len(holding)
            for number in holding:
                weights[number] += math.log(1 + len(readable) / len(holding))
        # Having the rare terms comes before BM25, which would put a long document behind any short note.
        rows = self._db.execute(
            "SELECT rowid, rank FROM words WHERE words MATCH ?", [" OR ".join(map(_query, terms))]
        )
        best = sorted((-weights[n], rank, readable[n], n) for n, rank in rows if n in readable)[:most]
        return Candidates({path: self._text(number) for *_, path, number in best}, files_with, problems)

    def _add(self, path: str, state: str) -> tuple[int | None, str | None]:
        text, problem = "", None
        try:
            if not is_document(file := self._root / path):
                check_size(file, MAX_INDEXED_TEXT_BYTES)
            with open_contents(file) as contents:
                text = _encodable(contents.read())
        except (OSError, ToolError) as error:
            problem = _encodable(str(error))  # one unreadable file must not hide the others
        added = self._db.execute(
            "INSERT INTO files VALUES (NULL, ?, ?, ?)", [os.fsencode(path), state, problem]
        )
        self._db.execute("INSERT INTO texts VALUES (?, ?)", [added.lastrowid, text])
        self._db.execute(
            "INSERT INTO words (rowid, body) VALUES (?, ?)", [added.lastrowid, _words(path, text)]
        )
        return added.lastrowid, problem

    def _remove(self, number: int | None, path: str) -> None:
        if number is not None:
            words = _words(path, self._text(number))
            self._db.execute(
                "INSERT INTO words (words, rowid, body) VALUES ('delete', ?, ?)", [number, words]
            )
            self._db.execute("DELETE FROM texts WHERE id = ?", [number])
            self._db.execute("DELETE FROM files WHERE id = ?", [number])

    def _text(self, number: int) -> str:
        return str(self._db.execute("SELECT text FROM texts WHERE id = ?", [number]).fetchone()[0])


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _words(path: str, text: str) -> str:
    return spaced(fold(f"{_encodable(PurePosixPath(path).stem)}\n{text}"))


def _query(term: str) -> str:
    """A term has only letters and digits, so in quotes it is never the index's own syntax."""
    phrase = f'"{spaced(term)}"'
    return phrase if is_unspaced(term) or len(term) <= 3 else f"{phrase} OR {phrase}*"
