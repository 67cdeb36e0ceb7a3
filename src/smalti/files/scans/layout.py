"""Puts recognised phrases in reading order: row by row, and where prose stands in two columns, one by one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

Box = Sequence[float]
"""Left, top, right and bottom."""

_GAP = "  "
_FEWEST_LINES_OF_A_COLUMN = 4
_WIDTH_OF_PROSE = 0.35
"""Of the page's text. A label or a figure is narrower."""


@dataclass(frozen=True)
class Phrase:
    text: str
    box: Box
    """As shares of the page's width and height, as the page is saved."""
    confidence: float


@dataclass(frozen=True)
class Placed:
    phrase: Phrase
    left: float
    right: float
    middle: float
    height: float
    """All in pixels, on the page as it would be if it stood straight."""


@dataclass(frozen=True)
class Scan:
    rows: Sequence[Sequence[Phrase]]

    @property
    def text(self) -> str:
        return "\n".join(_GAP.join(phrase.text for phrase in row) for row in self.rows)

    def phrases_between(self, start: int, end: int) -> list[Phrase]:
        """Those with a part in this span of the text."""
        found, place = [], 0
        for row in self.rows:
            for phrase in row:
                found += [phrase] if place < end and start < place + len(phrase.text) else []
                place += len(phrase.text) + len(_GAP)
            place += len("\n") - len(_GAP)
        return found


def box_around(phrases: Sequence[Phrase]) -> list[float]:
    lefts, tops, rights, bottoms = zip(*(phrase.box for phrase in phrases), strict=True)
    return [min(lefts), min(tops), max(rights), max(bottoms)]


def in_reading_order(placed: Sequence[Placed]) -> Scan:
    if not placed:
        return Scan([])
    left, right = min(p.left for p in placed), max(p.right for p in placed)
    centre, rows = (left + right) / 2, []
    for crosses, run in groupby(_rows(placed), key=lambda row: any(p.left < centre < p.right for p in row)):
        own = list(run)
        sides = [
            [p for row in own for p in row if (p.left >= centre) == is_right] for is_right in (False, True)
        ]
        in_columns = not crosses and all(_is_prose(side, right - left) for side in sides)
        rows += [row for side in sides for row in _rows(side)] if in_columns else own
    return Scan([[p.phrase for p in row] for row in rows])


def _is_prose(side: Sequence[Placed], width: float) -> bool:
    full = sum(p.right - p.left >= _WIDTH_OF_PROSE * width for p in side)
    return full >= max(_FEWEST_LINES_OF_A_COLUMN, 0.6 * len(side))


def _rows(placed: Sequence[Placed]) -> Iterator[list[Placed]]:
    row: list[Placed] = []
    for one in sorted(placed, key=lambda p: p.middle):
        if row and not _belongs_in(one, row):
            yield sorted(row, key=lambda p: p.left)
            row = []
        row.append(one)
    if row:
        yield sorted(row, key=lambda p: p.left)


def _belongs_in(one: Placed, row: Sequence[Placed]) -> bool:
    """Paper curls, so it is held against its nearest neighbour."""
    nearest = min(row, key=lambda other: max(other.left - one.right, one.left - other.right))
    overlap = min(one.right, nearest.right) - max(one.left, nearest.left)
    is_below = overlap > 0.5 * min(one.right - one.left, nearest.right - nearest.left)
    return not is_below and abs(one.middle - nearest.middle) < 0.55 * min(one.height, nearest.height)
