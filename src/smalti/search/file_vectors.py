"""The vectors of a file index. Each is made once, and a search waits for only so many."""

import contextlib
import hashlib
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import PurePosixPath

import numpy as np

from smalti import settings
from smalti.search.embedder import Embedder
from smalti.search.file_index import PER_FILE, Coverage, FileIndex, span_of
from smalti.search.vectors import unit_vectors
from smalti.system.progress import reporting

_AT_ONCE = 32
_MOST_SHARED = 20_000
_SCALE = 254
"""A vector is kept as bytes. Next to no part of a unit vector is beyond a half."""


class FileVectors:
    def __init__(self, index: FileIndex, coverage: Coverage, embedder: Embedder) -> None:
        self._index, self._db, self._coverage, self._embedder = index, index.db, coverage, embedder
        if self._db.execute("SELECT identity FROM embedder").fetchall() != [(embedder.identity,)]:
            self._start_again()

    def add_missing(self, most: int | None, first: Iterable[int] = ()) -> None:
        """`first` are the files to begin with."""
        files = dict.fromkeys(
            i for i in chain(first, self._coverage.unembedded) if i in self._coverage.unembedded
        )
        missing = list(islice(chain.from_iterable(map(self._missing_in, files)), most))
        batches = [dict(missing[i : i + _AT_ONCE]) for i in range(0, len(missing), _AT_ONCE)]
        for batch in reporting(batches, f"Indexing {len(missing):,} passages by meaning"):
            vectors = self._vectors_of(list(batch.values()))
            self._db.execute("BEGIN IMMEDIATE")
            added = Counter[int]()
            for number, vector in zip(batch, vectors, strict=True):
                sql = "INSERT OR IGNORE INTO vectors SELECT number, ? FROM passages WHERE number = ?"
                added[number // PER_FILE] += self._db.execute(sql, [vector, number]).rowcount
            for file_id, count in added.items():
                self._db.execute(
                    "UPDATE files SET unembedded = unembedded - ? WHERE id = ?", [count, file_id]
                )
                self._coverage.unembedded[file_id] -= count
            self._db.execute("COMMIT")

    def cosines(self, query: str) -> dict[int, float]:
        """By the passages' numbers."""
        rows = self._db.execute("SELECT number, vector FROM vectors").fetchall()
        if not rows:
            return {}
        numbers, vectors = zip(*rows, strict=True)
        matrix = np.frombuffer(b"".join(vectors), np.int8).reshape(len(rows), -1)
        (sought,) = unit_vectors(self._embedder, [query])
        return dict(zip(numbers, (np.einsum("ij,j->i", matrix, sought) / _SCALE).tolist(), strict=True))

    def _missing_in(self, file_id: int) -> Iterator[tuple[int, str]]:
        rows = self._db.execute(
            "SELECT number, header, text FROM passages WHERE number BETWEEN ? AND ? AND kind != 'rows' "
            "AND NOT EXISTS (SELECT 1 FROM vectors WHERE vectors.number = passages.number)",
            span_of(file_id),
        ).fetchall()
        name = PurePosixPath(self._coverage.paths[file_id]).stem
        return ((number, f"{name}: {header}\n{text}") for number, header, text in rows)

    def _vectors_of(self, texts: Sequence[str]) -> list[bytes]:
        """The latest are shared between folders, so that a copied or moved one is not embedded again."""
        keys = [
            hashlib.sha256(f"{self._embedder.identity}\0{t}".encode(errors="replace")).digest() for t in texts
        ]
        known: dict[bytes, bytes] = {}
        with contextlib.suppress(sqlite3.Error), _shared() as db:
            known = dict(
                db.execute(f"SELECT * FROM vectors WHERE key IN ({','.join('?' * len(keys))})", keys)
            )
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
            matrix = (unit_vectors(self._embedder, list(new.values())) * _SCALE).round().clip(-127, 127)
            known |= {key: row.astype(np.int8).tobytes() for key, row in zip(new, matrix, strict=True)}
            with contextlib.suppress(sqlite3.Error), _shared() as db:
                db.executemany("REPLACE INTO vectors VALUES (?, ?)", [(key, known[key]) for key in new])
                db.execute("DELETE FROM vectors WHERE rowid <= last_insert_rowid() - ?", [_MOST_SHARED])
        return [known[key] for key in keys]

    def _start_again(self) -> None:
        """Vectors of two embedders cannot be compared."""
        self._db.execute("BEGIN IMMEDIATE")
        self._db.execute("DELETE FROM vectors")
        self._db.execute("DELETE FROM embedder")
        self._db.execute("INSERT INTO embedder VALUES (?)", [self._embedder.identity])
        self._db.execute(
            "UPDATE files SET unembedded = (SELECT count(*) FROM passages "
            f"WHERE number BETWEEN id * {PER_FILE} AND (id + 1) * {PER_FILE} - 1 AND kind != 'rows')"
        )
        counts = self._db.execute("SELECT id, unembedded FROM files WHERE unembedded").fetchall()
        self._db.execute("COMMIT")
        self._coverage.unembedded = {i: count for i, count in counts if i in self._coverage.paths}


@contextlib.contextmanager
def _shared() -> Iterator[sqlite3.Connection]:
    with contextlib.closing(sqlite3.connect(settings.home() / "indexes" / "vectors.sqlite")) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector)")
        yield db
