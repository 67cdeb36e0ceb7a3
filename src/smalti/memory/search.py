"""From a query to hits: by keywords, by meaning, or by both."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from smalti.memory.index import Shelf
from smalti.memory.note import Note
from smalti.memory.open_store import OpenStore
from smalti.memory.passages import passages_of
from smalti.search.keywords import KeywordSearch
from smalti.search.ranking import blended

if TYPE_CHECKING:
    from smalti.memory.vectors import VectorSearch

_FEWEST_CANDIDATES = 40


@dataclass(frozen=True)
class Hit:
    """A note that a search found."""

    note: Note
    score: float
    passage: str
    """The part of the note that matches best."""
    similarity: float | None = None
    """The passage's cosine with the query, where an embedder was used."""

    @property
    def id(self) -> str:
        return self.note.id

    @property
    def text(self) -> str:
        return self.note.text

    @property
    def title(self) -> str:
        return self.note.title

    @property
    def date(self) -> datetime:
        return self.note.updated


def search(
    store: OpenStore,
    shelves: Sequence[Shelf],
    query: str,
    k: int,
    meaning: "VectorSearch | None" = None,
    rechecks: int = 5,
) -> list[Hit]:
    """Where scores are equal, the later note comes first."""
    if not shelves:
        return []
    most = min(max(2 * k, _FEWEST_CANDIDATES), store.index.size())
    keywords = KeywordSearch(store.index.corpus(shelves), query)
    cosines = meaning.cosines(store.index, shelves) if meaning else {}
    nearest = sorted(cosines, key=lambda number: -max(cosines[number]))[:most]
    scored = {number: keywords.score(number) for number in {*keywords.candidates(most), *nearest}}
    best = max((score for score, _ in scored.values()), default=0) or 1

    def total(number: int) -> float:
        if not cosines:
            return scored[number][0]
        return blended(scored[number][0] / best, max(cosines.get(number, [0])))

    hits = []
    for number in sorted(scored, key=lambda number: (-total(number), -number))[:k]:
        note, weights = store.index.note("number", number), scored[number][1]
        if not note:
            raise sqlite3.DatabaseError("it has the words of a note that it lacks")
        similarities = cosines.get(number) or [0] * len(weights)
        fits = [w / (max(weights) or 1) + s for w, s in zip(weights, similarities, strict=True)]
        place = fits.index(max(fits))
        similarity = similarities[place] if number in cosines else None
        hits.append(Hit(note, total(number), (passages_of(note.text) or [""])[place], similarity))
    if rechecks and store.scanner.check(
        hit.note.path for hit in hits
    ):  # in a large store, an edit shows only now
        return search(store, shelves, query, k, meaning, rechecks - 1)
    return hits
