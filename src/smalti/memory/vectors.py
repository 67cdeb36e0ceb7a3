"""Search by meaning. A passage is embedded once, and again only if its text or the model changes."""

from collections.abc import Callable, Sequence

import numpy as np

from smalti.memory.index import Index, Shelf, on_shelves
from smalti.memory.layout import digest_of
from smalti.memory.open_store import OpenStore
from smalti.memory.passages import passages_of
from smalti.memory.store import Store
from smalti.search.embedder import Embedder
from smalti.search.vectors import unit_vectors

_NOTES_AT_ONCE = 64
_Pending = tuple[str, str, list[str], dict[str, bytes]]
"""A note's id, its digest, its passages, and the vectors that it had, by their passage's digest."""


class VectorSearch:
    def __init__(self, embedder: Embedder, query: str) -> None:
        self._model = embedder.identity
        (self._query,) = unit_vectors(embedder, [query])

    def cosines(self, index: Index, shelves: Sequence[Shelf]) -> dict[int, list[float]]:
        """Of each passage, by its note's number."""
        rows = index.db.execute(
            "SELECT number, matrix FROM notes JOIN vectors USING (id, digest) "
            f"WHERE model = ? AND {on_shelves(shelves)}",
            [self._model],
        )
        return {
            number: (np.frombuffer(matrix, np.float32).reshape(-1, len(self._query)) @ self._query).tolist()
            for number, matrix in rows
            if matrix
        }


def embed_missing(
    store: Store, embedder: Embedder, shelves_in: Callable[[OpenStore], Sequence[Shelf]]
) -> None:
    """The lock is not held while the model works, and an interruption keeps what is done."""
    model = embedder.identity
    missing = store.use(lambda opened: _missing(opened.index, shelves_in(opened), model))
    for start in range(0, len(missing), _NOTES_AT_ONCE):
        _embed(store, embedder, missing[start : start + _NOTES_AT_ONCE])


def _missing(index: Index, shelves: Sequence[Shelf], model: str) -> list[str]:
    rows = index.db.execute(
        f"""SELECT id FROM notes WHERE {on_shelves(shelves)} AND NOT EXISTS
        (SELECT 1 FROM vectors v WHERE v.id = notes.id AND v.digest = notes.digest AND model = ?)""",
        [model],
    )
    return [note_id for (note_id,) in rows]


def _embed(store: Store, embedder: Embedder, ids: Sequence[str]) -> None:
    model = embedder.identity
    pending = store.use(lambda opened: [p for i in ids if (p := _pending(opened.index, i, model))])
    vectors = {digest: vector for *_, kept in pending for digest, vector in kept.items()}
    new = list(
        {text: None for _, _, passages, _ in pending for text in passages if digest_of(text) not in vectors}
    )
    if new:
        vectors |= {digest_of(t): v.tobytes() for t, v in zip(new, unit_vectors(embedder, new), strict=True)}

    def save(opened: OpenStore) -> None:
        for note_id, digest, passages, _ in pending:
            digests = [digest_of(passage) for passage in passages]
            opened.index.db.execute(  # only if the note is still there
                "REPLACE INTO vectors SELECT id, ?, ?, ?, ? FROM notes WHERE id = ?",
                [model, digest, " ".join(digests), b"".join(map(vectors.__getitem__, digests)), note_id],
            )

    store.use(save)


def _pending(index: Index, note_id: str, model: str) -> _Pending | None:
    if not (note := index.note("id", note_id)):
        return None
    digests, matrix = index.db.execute(
        "SELECT passage_digests, matrix FROM vectors WHERE id = ? AND model = ?", [note_id, model]
    ).fetchone() or ("", b"")
    size = len(matrix) // max(len(digests.split()), 1)
    kept = {digest: matrix[i * size : (i + 1) * size] for i, digest in enumerate(digests.split())}
    return note_id, digest_of(note.text), passages_of(note.text), kept
