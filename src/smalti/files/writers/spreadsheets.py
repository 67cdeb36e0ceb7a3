"""New workbooks and CSV files. Text stays text, whatever it looks like."""

import csv
import datetime
import math
import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from smalti.errors import InvalidArgument, UnsupportedFormat
from smalti.files.formulas import SEPARATORS, as_plain_cell
from smalti.files.writers.grids import (
    Cell,
    Grid,
    Measure,
    Noted,
    as_text,
    fit_for_xml,
    plain,
    rounded,
    shown_width,
    stands_in_front,
)

SPREADSHEET_SUFFIXES = (".xlsx", *SEPARATORS)
MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT = 2**20, 2**14, 32_767
"""Excel's own limits."""
HEADER_COLOUR = "DDE6F1"
DOUBT_COLOUR = "FFE699"
ROWS_MEASURED = 1000
_ROWS_WITH_NOTES = 1000
"""Notes are held in memory until the file is closed."""
_NARROWEST, _WIDEST = 8, 60
_LARGEST_EXACT = 10**15
_FIRST_TRUE_DAY = datetime.date(1900, 3, 1)


def write_spreadsheet(path: Path, grids: Sequence[Grid]) -> int:
    """Gives the number of rows of the first, with its header. A CSV file takes only that one."""
    if separator := SEPARATORS.get(path.suffix.lower()):
        return _write_csv(path, grids[0], separator)
    if path.suffix.lower() != ".xlsx":
        raise UnsupportedFormat(
            f"A table can be saved as {', '.join(SPREADSHEET_SUFFIXES)}, not as {path.name}."
        )
    import xlsxwriter

    try:
        with xlsxwriter.Workbook(path, {"constant_memory": True, "remove_timezone": True}) as book:
            counts = [_write_sheet(book, grid) for grid in grids]
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None
    return counts[0]


def _write_csv(path: Path, grid: Grid, separator: str) -> int:
    count = 0
    # Without the byte order mark, Excel garbles Chinese.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        for row in grid.rows:
            writer.writerow(as_plain_cell(c) if isinstance(c, str) else as_text(c) for c in map(plain, row))
            count += 1
    return count


def _write_sheet(book: Any, grid: Grid) -> int:
    sheet = book.add_worksheet(sheet_name(grid.name, list(book.sheetnames)))
    header = book.add_format({"bold": True, "align": "center", "bg_color": f"#{HEADER_COLOUR}", "bottom": 1})

    @cache
    def format_of(code: str, is_doubtful: bool) -> Any:
        looks = {"num_format": code, "bg_color": f"#{DOUBT_COLOUR}" * is_doubtful}
        return (
            book.add_format({name: look for name, look in looks.items() if look})
            if code or is_doubtful
            else None
        )

    widths: dict[int, int] = {}
    number = -1
    for number, row in enumerate(grid.rows):
        check_fits(number, len(row) - 1)
        for column, cell in enumerate(row):
            noted, (value, code) = cell if isinstance(cell, Noted) else None, stored(cell)
            look = header if number == grid.header_row else format_of(code, bool(noted and noted.is_doubtful))
            if noted and noted.note and number <= _ROWS_WITH_NOTES:
                sheet.write_comment(number, column, fit_for_xml(noted.note), {"x_scale": 2.5})
            if isinstance(value, str):
                sheet.write_string(number, column, value, look)
            elif value is not None or noted:
                sheet.write(number, column, value, look)
            if grid.header_row <= number < ROWS_MEASURED:
                widths[column] = max(widths.get(column, 0), width_for(cell))
    for column, width in widths.items():
        sheet.set_column(column, column, width)
    sheet.freeze_panes(grid.header_row + 1, 0)
    return number + 1


def stored(cell: Cell) -> tuple[str | float | bool | datetime.date | None, str]:
    """What a workbook holds for the cell, and its number format."""
    match cell:
        case Noted():
            return stored(cell.value)
        case str() if len(cell) > LONGEST_TEXT:
            raise InvalidArgument(f"A workbook's cell holds at most {LONGEST_TEXT:,} characters. Use CSV.")
        case None | bool() | str():
            return None if cell == "" else cell, ""
        case Measure():
            is_whole = cell.number == int(cell.number) and not stands_in_front(cell.unit)
            digits = "#,##0" if is_whole else "#,##0.00"
            if cell.unit == "%":
                return float(Decimal(as_text(cell.number)) / 100), f"{digits}%"
            unit = '"' + cell.unit.replace('"', "") + '"'
            return float(cell.number), unit + digits if stands_in_front(cell.unit) else f"{digits} {unit}"
        case datetime.date() if cell.toordinal() >= _FIRST_TRUE_DAY.toordinal():
            return cell, "yyyy-mm-dd hh:mm" if isinstance(cell, datetime.datetime) else "yyyy-mm-dd"
        case int() if abs(cell) < _LARGEST_EXACT:
            return cell, "0" if abs(cell) >= 10**10 else ""  # or Excel shows an exponent
        case float() | Decimal():
            is_long = abs(float(cell)) >= 1 and len(as_text(cell).partition(".")[2]) > 6
            return float(cell) if math.isfinite(cell) else None, "0.00" if is_long else ""
    return as_text(cell), ""


def width_for(cell: Cell) -> int:
    return min(max(shown_width(as_text(rounded(cell))[:_WIDEST]) + 3, _NARROWEST), _WIDEST)


def check_fits(row: int, column: int) -> None:
    if row >= MOST_ROWS or column >= MOST_COLUMNS:
        raise InvalidArgument(
            f"A sheet holds at most {MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns. Use CSV."
        )


def sheet_name(wanted: str, taken: Sequence[str]) -> str:
    """One that Excel accepts."""
    name = first = re.sub(r"[\[\]:*?/\\\x00-\x1f]", " ", wanted)[:31].strip(" '") or "Sheet"
    for copy in range(2, len(taken) + 2):
        if name.casefold() in map(str.casefold, taken):
            name = f"{first[:26]} {copy}"
    return name
