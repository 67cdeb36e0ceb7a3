"""Which grounds each figure and name of an answer rests on."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property

from smalti.checks.grounds import Ground
from smalti.checks.numerals import Figure, figures_in, numbers_known_from
from smalti.search.words import content_words, sought_words, words_of
from smalti.text.language import FUNCTION_WORDS, HAN, fold

_CAPITALISED = re.compile(r"(?<![A-Za-z'’])[A-Z][A-Za-z]+")
_CLAUSE = re.compile(r"[;；。，\n]|[,.] | and ")
_NO_NAMES = FUNCTION_WORDS | {"yes", "no", "according", "based"}


class Support:
    def __init__(self, answer: str, request: str, grounds: Sequence[Ground]) -> None:
        self._answer, self._request, self._grounds = answer, request, grounds
        self._numbers = {id(ground): numbers_known_from(ground.text) for ground in grounds}
        self._words = {id(ground): {*sought_words(ground.text)} for ground in grounds if ground.is_prose}

    @cached_property
    def figures(self) -> list[tuple[Figure, Ground | None]]:
        """Each with what supports it. One of the request needs nothing, unless a file says otherwise."""
        given = numbers_known_from(self._request)
        new = (f for f in figures_in(self._answer) if f.value not in given or self._is_gainsaid(f, given))
        return [(figure, self._on_its_subject(figure.written, self._holding(figure))) for figure in new]

    @cached_property
    def names(self) -> list[tuple[str, Ground | None]]:
        """Likewise the capitalised words, and the runs of Chinese."""
        own = {*content_words(self._answer)}.difference(fold(self._request))
        runs = re.findall(f"[{HAN}]{{2,}}", "".join(c if c in own else " " for c in self._answer))
        return [
            (name, self._on_its_subject(name, [g for g in self._grounds if fold(name) in fold(g.text)]))
            for name in [*names_not_in(self._request, self._answer), *runs]
        ]

    @cached_property
    def drawn_on(self) -> list[Ground]:
        """The grounds that give the answer a figure or a name, or are the answer."""
        if not self._grounds:
            return []
        found = [ground for _, ground in (*self.figures, *self.names) if ground]
        sums = (g for g in found if any(item.kind == "calculation" for item in g.evidence[:1]))
        operands = [figure for ground in sums for figure in figures_in(ground.text)]
        found += [ground for figure in operands for ground in self._holding(figure)[:1]]
        return [g for g in self._grounds if g.text == self._answer or any(g is other for other in found)]

    def _holding(self, figure: Figure) -> list[Ground]:
        return [ground for ground in self._grounds if figure.is_among(self._numbers[id(ground)])]

    def _is_gainsaid(self, figure: Figure, given: set[Decimal]) -> bool:
        """Its clause rests on it alone, and the sentence on that subject has other figures."""
        clauses = [c for c in self._clauses_with(figure.written) if given >= {f.value for f in figures_in(c)}]
        nearest = (ground for clause in clauses for ground in self._nearest(clause, figure.written))
        return not self._holding(figure) and any(figures_in(ground.text) for ground in nearest)

    def _on_its_subject(self, value: str, holding: list[Ground]) -> Ground | None:
        """The latest. A file's sentence counts only if no other is nearer the subject, in each clause."""
        found = []
        for clause in self._clauses_with(value):
            nearest = {*map(id, self._nearest(clause, value))}
            found.append(next((g for g in reversed(holding) if not g.is_prose or id(g) in nearest), None))
        return found[0] if all(found) else None

    def _clauses_with(self, value: str) -> list[str]:
        whole = re.compile(
            rf"(?<![\d.,]){re.escape(value)}(?![.,]?\d)" if value[0].isdigit() else re.escape(value)
        )
        clauses = [part for part in clauses_of(self._answer) if whole.search(part)] or [self._answer]
        return clauses if value[0].isdigit() else clauses[:1]  # a name may well be the subject of the next

    def _nearest(self, clause: str, value: str) -> list[Ground]:
        subject = {*_without_figures(clause.replace(value, " "))} or {*_without_figures(self._request)}
        shared = {place: len(subject & words) for place, words in self._words.items()}
        most = max(shared.values(), default=0)
        return [ground for ground in self._grounds if most and shared.get(id(ground)) == most]


def clauses_of(text: str) -> list[str]:
    return _CLAUSE.split(text)


def names_not_in(known: str, text: str) -> list[str]:
    """The capitalised words of the text that the known one lacks. A month may stand there as its number."""
    folded, stems, numbers = fold(known), {*words_of(known)}, numbers_known_from(known)
    words = (word for word in _CAPITALISED.findall(text) if fold(word) not in _NO_NAMES)
    return [
        word
        for word in words
        if not (
            fold(word) in folded or stems.issuperset(words_of(word)) or numbers & numbers_known_from(word)
        )
    ]


def _without_figures(text: str) -> list[str]:
    return [word for word in content_words(text) if not word.isdigit()]
