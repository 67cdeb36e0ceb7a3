"""What the fast reader passes over in .ods and .xls files."""

import io
import re
from pathlib import Path
from zipfile import ZipFile

from smalti.files.markup import Element, attributes_of, streamed
from smalti.files.workbooks.displays import Display, Mark, Marks, display_of

_MOST_ROWS, _MOST_COLUMNS = 2**20, 2**14


def ods_marks(path: Path, sheet: str) -> Marks:
    number = 0
    with ZipFile(path) as archive, archive.open("content.xml") as part:
        for row in streamed(part, "table-row"):
            if attributes_of(next(row.iterancestors("{*}table"))).get("name") != sheet:
                continue
            marks: dict[int, Mark] = {}
            column = 0
            for cell in row.iterchildren("{*}table-cell", "{*}covered-table-cell"):
                given = attributes_of(cell)
                after = column + int(given.get("number-columns-repeated", 1))
                if mark := _ods_mark(cell, given):
                    marks |= dict.fromkeys(range(column, min(after, _MOST_COLUMNS)), mark)
                column = after
            below = number + int(attributes_of(row).get("number-rows-repeated", 1))
            yield from ((n, marks) for n in range(number, min(below, _MOST_ROWS) if marks else 0))
            number = below


def _ods_mark(cell: Element, given: dict[str, str]) -> Mark | None:
    kind = given.get("value-type")
    if kind in ("percentage", "currency"):
        return Display(is_percent=kind == "percentage", currency=given.get("currency", ""))
    if kind == "string" or not (kind or "formula" in given):
        return None
    shown = "".join(text for paragraph in cell.iterchildren("{*}p") for text in paragraph.itertext())
    if kind == "error" or (kind == "float" and re.fullmatch(r"0\d[-\d ]*", shown)):
        return shown
    return None if kind else shown or f"={given['formula'].partition('=')[2]}"


def xls_marks(path: Path, sheet: str) -> Marks:
    import xlrd

    options = {"formatting_info": True, "on_demand": True, "ragged_rows": True, "logfile": io.StringIO()}
    with xlrd.open_workbook(path, ignore_workbook_corruption=True, **options) as book:
        formats = {key: known.format_str or "" for key, known in book.format_map.items()}
        displays = [display_of(formats.get(style.format_key, "")) for style in book.xf_list]
        for number, row in enumerate(book.sheet_by_name(sheet).get_rows()):
            marks: dict[int, Mark] = {}
            for column, cell in enumerate(row):
                if cell.ctype == xlrd.XL_CELL_ERROR:
                    marks[column] = xlrd.error_text_from_code.get(cell.value, "#N/A")
                elif cell.ctype == xlrd.XL_CELL_NUMBER and (shown := displays[cell.xf_index]):
                    marks[column] = shown
            yield number, marks
