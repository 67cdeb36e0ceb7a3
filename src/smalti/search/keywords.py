"""Keyword search: FTS5 finds a few dozen candidates, in bounded time, and they are then scored in full."""

import math
import sqlite3
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from smalti.search.words import sought_words

MOST_SOUGHT_WORDS = 256
_MOST_COUNTED = 1000
_MOST_RANKED = 2500
_MOST_COMMON_WORDS = 6
_IMAGINED_NOTES = 100
"""They hold no sought word. Among few notes, a word that half of them have would else count for nothing."""
_K1, _B = 2.0, 0.75
_WORDS_OF_A_MODEST_MATCH = 3


@dataclass(frozen=True)
class Corpus:
    """Rows of an FTS5 table `words(passages, shelf)`. A row is a note, or one passage of a file."""

    db: sqlite3.Connection
    rows: int
    words: int
    last_row: int
    shelves: Sequence[Sequence[str]] = ()
    """A row is searched if it has a word of each of these lists in `shelf`. An empty list allows all."""


class KeywordSearch:
    """A word's weight comes from the corpus alone, so other shelves have no effect on the order."""

    def __init__(self, corpus: Corpus, query: str) -> None:
        self._db, self._last, notes = corpus.db, corpus.last_row, corpus.rows
        self._usual_length = max(corpus.words / notes, 1)
        self._on_shelves = "".join(f" AND {_any_of(words)}" for words in corpus.shelves if words)
        counts = {word: min(self._count(word), notes) for word in sought_words(query)[:MOST_SOUGHT_WORDS]}
        self._counts = {word: counts[word] for word in sorted(counts, key=counts.__getitem__) if counts[word]}
        self.weights = {
            word: math.log(1 + (notes + _IMAGINED_NOTES - count + 0.5) / (count + 0.5))
            for word, count in self._counts.items()
        }
        self.modest_score = 2 * _WORDS_OF_A_MODEST_MATCH * math.log(1 + (notes + _IMAGINED_NOTES) / 10)
        """What a row gets for a few fairly rare words."""

    def candidates(self, most: int) -> list[int]:
        """Notes with a rare word come first. Where all words are common, those that have several."""
        rare: list[str] = []
        matches = 0
        for word, count in self._counts.items():
            if (matches := matches + count) > _MOST_RANKED:
                break
            rare.append(word)
        common = list(self._counts)[len(rare) :][:_MOST_COMMON_WORDS]
        queries = [_any_of(rare)] if rare else []
        if rare and common and sum(map(self._counts.__getitem__, rare)) > most:
            queries.append(f"{_any_of(rare)} AND {_any_of(common)}")
        found = [number for query in queries for number in self._best(query, most)]
        for count in range(len(common), 0, -1):
            if count >= min(len(common), 2) or len(found) < most:
                found += self._latest(" AND ".join(map(_quoted, common[:count])), most)
            if len(found) >= 3 * most:
                break
        if common and len(set(found)) < most:
            found += self._latest(_any_of(common), most)
        return list(dict.fromkeys(found))

    def score(self, number: int) -> tuple[float, list[float]]:
        """BM25 plus its best passage's weight, since words that stand together say more; and each weight."""
        (indexed,) = self._db.execute("SELECT passages FROM words WHERE rowid = ?", [number]).fetchone()
        passages = [passage.split() for passage in indexed.split("\n")]
        held = [[word for word in passage if word in self.weights] for passage in passages]
        damping = _K1 * (1 - _B + _B * sum(map(len, passages)) / self._usual_length)
        counts = Counter(word for words in held for word in words)
        bm25 = sum(self.weights[word] * n * (_K1 + 1) / (n + damping) for word, n in counts.items())
        weights = [math.fsum(self.weights[word] for word in set(words)) for words in held]
        return bm25 + max(weights), weights

    def _count(self, word: str) -> int:
        """Past a limit, it is estimated from how soon the limit was reached."""
        count, reached = self._db.execute(
            "SELECT count(*), max(rowid) FROM (SELECT rowid FROM words WHERE words MATCH ? LIMIT ?)",
            [_quoted(word) + self._on_shelves, _MOST_COUNTED],
        ).fetchone()
        return int(count if count < _MOST_COUNTED else count * self._last / reached)

    def _best(self, query: str, most: int) -> list[int]:
        return self._numbers("bm25(words, 1, 0)", query, most)

    def _latest(self, query: str, most: int) -> list[int]:
        return self._numbers("rowid DESC", query, most)

    def _numbers(self, order: str, query: str, most: int) -> list[int]:
        rows = self._db.execute(
            f"SELECT rowid FROM words WHERE words MATCH ? ORDER BY {order} LIMIT ?",
            [f"({query}){self._on_shelves}", most],
        )
        return [number for (number,) in rows]


def _quoted(word: str) -> str:
    """A word has only letters and digits, so in quotes it is never FTS5's own syntax."""
    return f'"{word}"'


def _any_of(words: Collection[str]) -> str:
    return f"({' OR '.join(map(_quoted, words))})"
