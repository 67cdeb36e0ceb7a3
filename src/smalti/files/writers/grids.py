"""Rows with real types, on their way into a file."""

import datetime
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from smalti.files.tables.column_types import ColumnTypes
from smalti.files.tables.header import find_header
from smalti.files.tables.records import trimmed

_ROWS_JUDGED_FOR_A_HEADER = 1000
_TIME_ZONE = re.compile(r":\d\d(?:\.\d+)? ?(?:[-+]\d\d|Z|UTC|GMT)")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Measure:
    """A number with what stood beside it, such as % or €."""

    number: float | Decimal
    unit: str


Value = str | int | float | Decimal | bool | datetime.date | Measure | None


@dataclass(frozen=True)
class Noted:
    """A value that a workbook shows with a note, and in colour if it is doubtful."""

    value: Value
    note: str
    is_doubtful: bool = False


Cell = Value | Noted
Row = Sequence[Cell]


@dataclass(frozen=True)
class Grid:
    rows: Iterable[Row]
    """The header is one of them."""
    header_row: int = 0
    name: str = "Sheet1"


def typed(rows: Sequence[Sequence[str]], delimiter: str = "", name: str = "Sheet1") -> Grid:
    """All the rows, titles and totals too. A cell that is not of its column's type stays text."""
    header = find_header([trimmed(list(row)) for row in rows[:_ROWS_JUDGED_FOR_A_HEADER]])
    body, width = rows[header + 1 :], max(map(len, rows), default=0)
    cells = {str(n): Counter(row[n].strip() for row in body if len(row) > n) for n in range(width)}
    types = ColumnTypes(cells, delimiter)
    readers = [_reader(types, column) for column in cells]
    read = ([read(cell) if cell else None for read, cell in zip(readers, row, strict=False)] for row in body)
    return Grid([*rows[: header + 1], *read], header, name)


def _reader(types: ColumnTypes, column: str) -> Callable[[str], Cell]:
    numbers, dates = types.numbers.get(column), types.dates.get(column)

    def read(cell: str) -> Cell:
        if numbers and (number := numbers.read(cell.strip())) is not None:
            return (
                Measure(number, numbers.unit) if numbers.unit else int(number) if number % 1 == 0 else number
            )
        day = dates.read(cell.strip()) if dates and not dates.ambiguity else None
        if day and len(day) >= len("2024-03-01") and not _TIME_ZONE.search(cell):
            return datetime.datetime.fromisoformat(day) if "T" in day else datetime.date.fromisoformat(day)
        return cell

    return read


def plain(cell: Cell) -> Value:
    return cell.value if isinstance(cell, Noted) else cell


def as_text(cell: Cell) -> str:
    match cell:
        case None:
            return ""
        case Noted():
            return as_text(cell.value)
        case bool():
            return str(cell).upper()
        case float() | Decimal():
            exact = Decimal(f"{cell:.15g}") if isinstance(cell, float) else cell
            return f"{exact.normalize():f}" if exact.is_finite() else ""
        case Measure():
            sign, digits = "-" * (cell.number < 0), as_text(cell.number).removeprefix("-")
            if stands_in_front(cell.unit):
                return f"{sign}{cell.unit}{digits}"
            return f"{sign}{digits}{' ' * cell.unit[0].isascii() * cell.unit[0].isalpha()}{cell.unit}"
    return str(cell)


def rounded(cell: Cell) -> Cell:
    """For a reader: a mean need not show fifteen digits."""
    if isinstance(cell, Measure) and isinstance(number := rounded(cell.number), float | Decimal):
        return Measure(number, cell.unit)
    if isinstance(cell, float):
        return round(cell, 2) if abs(cell) >= 1 else float(f"{cell:.3g}")
    return cell


def stands_in_front(unit: str) -> bool:
    return unicodedata.category(unit[-1]) == "Sc"


def shown_width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def fit_for_xml(text: str) -> str:
    return _NOT_IN_XML.sub("", text)


def escaped(text: str) -> str:
    """So that Markdown takes it as text."""
    return re.sub(r"(?m)[\\`*_\[\]<>|~&]|^[#+=-]|(?<=\d)[.)](?= )", r"\\\g<0>", text)


def as_markdown(rows: Iterable[Row]) -> str:
    """The first row is the header."""
    texts = [[" ".join(as_text(cell).split()) for cell in row] for row in rows]
    width = max(map(len, texts), default=0)
    lines = [[*map(escaped, row), *[""] * (width - len(row))] for row in texts]
    lines[1:1] = [["---"] * len(lines[0])] if lines else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
