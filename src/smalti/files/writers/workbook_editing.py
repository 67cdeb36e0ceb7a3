"""Changes cells and adds sheets in an .xlsx file's own XML.

The libraries that load a workbook drop what they do not know, such as its charts, shapes and pivot tables.
"""

import datetime
from bisect import bisect, bisect_left
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from zipfile import ZipFile

from lxml import etree
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from smalti.errors import InvalidArgument
from smalti.files.limits import damaged_file
from smalti.files.markup import Element, attributes_of
from smalti.files.workbooks.values import DAY, DAY_ZERO
from smalti.files.workbooks.xlsx import Package, cells_of
from smalti.files.writers.grids import Cell, Grid, fit_for_xml
from smalti.files.writers.packages import Parts, child, keep_spaces
from smalti.files.writers.spreadsheets import ROWS_MEASURED, check_fits, sheet_name, stored, width_for
from smalti.files.writers.workbook_formulas import save_recalculated, spell_out_shared
from smalti.files.writers.workbook_styles import Styles

Place = tuple[int, int]
"""A row and a column, counted from 0."""

_BOOK, _LINKS, _TYPES = "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "[Content_Types].xml"
_CHAIN = "xl/calcChain.xml"
_SHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
_DAYS_TO_1904 = 1462


class WorkbookEditor:
    def __init__(self, path: Path) -> None:
        self._parts, self._name = Parts(path), path.name
        try:
            with ZipFile(path) as archive:
                self._sheets = Package(archive).sheets
        except (KeyError, etree.XMLSyntaxError) as error:
            raise damaged_file(path, error) from error
        self._styles = Styles(self._parts)
        settings = attributes_of(self._parts.read(_BOOK).find("{*}workbookPr"))
        self._first_day = _DAYS_TO_1904 if settings.get("date1904") in ("1", "true") else 0
        self._has_new_values = False
        self.lost_formulas: list[str] = []
        """Those that a value took the place of."""
        self.stale_formulas = 0
        """How many could not be worked out anew."""

    def set_cells(self, sheet: str, cells: Mapping[Place, Cell]) -> None:
        """A cell keeps its look. A new one takes that of the cell to its left."""
        root = self._parts.edit(self._sheets[sheet])
        if attributes_of(root.find("{*}sheetProtection")).get("sheet") in ("1", "true"):
            raise InvalidArgument(f"The sheet {sheet} of {self._name} is protected. Unprotect it first.")
        _check_free(root, cells)
        spell_out_shared(root)
        data, rows, number = root.find("{*}sheetData"), {}, 0
        for row in data:
            row.set("r", str(number := int(row.get("r") or number + 1)))
            rows[number - 1] = row
        for (down, across), cell in sorted(cells.items()):
            check_fits(down, across)
            if down not in rows:
                rows[down] = child(data, "row", bisect(sorted(rows), down), r=down + 1)
            self._fill(self._cell_in(rows[down], down, across), cell)
        for size in root.iterfind("{*}dimension"):
            last = xl_cell_to_rowcol(size.get("ref", "A1").rpartition(":")[2])
            size.set("ref", f"A1:{xl_rowcol_to_cell(*map(max, zip(last, *cells, strict=True)))}")
        self._has_new_values = True

    def widen(self, sheet: str, column: int, width: int) -> None:
        """Unless the user has given it a width."""
        root = self._parts.edit(self._sheets[sheet])
        if (widths := root.find("{*}cols")) is None:
            widths = child(root, "cols", root.index(root.find("{*}sheetData")))
        if not any(int(own.get("min")) <= column + 1 <= int(own.get("max")) for own in widths):
            place = sum(int(own.get("max")) <= column for own in widths)
            child(widths, "col", place, min=column + 1, max=column + 1, width=width, customWidth=1)

    def add_sheet(self, grid: Grid) -> str:
        """Gives its name."""
        book, links = self._parts.edit(_BOOK), self._parts.edit(_LINKS)
        if attributes_of(book.find("{*}workbookProtection")).get("lockStructure") in ("1", "true"):
            raise InvalidArgument(f"{self._name} is protected against new sheets. Unprotect it first.")
        name, sheets = sheet_name(fit_for_xml(grid.name), list(self._sheets)), book.find("{*}sheets")
        part = next(p for n in count(1) if (p := f"xl/worksheets/sheet{n}.xml") not in self._parts.names)
        link = next(f"rId{n}" for n in count(1) if f"rId{n}" not in {own.get("Id") for own in links})
        key = next(key for key in sheets[0].attrib if key.endswith("}id"))
        child(sheets, "sheet", name=name, sheetId=max(int(own.get("sheetId")) for own in sheets) + 1).set(
            key, link
        )
        kind = f"{etree.QName(key).namespace}/worksheet"
        child(links, "Relationship", Id=link, Type=kind, Target=part.removeprefix("xl/"))
        child(self._parts.edit(_TYPES), "Override", PartName=f"/{part}", ContentType=_SHEET_TYPE)
        namespace = etree.QName(book).namespace
        root = self._parts.edit(
            part, etree.Element(etree.QName(namespace, "worksheet"), nsmap={None: namespace})
        )
        self._sheets[name], data = part, child(root, "sheetData")
        widths: dict[int, int] = {}
        for down, cells in enumerate(grid.rows):
            check_fits(down, len(cells) - 1)
            row, style = (
                child(data, "row", r=down + 1),
                self._styles.header if down == grid.header_row else "0",
            )
            for across, cell in enumerate(cells):
                self._fill(child(row, "c", r=xl_rowcol_to_cell(down, across), s=style), cell)
                if down < ROWS_MEASURED:
                    widths[across] = max(widths.get(across, 0), width_for(cell))
        for across, width in widths.items():
            self.widen(name, across, width)
        return name

    def save(self, path: Path) -> None:
        if self._has_new_values:
            self._drop_the_chain()
            self.stale_formulas = save_recalculated(self._parts, self._sheets, path)
        else:
            self._parts.save(path)

    def has_tables(self, sheet: str) -> bool:
        return self._parts.read(self._sheets[sheet]).find("{*}tableParts/*") is not None

    def _cell_in(self, row: Element, down: int, across: int) -> Element:
        row.attrib.pop("spans", None)
        cells = dict(cells_of(row))
        for column, cell in cells.items():
            cell.set("r", xl_rowcol_to_cell(down, column))
        if across in cells:
            return cells[across]
        left = cells[across - 1].get("s", "0") if across - 1 in cells else "0"
        style = self._styles.like(left, "General")
        return child(row, "c", bisect(list(cells), across), r=xl_rowcol_to_cell(down, across), s=style)

    def _fill(self, element: Element, cell: Cell) -> None:
        if formula := element.findtext("{*}f"):
            self.lost_formulas.append(f"{element.get('r')} ={formula}")
        value, code = stored(cell)
        element[:] = []
        element.attrib.pop("t", None)
        if code and self._styles.is_general(style := element.get("s", "0")):
            element.set("s", self._styles.like(style, code))
        if isinstance(value, str):
            element.set("t", "inlineStr")
            keep_spaces(text := child(child(element, "is"), "t"))
            text.text = fit_for_xml(value)
        elif isinstance(value, datetime.date):
            moment = datetime.datetime.fromisoformat(value.isoformat()).replace(tzinfo=None)
            child(element, "v").text = f"{(moment - DAY_ZERO) / DAY - self._first_day:.15g}"
        elif value is not None:
            element.set("t", "b" if isinstance(value, bool) else "n")
            child(element, "v").text = f"{value:.15g}"

    def _drop_the_chain(self) -> None:
        """Excel calls a file damaged if its list of formulas has one that is gone."""
        if _CHAIN in self._parts.names:
            self._parts.names.remove(_CHAIN)
            for listing in map(self._parts.edit, (_LINKS, _TYPES)):
                listing[:] = [own for own in listing if not any("calcChain" in text for text in own.values())]


def _check_free(root: Element, cells: Mapping[Place, Cell]) -> None:
    """What is put in such a cell would not be seen."""
    ordered = sorted(cells)
    arrays = (f for f in root.iterfind("{*}sheetData/{*}row/{*}c/{*}f") if f.get("t") == "array")
    for block in (*root.iterfind("{*}mergeCells/{*}mergeCell"), *arrays):
        corners = block.get("ref").split(":")
        (top, left), (bottom, right) = map(xl_cell_to_rowcol, (corners[0], corners[-1]))
        for place in ordered[bisect_left(ordered, (top, left)) : bisect(ordered, (bottom, right))]:
            if left <= place[1] <= right and (place != (top, left) or block.get("t")):
                kind = "an array formula" if block.get("t") else "a merged cell"
                raise InvalidArgument(f"{xl_rowcol_to_cell(*place)} is part of {kind}, {block.get('ref')}.")
