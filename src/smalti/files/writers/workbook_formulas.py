"""Keeps a workbook's formulas true while its cells change."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from openpyxl.formula.translate import Translator
from xlsxwriter.utility import xl_rowcol_to_cell

from smalti.files.markup import Element
from smalti.files.workbooks.calculation import calculated
from smalti.files.workbooks.xlsx import cells_of
from smalti.files.writers.packages import Parts, child


def formula_cells(sheet: Element) -> Iterator[tuple[int, int, Element]]:
    """Each with its row and column, counted from 0."""
    down = 0
    for row in sheet.iterfind("{*}sheetData/{*}row"):
        down = int(row.get("r") or down + 1)
        yield from (
            (down - 1, across, cell) for across, cell in cells_of(row) if cell.find("{*}f") is not None
        )


def spell_out_shared(sheet: Element) -> None:
    """Excel stores a formula that was filled down only in its first cell, which may be the one to change."""
    firsts: dict[str, Translator] = {}
    for down, across, cell in formula_cells(sheet):
        if (formula := cell.find("{*}f")).get("t") == "shared":
            address = xl_rowcol_to_cell(down, across)
            if formula.text:
                firsts[formula.get("si")] = Translator(f"={formula.text}", address)
            if first := firsts.get(formula.get("si")):
                formula.text = first.translate_formula(address)[1:]
                formula.attrib.clear()


def save_recalculated(parts: Parts, sheets: Mapping[str, str], path: Path) -> int:
    """Many programs show a stored value without a second look. Gives how many had to keep their old one."""
    emptied: dict[tuple[str, int, int], tuple[Element, str, str | None]] = {}
    stale = 0
    for name, part in sheets.items():
        spell_out_shared(root := parts.read(part))
        for down, across, cell in formula_cells(root):
            parts.edit(part, root)
            if (formula := cell.find("{*}f")).get("t") in ("array", "dataTable"):
                stale += 1
            else:
                emptied[name, down, across] = cell, cell.attrib.pop("t", "n"), cell.findtext("{*}v")
                cell[:] = [formula]
    for settings in parts.edit("xl/workbook.xml").iterfind("{*}calcPr") if emptied or stale else ():
        settings.set("fullCalcOnLoad", "1")
    parts.save(path)
    values = {(name, f.row, f.column): value for name, f, value in calculated(path)} if emptied else {}
    for place, (cell, kind, text) in emptied.items():
        # A new error is as likely to be the calculator's, such as over a link to another file.
        if (value := values.get(place)) is None or (str(value).startswith("#") and value != text):
            stale += 1
        elif isinstance(value, bool):
            kind, text = "b", str(int(value))
        elif value != text:
            kind, text = "str" if isinstance(value, str) else "n", str(value)
        if text is not None:
            cell.set("t", kind)
            child(cell, "v", 1).text = text
    if emptied:
        parts.save(path)
    return stale
