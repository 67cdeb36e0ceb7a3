"""Every way in which a column spells its cells, in little memory however long it is."""

import re
from collections import Counter
from collections.abc import Sequence

_MOST_SHAPES = 2000
_LEADING_ZERO = re.compile(r"0(?<![\d.,]0)")
_PAST_TWELVE = re.compile(r"(?:1[3-9]|[23]\d)(?=[-/])")
_DIGITS_ALIKE = str.maketrans("023456789", "1" * 9)


class Survey:
    """Cells that differ only in digits that tell nothing of their type are counted under one of them."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    @property
    def cells(self) -> Counter[str]:
        return Counter({self._examples[shape]: count for shape, count in self._counts.items()})

    def add(self, cells: Sequence[str]) -> None:
        if len(self._counts) < _MOST_SHAPES:  # only free text has more
            marked = _PAST_TWELVE.sub("\1\1", _LEADING_ZERO.sub("\2", "\0".join(cells)))
            shapes = marked.translate(_DIGITS_ALIKE).split("\0")
            self._counts.update(shapes)
            self._examples.update(zip(shapes, cells, strict=False))
