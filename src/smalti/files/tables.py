"""Tables as people save them: any separator, a title above the header, blank rows, a total at the foot."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from pathlib import Path

from smalti.errors import InvalidArgument
from smalti.files.cell_numbers import NumberStyle, decimal_marks, evident_mark, is_blank
from smalti.files.text import MAX_FILE_BYTES, open_text

Row = list[str]

TABLE_SUFFIXES = (".csv", ".tsv")
_SAMPLE_ROWS = 1000
_TOTAL_LABEL = re.compile(r"((grand |sub)?totals?|sum|[合总總小][计計]|总和)[:：]?", re.IGNORECASE)
_UNIT = re.compile(r"\D{1,8}[23]?")
_BRACKETED = re.compile(r"[(\[（]\D+[)\]）]")
_RULE = re.compile(r"[-=_*+ ]{3,}|```\w*")


class Table:
    """One pass over a table's rows. Its shape and its number columns are judged from the first thousand.

    `warnings` names all that was left out or assumed, and is complete once `rows` has been read.
    """

    def __init__(self, path: Path) -> None:
        self.warnings: list[str] = []
        delimiter, records = _read_records(path)
        sample = list(islice(records, _SAMPLE_ROWS))
        if not any(sample):
            raise InvalidArgument(f"{path.name} is empty: it has no header row.")
        header_at = _find_header(sample)
        header, body = sample[header_at], [row for row in sample[header_at + 1 :] if row]
        width = max(len(header), _usual_width(body))
        header = header + [""] * (width - len(header))
        self._kept = [
            i for i in range(width) if header[i] or any(row[i : i + 1] not in ([], [""]) for row in body)
        ]
        self._width = width
        self.columns = _distinct_names(header[i] or f"column_{i + 1}" for i in self._kept)
        if body and _has_numbers(header) and _number_pattern(header) == _number_pattern(body[0]):
            self.warnings.append("The first row was taken as the header, although it holds numbers.")
        if len(body) > 1 and _is_units_row(body[0], body[1]):
            self.warnings.append(f"Left out a row of units: {', '.join(filter(None, body.pop(0)))}.")
        self.number_styles = self._find_number_styles([self._fit(row) for row in body], delimiter)
        self.rows = self._data_rows(chain(body, records), header)

    def _fit(self, row: Row) -> Row:
        if len(row) == self._width == len(self._kept):
            return row
        return [row[i] if i < len(row) else "" for i in self._kept]

    def _data_rows(self, records: Iterable[Row], header: Row) -> Iterator[Row]:
        overlong = totals = 0
        for row in records:
            if not row or row == header or (len(row) == 1 < self._width and row[0].startswith("#")):
                continue
            label = row[0] or next(filter(None, row))
            if _TOTAL_LABEL.fullmatch(label) and all(
                decimal_marks(cell) for cell in row if cell not in ("", label)
            ):
                totals += 1
            elif not all(_RULE.fullmatch(cell) for cell in row if cell):
                overlong += len(row) > self._width
                yield self._fit(row)
        if totals:
            self.warnings.append(f"Left out {totals} row(s) of totals.")
        if overlong:
            self.warnings.append(
                f"{overlong} row(s) have more cells than the header, and the extra cells were left out. "
                "A cell may hold an unquoted separator."
            )

    def _find_number_styles(self, sample: list[Row], delimiter: str) -> dict[str, NumberStyle]:
        cells_by_column = dict(zip(self.columns, zip(*sample, strict=True), strict=False))
        marks = {column: evident_mark(cells) for column, cells in cells_by_column.items()}
        table_marks = {mark for mark in marks.values() if mark}
        styles = {}
        for column, cells in cells_by_column.items():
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
        return styles


def _read_records(path: Path) -> tuple[str, Iterator[Row]]:
    """The separator, and each line's trimmed cells without the empty ones at its end."""
    from clevercsv import Detector

    text = (line.replace("\0", "") for line in open_text(path))
    head = list(islice(text, 60))
    if head and (declared := re.match(r'"?sep=(.)', head[0], re.IGNORECASE)):
        delimiter, head = declared[1], head[1:]
    else:
        sample = "".join(line for line in head if line.strip())[:20_000]
        dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|"]) if sample else None
        delimiter = (dialect and dialect.delimiter) or ("\t" if path.suffix.lower() == ".tsv" else ",")
    csv.field_size_limit(MAX_FILE_BYTES)

    def records() -> Iterator[Row]:
        lines = chain(head, text, ["\n", _END])
        for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
            if cells == [_END]:
                return
            row = [cell.strip() for cell in cells]
            while row and not row[-1]:
                row.pop()
            yield row
        raise InvalidArgument(f'{path.name} has a quote mark (") that opens a cell and is never closed.')

    return delimiter, records()


_END = "\uffff"  # read after the last line: a cell that swallows it has an unclosed quote


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row) for row in rows if row)
    return max(widths, key=lambda width: (widths[width] * min(width, 2), width), default=0)


def _number_pattern(row: Row) -> list[bool]:
    return [bool(decimal_marks(cell)) for cell in row]


def _has_numbers(row: Row) -> bool:
    return any(
        decimal_marks(cell) and not re.fullmatch(r"(19|20)\d\d年?|\d\d?[^\W\d]+", cell) for cell in row
    )


def _is_units_row(row: Row, below: Row) -> bool:
    """Short words such as "kg" above the numbers, and nothing but brackets or blanks above the text."""
    filled = [(cell, under) for cell, under in zip(row, below, strict=False) if not is_blank(cell)]
    return (len(below) > 1 and any(decimal_marks(under) for _, under in filled)) and all(
        _BRACKETED.fullmatch(cell) or (decimal_marks(under) and _UNIT.fullmatch(cell))
        for cell, under in filled
    )


def _find_header(rows: list[Row]) -> int:
    """Titles and notes are narrower than the table, or stand apart from it above a blank row."""
    width = _usual_width(rows)
    filled = [i for i, row in enumerate(rows) if row and not (row[0].startswith("# ") and len(row) != width)]
    wide = [i for i in filled if len(rows[i]) >= width and sum(map(bool, rows[i])) * 2 >= width] or filled
    starts_of_numbers = [
        above
        for above, below in pairwise(wide[:21])
        if not _has_numbers(rows[above]) and _has_numbers(rows[below])
    ]
    first = wide[0] if wide else 0
    if starts_of_numbers and first < starts_of_numbers[0] and not rows[starts_of_numbers[0] - 1]:
        return starts_of_numbers[0] if all(rows[starts_of_numbers[0]]) and len(rows[first]) != 1 else first
    above = first - 1
    if (
        above in filled
        and _has_numbers(rows[first])
        and len(rows[above]) > 1
        and not _has_numbers(rows[above])
    ):
        return above  # a header that lacks its last names
    return first


def _distinct_names(names: Iterable[str]) -> list[str]:
    distinct: dict[str, None] = {}
    uses: Counter[str] = Counter()
    for name in names:
        candidate = name
        while candidate in distinct:
            uses[name] += 1
            candidate = f"{name}_{uses[name] + 1}"
        distinct[candidate] = None
    return list(distinct)
