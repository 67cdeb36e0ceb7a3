"""Settles a date such as 03/04/2025 by the dates in the other files."""

from collections.abc import Iterable

from smalti.specialists.extraction.fields import Cell, Extract
from smalti.specialists.extraction.values import puts_the_day_first


class DateOrder:
    def __init__(self, extracts: Iterable[Extract]) -> None:
        self._day_first = self._month_first = 0
        for cell in (cell for extract in extracts for cell in extract.all_cells):
            order = puts_the_day_first(cell.written) if cell.value != cell.written else None
            self._day_first += order is True
            self._month_first += order is False

    def applied_to(self, extract: Extract) -> Extract:
        cells, *rows = (
            {name: self._settled(c) for name, c in row.items()} for row in (extract.cells, *extract.rows)
        )
        return extract.model_copy(update={"cells": cells, "rows": rows})

    def _settled(self, cell: Cell) -> Cell:
        """Only where all the files that show an order agree. Otherwise, the commoner with a doubt."""
        if not cell.if_month_first:
            return cell
        value, other = (cell.value, cell.if_month_first)[:: -1 if self._month_first > self._day_first else 1]
        is_settled = bool(self._day_first) != bool(self._month_first)
        doubt = cell.doubt or ("" if is_settled else f"{cell.written} may also mean {other}.")
        return cell.model_copy(update={"value": value, "if_month_first": None, "doubt": doubt})
