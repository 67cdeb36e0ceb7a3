"""Finds the rows that sum up other rows. A label is a hint, and the figures are the evidence."""

import math
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from smalti.files.tables.batch import Batch
from smalti.files.tables.labels import Label, label_among, speaks_of_a_total
from smalti.files.tables.numbers import decimal_marks, is_blank

Array = NDArray[np.float64]

# Part of each sure label. Plain text is searched many times faster than a pattern.
_TELLTALES = ("total", "计", "計")
_NAMED = (Label.SURE, Label.BARE, Label.HINT)
_MOST_SECTIONS = 30
_MOST_COLUMNS = 40
_ROUNDING = 0.002
_CONVINCING_DIGITS = 4


class Totals:
    """One pass. `left_out`, `doubts` and `column_doubts` are whole at its end."""

    def __init__(self, columns: Sequence[str], number_columns: Iterable[str]) -> None:
        self.left_out = 0
        self.doubts: list[str] = []
        self.column_doubts: dict[str, str] = {}
        self._summed = list(number_columns)[:_MOST_COLUMNS]
        self._has_text = len(columns) > len(self._summed)
        self._running = np.zeros((3, len(self._summed)))
        """Of each column's data so far: the sum, how many cells are not zero, and how many rows there are."""
        self._starts = deque([self._running], _MOST_SECTIONS)
        self._least, self._most = np.full((2, len(self._summed)), [[math.inf], [-math.inf]])
        self._top: tuple[str, Array] | None = None
        self._labels_may_lack = not self._has_text

    def removed_from(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch, following in pairwise(chain(batches, [None])):
            if batch is not None and len(data := self._data_in(batch, following is None)):
                yield data
        self._check_top_row()

    def _data_in(self, batch: Batch, is_last: bool) -> Batch:
        if not self._summed:
            return batch
        numbers = np.array([batch.numbers(name) for name in self._summed]).T
        amounts = np.nan_to_num(numbers)
        is_first = not self._running[:2].any()
        needs_a_look = (is_first or is_last) and not self._is_plain(batch, numbers)
        if not (needs_a_look or self.left_out or self._may_hold_totals(batch, amounts)):
            if is_first:
                self._takes(batch.row(0), amounts[0], is_last=False)
            self._add(amounts[1:] if is_first else amounts)
            return batch
        last = int(np.flatnonzero(amounts.any(1)).max(initial=0)) if is_last else -1
        is_data = [self._takes(batch.row(i), figures, i == last) for i, figures in enumerate(amounts)]
        return batch if all(is_data) else batch.only(np.array(is_data))

    def _is_plain(self, batch: Batch, numbers: Array) -> bool:
        """Whether each row is whole and has no label. It spares a large table the look at each row."""
        texts = {cell for name, cells in batch.cells.items() if name not in self._summed for cell in cells}
        is_whole = len(batch) > 1 and numbers[0].any() and not np.isnan(numbers).any()
        return bool(is_whole) and label_among([*texts])[0] is Label.OTHER and not any(map(is_blank, texts))

    def _may_hold_totals(self, batch: Batch, amounts: Array) -> bool:
        above = self._running[0] + amounts.cumsum(0) - amounts
        texts = ("".join(cells).lower() for cells in list(batch.cells.values())[:3])
        is_sum = (abs(amounts - above) < 1e-9 * abs(above)).any()
        return bool(is_sum) or any(word in text for text in texts for word in _TELLTALES)

    def _add(self, rows: Array) -> None:
        counts = np.count_nonzero(rows, 0)
        self._running = self._running + np.array([rows.sum(0), counts, np.full_like(counts, len(rows))])
        self._least, self._most = np.minimum(self._least, rows.min(0)), np.maximum(self._most, rows.max(0))

    def _takes(self, row: dict[str, str], figures: Array, is_last: bool) -> bool:
        """Whether the row is data, which is then added to the sums."""
        read = dict(zip(self._summed, figures.tolist(), strict=True))
        texts = [
            cell
            for name, cell in row.items()
            if not (read.get(name) or is_blank(cell) or (name in read and decimal_marks(cell)))
        ]
        kind, label = label_among(texts)
        if kind is Label.MISSING and self._labels_may_lack:
            kind = Label.OTHER
        is_top, stands_alone = not self._running[:2].any() and self._top is None, len({*texts}) < 2
        is_total = bool(figures.any()) and self._follows(figures, kind, is_last)
        if is_total and not stands_alone and kind not in _NAMED:
            # With a date and a payee of its own, it may be the payment of all that went before.
            is_total = kind is not Label.OTHER and self._follows(figures, kind, is_last, in_full=True)
            if kind is Label.OTHER:
                self.doubts.append(f"The row {label!r} is the sum of the rows above it, and was counted too.")
        elif (
            not is_total
            and stands_alone
            and (kind is Label.SURE or (kind is Label.BARE and (is_top or is_last)))
        ):
            is_total = True
            if not is_top:
                self._note_mismatch(label, figures)
        elif (
            not is_total
            and figures.any()
            and speaks_of_a_total(label)
            and (stands_alone or kind is not Label.HINT)
        ):
            self.doubts.append(f"The row {label!r} was kept, since it is not the sum of the rows above it.")
        if is_top and figures.any():
            self._top = "" if is_total else label, figures
        if is_total:
            self.left_out += 1
            self._starts.append(self._running)
        else:
            self._add(figures[np.newaxis])
            self._labels_may_lack |= not texts and bool(figures.any())
        return not is_total

    def _follows(self, figures: Array, kind: Label, is_last: bool = False, *, in_full: bool = False) -> bool:
        """From all data above, or that since an earlier total. The weaker the label, the more must fit."""
        if kind is Label.EXTREME:
            return any(((figures == end) | (figures == 0)).all() for end in (self._least, self._most))
        fewest = 1 if kind is Label.SURE or (kind in _NAMED and self.left_out) else 2 + (kind is Label.OTHER)
        own = [(i, figure) for i, figure in enumerate(figures.tolist()) if figure]
        for since in (self._running, *(self._running - start for start in self._starts if start.any())):
            sums, counts, rows = since.tolist()
            fitting = [
                figure
                for i, figure in own
                if counts[i] >= fewest and _fits(figure, sums[i], counts[i], rows[i], kind)
            ]
            is_enough = len(fitting) == len(own) if in_full else 2 * len(fitting) >= len(own)
            if kind is Label.FAINT:
                is_enough &= is_last or _digits_in(fitting) > 1
            elif kind is Label.OTHER:
                is_enough &= bool(is_last and self.left_out) or _digits_in(fitting) >= _CONVINCING_DIGITS
            if fitting and (kind in _NAMED or is_enough):
                return True
        return False

    def _note_mismatch(self, label: str, figures: Array) -> None:
        sums, counts, _ = (self._running - self._starts[-1]).tolist()
        for name, figure, total, count in zip(self._summed, figures.tolist(), sums, counts, strict=True):
            if figure and count and not math.isclose(figure, total, rel_tol=_ROUNDING):
                self.column_doubts[name] = (
                    f"The row {label!r} gives {name} as {figure:.13g}, "
                    f"but the rows above it add up to {total:.13g}."
                )

    def _check_top_row(self) -> None:
        if self._top and self._top[0]:
            label, figures = self._top
            self._running, self._starts = self._running - [figures, figures != 0, 0 * figures + 1], deque()
            if self._follows(figures, Label.HINT if speaks_of_a_total(label) else Label.OTHER):
                self.doubts.append(
                    f"The first row, {label!r}, is the sum of the others, and was counted too."
                )


def _fits(figure: float, total: float, count: float, rows: float, kind: Label) -> bool:
    if kind is Label.MEAN:  # as far as it is written, over the filled cells or over all
        places = len(f"{figure:.12g}".partition(".")[2])
        rounding = 0.51 * 10**-places if places else 0
        return any(
            math.isclose(figure, total / n, rel_tol=_ROUNDING, abs_tol=rounding) for n in (count, rows)
        )
    if figure == count + 1 and kind not in (Label.SURE, Label.BARE):
        return False  # in a column that numbers the rows, the third is the sum of those above it
    return math.isclose(figure, total, rel_tol=1e-12 if kind in (Label.MISSING, Label.OTHER) else _ROUNDING)


def _digits_in(figures: list[float]) -> int:
    return sum(len(re.sub(r"\D", "", f"{n:.12g}").strip("0")) for n in figures)
