"""Which grounds each figure and name of an answer rests on."""

import re
from collections.abc import Sequence

from smalti.checks.grounds import Ground
from smalti.checks.numerals import Figure, figures_in, numbers_known_from
from smalti.language import FUNCTION_WORDS, HAN, fold
from smalti.search.words import content_words, sought_words, words_of

_CAPITALISED = re.compile(r"(?<![A-Za-z'’])[A-Z][A-Za-z]+")
_CLAUSE = re.compile(r"[;；。，\n]|[,.] | and ")
_NO_NAMES = FUNCTION_WORDS | {"yes", "no", "according", "based"}


class Support:
    def __init__(self, answer: str, request: str, grounds: Sequence[Ground]) -> None:
        self._answer, self._request, self._grounds = answer, request, grounds
        self._numbers = [numbers_known_from(ground.text) for ground in grounds]
        self._words = [{*sought_words(ground.text)} for ground in grounds]

    @property
    def new_figures(self) -> list[Figure]:
        """Those that the request does not give."""
        given = numbers_known_from(self._request)
        return [figure for figure in figures_in(self._answer) if figure.value not in given]

    def holding(self, figure: Figure) -> list[Ground]:
        return [
            g for g, numbers in zip(self._grounds, self._numbers, strict=True) if figure.is_among(numbers)
        ]

    def for_figure(self, figure: Figure) -> Ground | None:
        """The latest that holds it. A file's sentence counts only if none is nearer the figure's subject."""
        clause = next((part for part in _CLAUSE.split(self._answer) if figure.written in part), self._answer)
        subject = {*_without_figures(clause)} or {*_without_figures(self._request)}
        shared = {id(g): len(subject & words) for g, words in zip(self._grounds, self._words, strict=True)}
        nearest = max((shared[id(ground)] for ground in self._grounds if ground.is_prose), default=0)
        fitting = [g for g in self.holding(figure) if not g.is_prose or 0 < nearest == shared[id(g)]]
        return fitting[-1] if fitting else None

    @property
    def new_names(self) -> list[str]:
        """Capitalised words, and runs of Chinese, that the request does not give."""
        asked = fold(self._request)
        words = names_not_in(self._request, self._answer)
        own = {*content_words(self._answer)}.difference(asked)
        runs = re.findall(f"[{HAN}]{{2,}}", "".join(c if c in own else " " for c in self._answer))
        return [*words, *runs]

    def for_name(self, name: str) -> Ground | None:
        return next((ground for ground in reversed(self._grounds) if fold(name) in fold(ground.text)), None)

    @property
    def used(self) -> list[Ground]:
        found = [*map(self.for_figure, self.new_figures), *map(self.for_name, self.new_names)]
        for ground in [ground for ground in found if ground and not ground.is_prose]:
            operands = (
                figures_in(ground.text)
                if ground.evidence[:1] and ground.evidence[0].kind == "calculation"
                else ()
            )
            found += [source for figure in operands for source in self.holding(figure)[:1]]
        return [
            ground for ground in self._grounds if ground.is_essential or any(ground is used for used in found)
        ]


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
