"""Finds the passages of a text in which search terms stand closest together."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from smalti.text.language import fold, is_unspaced, stem

_SNIPPET_CHARS = 240
_PLACES_PER_TERM = 200


@dataclass(frozen=True)
class Passage:
    text: str
    line_number: int


class Matches:
    def __init__(self, text: str, terms: Sequence[str]) -> None:
        self._text, self._folded = text, fold(text)
        self._places = {term: _places(term, self._folded) for term in terms}
        self.counts = {term: len(found) for term, found in self._places.items()}

    def passages(self) -> Iterator[Passage]:
        """The best first. Where no term is found, there is only the text's start."""
        places = self._places
        while True:
            best = _densest_place(places, self.counts)
            index = self._folded.count("\n", 0, best)
            column = best - self._folded.rfind("\n", 0, best) - 1
            yield Passage(_snippet(self._text.split("\n", index + 10), index, column), index + 1)
            places = {t: [p for p in found if abs(p - best) > _SNIPPET_CHARS] for t, found in places.items()}
            if not any(places.values()):
                return


def _places(term: str, folded: str) -> list[int]:
    """Where the term stands in the text: Chinese anywhere, a word in any of its forms."""
    root = "".join(
        a for a, _ in takewhile(lambda pair: pair[0] == pair[1], zip(term, stem(term), strict=False))
    )
    places: list[int] = []
    for found in re.finditer(
        re.escape(term) if is_unspaced(term) else rf"{re.escape(root)}[a-z0-9]*", folded
    ):
        word, before = found[0], folded[max(found.start() - 1, 0) : found.start()]
        inside_a_word = before.isascii() and before.isalnum()
        same = stem(word) == stem(term) or (len(term) > 3 and term.isalpha() and word.startswith(term))
        if is_unspaced(term) or (same and not inside_a_word):
            places.append(found.start())
            if len(places) == _PLACES_PER_TERM:
                break
    return places


def _densest_place(places: dict[str, list[int]], counts: dict[str, int]) -> int:
    """The first place from which the most terms follow closely, a rare term counting for more."""
    hits = sorted((place, term) for term, found in places.items() for place in found)

    def weight(index: int) -> float:
        near = {
            term for place, term in hits[index : index + 40] if place - hits[index][0] < _SNIPPET_CHARS / 3
        }
        return sum(1 + 1 / counts[term] for term in near)

    return hits[max(range(len(hits)), key=weight)][0] if hits else 0


def _snippet(lines: list[str], index: int, column: int) -> str:
    """The matching line, and as many lines around it as fit: a label and its value often stand apart."""
    line = lines[index]
    if len(line) > _SNIPPET_CHARS:
        start = min(max(column - _SNIPPET_CHARS // 3, 0), len(line) - _SNIPPET_CHARS)
        return line[start : start + _SNIPPET_CHARS].strip()
    first, end = index, index + 1
    while end < len(lines) and len("\n".join(lines[first : end + 1])) <= _SNIPPET_CHARS:
        end += 1
    while first > max(index - 3, 0) and len("\n".join(lines[first - 1 : end])) <= _SNIPPET_CHARS:
        first -= 1
    return "\n".join(lines[first:end]).strip()
