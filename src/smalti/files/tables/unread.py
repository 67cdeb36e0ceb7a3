"""Counts the cells that a figure had to leave out, so that none is skipped in silence."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from smalti.files.tables.batch import Batch
from smalti.files.tables.numbers import is_blank, is_error
from smalti.files.tables.table import Table


class Unread:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def look_at(self, batch: Batch, column: str) -> None:
        cells, dates = batch.cells[column], self._table.date_styles.get(column)
        if column in self._table.number_styles:
            self._note(column, (cells[i] for i in np.flatnonzero(np.isnan(batch.numbers(column))).tolist()))
        elif dates and not dates.ambiguity:
            if missed := {cell for cell in set(cells) if not dates.read(cell)}:
                self._note(column, filter(missed.__contains__, cells))
        else:
            self._note(column, filter(is_error, cells))

    def warnings(self) -> list[str]:
        return [
            f"Left out {count} cell(s) of {name} that are not "
            f"{'dates' if name in self._table.date_styles else 'numbers'}, such as {self._first[name]!r}."
            for name, count in self._counts.items()
        ]

    def _note(self, column: str, cells: Iterable[str]) -> None:
        for cell in (cell for cell in cells if cell and not is_blank(cell)):
            self._counts[column] += 1
            self._first.setdefault(column, cell[:30])
