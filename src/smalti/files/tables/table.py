"""A table's shape, judged from its first rows, and its data in batches."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from smalti.errors import InvalidArgument, UnsupportedFormat
from smalti.files.state import kept_while_unchanged
from smalti.files.tables.dates import DateStyle
from smalti.files.tables.header import distinct_names, find_header, is_data, is_units_row, usual_width
from smalti.files.tables.numbers import DecimalMark, NumberStyle, decimal_marks, evident_mark
from smalti.files.tables.records import TABLE_SUFFIXES, Records, Row, open_records, trimmed
from smalti.language import fold

Batch = dict[str, list[str]]
"""Some rows, as the cells of each column."""

_SAMPLE_ROWS = 1000
_TOTAL_LABEL = re.compile(r"((grand |sub)?totals?|sum|[合总總小][计計]|总和)[:：]?", re.IGNORECASE)
_PERIODS = {"year": 4, "年": 4, "年份": 4, "month": 7, "月": 7, "月份": 7}
_RULE = re.compile(r"[-=_*+ ]{3,}|```\w*")


class Table:
    """`warnings` names what was assumed about the shape. `sample` holds each column's first cells."""

    def __init__(self, path: Path, sheet: str | None = None, records: Records | None = None) -> None:
        """`records` stand in for the file's own, for a table inside a document."""
        self.warnings: list[str] = []
        self.column_doubts: dict[str, str] = {}
        """Why a column's values may have been misread."""
        self.doubts: set[str] = set()
        """The warnings, of those given so far, that could change any figure."""
        self._records = records or open_records(path, sheet)
        self.sheet, self.sheets = self._records.sheet, self._records.sheets
        with closing(self._records.blocks()) as blocks:
            rows = chain.from_iterable(map(self._records.rows_of, blocks))
            self._find_shape([trimmed(row) for row in islice(rows, _SAMPLE_ROWS)], path)
        if len(self.columns) < 2 and path.suffix.lower() not in TABLE_SUFFIXES:
            raise UnsupportedFormat(f"{path.name} is not a table: its lines have no separator in common.")
        self.number_styles = self._find_number_styles()
        others = {name: cells for name, cells in self.sample.items() if name not in self.number_styles}
        self.date_styles = {
            name: style for name, cells in others.items() if (style := DateStyle.of_column(name, cells))
        }
        if any(style.ambiguity for style in self.date_styles.values()):  # another column may settle the order
            pooled = DateStyle.of_column(
                "", [cell for name in self.date_styles for cell in self.sample[name]]
            )
            if pooled and not pooled.ambiguity:
                self.date_styles |= {name: pooled for name, s in self.date_styles.items() if s.ambiguity}
        self.column_doubts |= {name: s.ambiguity for name, s in self.date_styles.items() if s.ambiguity}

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

    def batches(self, warnings: list[str]) -> Iterator[Batch]:
        """One pass over the data. What it leaves out is named in `warnings` at its end."""
        above, odd = self._first_data_row, Counter[str]()
        with closing(self._records.blocks()) as blocks:
            for block in blocks:
                columns = None if above else self._records.columns_of(block, self._width)
                # Nearly every row is plain data, and its first cell is enough to tell.
                if columns and not self._odd_first_cell.search("\0".join(["", *columns[self._kept[0]], ""])):
                    yield self._as_batch(columns)
                    continue
                rows = self._records.rows_of(block)
                if data := list(self._data_rows(rows[above:], odd)):
                    yield self._as_batch(list(zip(*data, strict=True)))
                above = max(above - len(rows), 0)
        if odd["totals"]:
            warnings.append(f"Left out {odd['totals']} row(s) of totals.")
        if odd["overlong"]:
            warnings.append(
                f"{odd['overlong']} row(s) have more cells than the header, "
                "and the extra cells were left out. A cell may hold an unquoted separator."
            )
            self.doubts.add(warnings[-1])

    def _find_shape(self, rows: list[Row], path: Path) -> None:
        if not any(rows):
            raise InvalidArgument(f"{path.name} is empty: it has no header row.")
        header_at = find_header(rows)
        self._header, self._first_data_row = rows[header_at], header_at + 1
        below = [i for i in range(header_at + 1, len(rows)) if rows[i]]
        if below and is_data(self._header, rows[below[0]]):
            self.warnings.append("The first row holds numbers, so it was read as data, not as a header.")
            self._header, self._first_data_row = [], header_at
        elif len(below) > 1 and is_units_row(rows[below[0]], rows[below[1]]):
            self.warnings.append(f"Left out a row of units: {', '.join(filter(None, rows[below[0]]))}.")
            self._first_data_row = below[1]
        body = rows[self._first_data_row :]
        self._width = max(len(self._header), usual_width(body))
        names = self._header + [""] * (self._width - len(self._header))
        self._kept = [i for i, name in enumerate(names) if name or any(any(row[i : i + 1]) for row in body)]
        self.columns = distinct_names(names[i] or f"column_{i + 1}" for i in self._kept)
        self.sample = self._as_batch(
            list(zip(*self._data_rows(body, Counter()), strict=True)) or [()] * self._width
        )

    def _as_batch(self, cells: Sequence[Sequence[str]]) -> Batch:
        return {
            name: list(map(str.strip, cells[i])) for name, i in zip(self.columns, self._kept, strict=True)
        }

    @cached_property
    def _odd_first_cell(self) -> re.Pattern[str]:
        header = "".join(self._header[self._kept[0] : self._kept[0] + 1])
        odd = [re.escape(header), _TOTAL_LABEL.pattern, _RULE.pattern]
        return re.compile(rf"\0\s*(?:{'|'.join(odd)}|)\s*\0", re.IGNORECASE)

    def _data_rows(self, records: list[Row], odd: Counter[str]) -> Iterator[Row]:
        width, first, needs_a_look = self._width, self._kept[0], self._odd_first_cell.match
        for record in records:
            if len(record) == width and not needs_a_look(f"\0{record[first]}\0"):
                yield record
                continue
            row = trimmed(record)
            if not row or row == self._header or (len(row) == 1 < width and row[0].startswith("#")):
                continue
            label = next(filter(None, row))
            if _TOTAL_LABEL.fullmatch(label) and all(decimal_marks(c) for c in row if c not in ("", label)):
                odd["totals"] += 1
            elif not all(_RULE.fullmatch(cell) for cell in row if cell):
                odd["overlong"] += len(row) > width
                yield row[:width] + [""] * (width - len(row))

    def _find_number_styles(self) -> dict[str, NumberStyle]:
        delimiter = self._records.delimiter
        marks = {column: evident_mark(cells) for column, cells in self.sample.items()}
        table_marks: set[DecimalMark] = set(filter(None, marks.values())) if delimiter else {"."}
        styles = {}
        for column, cells in self.sample.items():
            mark = marks[column] or (next(iter(table_marks)) if len(table_marks) == 1 else None)
            if style := NumberStyle.of_column(cells, mark or "."):
                styles[column] = style
                doubtful = next((cell for cell in cells if re.search(r"\d[.,]\d{3}\b", cell)), None)
                point_among_integers = doubtful and "." in doubtful and any(map(str.isdecimal, cells))
                if doubtful and not mark and (delimiter != "," or point_among_integers):
                    self.warnings.append(
                        f"In {column}, {doubtful} is ambiguous: its mark may be a decimal or a thousands "
                        f"separator. It was read as {style.read(doubtful)}."
                    )
                    self.column_doubts[column] = self.warnings[-1]
        return styles


@kept_while_unchanged
def open_table(path: Path, sheet: str | None) -> Table:
    """Checking a call and running it both need the table's shape."""
    return Table(path, sheet)


def _bare(name: str) -> str:
    return re.sub(r"[\s_\"'`]", "", fold(name))
