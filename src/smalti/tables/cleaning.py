"""From the loader's cells to typed columns. Types are settled over the whole column."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from decimal import Decimal

from smalti.files.tables import Table
from smalti.files.tables.dates import DateStyle
from smalti.files.tables.numbers import NumberStyle, is_blank

_MOST_EXACT_PLACES = 6
_LARGEST_EXACT = 1e15
"""The loader reads through floats, which hold this many digits."""
_SHARE_READ = 0.8


class Cleaner(ABC):
    """Rewrites one column's cells as DuckDB reads them, and keeps count of those that it cannot."""

    what: str
    unit = ""

    def __init__(self) -> None:
        self.filled = self.unread = 0
        self.first_unread = ""

    def clean(self, cells: Sequence[str]) -> list[str]:
        cleaned = self._rewrite(cells)
        missed = [cell for cell, new in zip(cells, cleaned, strict=True) if not new] if "" in cleaned else []
        unread = [cell for cell in missed if not is_blank(cell)]
        self.filled += len(cells) - len(missed) + len(unread)
        self.unread += len(unread)
        self.first_unread = self.first_unread or next(iter(unread), "")
        return cleaned

    @property
    def reads_most(self) -> bool:
        return self.unread <= self.filled * (1 - _SHARE_READ)

    @property
    @abstractmethod
    def sql_type(self) -> str: ...

    @abstractmethod
    def _rewrite(self, cells: Sequence[str]) -> list[str]:
        """Empty where a cell cannot be read."""


class _Numbers(Cleaner):
    what = "number"

    def __init__(self, style: NumberStyle) -> None:
        super().__init__()
        self._style, self.unit = style, style.unit
        self._places, self._largest = 0, 0.0

    @property
    def sql_type(self) -> str:
        """Money is a decimal, so that its sums are exact."""
        if self._places > _MOST_EXACT_PLACES or self._largest >= _LARGEST_EXACT * 100:
            return "DOUBLE"
        return f"DECIMAL(24, {self._places})" if self._places else "BIGINT"

    def _rewrite(self, cells: Sequence[str]) -> list[str]:
        numbers = self._style.read_all(cells)
        written = {
            number: repr(number).removesuffix(".0") for number in set(numbers) if not math.isnan(number)
        }
        self._largest = max([self._largest, *map(abs, written)])
        if self._places <= _MOST_EXACT_PLACES:
            self._places = max(
                [self._places, *(-int(Decimal(w).as_tuple().exponent) for w in written.values())]
            )
        return [written.get(number, "") for number in numbers]


class _Dates(Cleaner):
    what = "date"

    def __init__(self, style: DateStyle) -> None:
        super().__init__()
        self._style, self._has_times = style, False

    @property
    def sql_type(self) -> str:
        return "TIMESTAMP" if self._has_times else "DATE"

    def _rewrite(self, cells: Sequence[str]) -> list[str]:
        read = {cell: self._style.read(cell) or "" for cell in set(cells)}
        self._has_times |= any("T" in date and not date.endswith("T00:00:00") for date in read.values())
        whole = {cell: f"{date}-01" if len(date) == len("2024-03") else date for cell, date in read.items()}
        return [whole[cell] for cell in cells]


def cleaner_for(table: Table, column: str) -> Cleaner | None:
    """None for text, and for dates that could be read in two ways."""
    if column in table.number_styles:
        return _Numbers(table.number_styles[column])
    style = table.date_styles.get(column)
    return _Dates(style) if style and not style.ambiguity else None
