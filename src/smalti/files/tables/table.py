"""A table's shape, judged from its first rows, the types of its columns, and its data in batches."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from smalti.errors import InvalidArgument, UnsupportedFormat
from smalti.files.limits import MIB
from smalti.files.state import kept_while_unchanged
from smalti.files.tables.column_types import ColumnTypes
from smalti.files.tables.dates import DateStyle
from smalti.files.tables.header import (
    distinct_names,
    find_header,
    header_rows,
    is_data,
    is_units_row,
    joined_names,
    usual_width,
)
from smalti.files.tables.numbers import NumberStyle
from smalti.files.tables.records import TABLE_SUFFIXES, Records, Row, open_records, trimmed
from smalti.files.tables.survey import Survey
from smalti.text.language import fold

if TYPE_CHECKING:
    from smalti.files.tables.batch import Batch

Columns = dict[str, Sequence[str]]

_SAMPLE_ROWS = 1000
_ALWAYS_SURVEYED_BYTES = 5 * MIB
_MOST_DOUBTS = 3
_PERIODS = {"year": 4, "年": 4, "年份": 4, "month": 7, "月": 7, "月份": 7}
_RULE = re.compile(r"[-=_*+ ]{3,}|```\w*")


class Table:
    """`sample` holds each column's first cells."""

    def __init__(self, path: Path, sheet: str | None = None, records: Records | None = None) -> None:
        """`records` stand in for the file's own, for a table inside a document."""
        self.assumed: list[str] = []
        """About the shape."""
        self.doubts: set[str] = set()
        """The warnings, of those given so far, that could change any figure."""
        self._path, self._records = path, records or open_records(path, sheet)
        self.sheet, self.sheets = self._records.sheet, self._records.sheets
        with closing(self._records.blocks()) as blocks:
            rows = chain.from_iterable(map(self._records.rows_of, blocks))
            self._find_shape(list(islice(rows, _SAMPLE_ROWS)), path)
        if len(self.columns) < 2 and path.suffix.lower() not in TABLE_SUFFIXES:
            raise UnsupportedFormat(f"{path.name} is not a table: its lines have no separator in common.")

    @cached_property
    def sample_types(self) -> ColumnTypes:
        """Quick, and good enough to describe the table."""
        return ColumnTypes({name: Counter(c) for name, c in self.sample.items()}, self._records.delimiter)

    @cached_property
    def types(self) -> ColumnTypes:
        """From whole columns. A large file is read for this only where its first rows leave a type open."""
        is_small = self._path.stat().st_size <= _ALWAYS_SURVEYED_BYTES
        surveys = {name: Survey() for name in (self.columns if is_small else self.sample_types.unsettled)}
        if self._sample_is_all or not surveys:
            return self.sample_types
        for columns in self._columns_in_parts(Counter()):
            for name, survey in surveys.items():
                survey.add(columns[name])
        cells = {name: Counter(cells) for name, cells in self.sample.items()}
        for name, survey in surveys.items():
            cells[name] = Counter(dict.fromkeys(cells[name], 1)) | survey.cells
        return ColumnTypes(cells, self._records.delimiter)

    @property
    def number_styles(self) -> dict[str, NumberStyle]:
        return self.types.numbers

    @property
    def date_styles(self) -> dict[str, DateStyle]:
        return self.types.dates

    @property
    def warnings(self) -> list[str]:
        return [*self.assumed, *self.types.warnings]

    def column(self, name: str) -> str:
        """The name as the header spells it."""
        matches = [name] if name in self.columns else [c for c in self.columns if _bare(c) == _bare(name)]
        if len(matches) != 1:
            raise InvalidArgument(
                f"The table has no column {name!r}. Its columns are: {', '.join(self.columns)}."
            )
        return matches[0]

    def period(self, name: str) -> tuple[str, int] | None:
        """For `month` or `year`, unless a column has that name: the dates, and how much of their ISO form."""
        length = _PERIODS.get(_bare(name))
        is_column = _bare(name) in map(_bare, self.columns)
        return (
            (next(iter(self.date_styles)), length) if length and self.date_styles and not is_column else None
        )

    def batches(self, warnings: list[str]) -> Iterator["Batch"]:
        """One pass over the data. What it leaves out is named in `warnings` at its end."""
        from smalti.files.tables.batch import Batch  # numpy is slow to load
        from smalti.files.tables.totals import Totals

        odd, totals = Counter[str](), Totals(self.columns, self.number_styles)
        yield from totals.removed_from(
            Batch(part, self.number_styles) for part in self._columns_in_parts(odd)
        )
        if totals.left_out:
            warnings.append(f"Left out {totals.left_out} row(s) of totals.")
        doubts = totals.doubts[:_MOST_DOUBTS]
        if odd["overlong"]:
            doubts.append(
                f"{odd['overlong']} row(s) have more cells than the header, "
                "and the extra cells were left out. A cell may hold an unquoted separator."
            )
        warnings += [*doubts, *totals.column_doubts.values()]
        self.doubts.update(doubts)
        self.types.doubts |= totals.column_doubts

    def _columns_in_parts(self, odd: Counter[str]) -> Iterator[Columns]:
        above = self._first_data_row
        with closing(self._records.blocks()) as blocks:
            for block in blocks:
                columns = None if above else self._records.columns_of(block, self._width)
                # Nearly every row is plain data, and its first cell is enough to tell.
                if columns and not self._odd_first_cell.search("\0".join(["", *columns[self.places[0]], ""])):
                    yield self._named(columns)
                    continue
                rows = self._records.rows_of(block)
                if data := list(self._data_rows(rows[above:], odd)):
                    yield self._named(list(zip(*data, strict=True)))
                above = max(above - len(rows), 0)

    def _find_shape(self, records: list[Row], path: Path) -> None:
        rows = [trimmed(record) for record in records]
        if not any(rows):
            raise InvalidArgument(f"{path.name} is empty: it has no header row.")
        levels = header_rows(rows, find_header(rows))
        self._header, self._first_data_row = [rows[i] for i in levels], levels.stop
        below = [i for i in range(levels.stop, len(rows)) if rows[i]]
        if below and is_data(self._header[-1], rows[below[0]]):
            self.assumed.append("The first row holds numbers, so it was read as data, not as a header.")
            self._header, self._first_data_row = [], levels.start
        elif len(below) > 1 and is_units_row(rows[below[0]], rows[below[1]]):
            self.assumed.append(f"Left out a row of units: {', '.join(filter(None, rows[below[0]]))}.")
            self._first_data_row = below[1]
        body, names = rows[self._first_data_row :], joined_names(self._header)
        with_unnamed = min(len(records[levels.start]), max(map(len, body), default=0))
        self._width = max(len(names), usual_width(body), with_unnamed)
        names += [""] * (self._width - len(names))
        self.places = [i for i, name in enumerate(names) if name or any(any(row[i : i + 1]) for row in body)]
        """Of the columns in a row of the file."""
        self.header_row = levels[-1] if self._header else None
        self.columns = distinct_names(names[i] or f"column_{i + 1}" for i in self.places)
        self.sample = self._named(
            list(zip(*self._data_rows(body, Counter()), strict=True)) or [()] * self._width
        )
        self._sample_is_all = len(rows) < _SAMPLE_ROWS

    def _named(self, cells: Sequence[Sequence[str]]) -> Columns:
        return {name: _stripped(cells[i]) for name, i in zip(self.columns, self.places, strict=True)}

    @cached_property
    def _odd_first_cell(self) -> re.Pattern[str]:
        first = self.places[0]
        odd = [*(re.escape("".join(row[first : first + 1])) for row in self._header), _RULE.pattern]
        return re.compile(rf"\0\s*(?:{'|'.join(odd)}|)\s*\0", re.IGNORECASE)

    def _data_rows(self, records: list[Row], odd: Counter[str]) -> Iterator[Row]:
        width, first, needs_a_look = self._width, self.places[0], self._odd_first_cell.match
        for record in records:
            if len(record) == width and not needs_a_look(f"\0{record[first]}\0"):
                yield record
                continue
            row = trimmed(record)
            if not row or row in self._header or (len(row) == 1 < width and row[0].startswith("#")):
                continue
            if not all(_RULE.fullmatch(cell) for cell in row if cell):
                odd["overlong"] += len(row) > width
                yield row[:width] + [""] * (width - len(row))


@kept_while_unchanged
def open_table(path: Path, sheet: str | None) -> Table:
    """Checking a call and running it both need the table's shape."""
    return Table(path, sheet)


def _stripped(cells: Sequence[str]) -> Sequence[str]:
    """Most columns have no space at all, and one look at them all is much quicker."""
    text = "".join(cells)
    return cells if text.isascii() and " " not in text and text.isprintable() else list(map(str.strip, cells))


def _bare(name: str) -> str:
    return re.sub(r"[\s_\"'`]", "", fold(name))
