"""Sets cells of a table where it stands in its file, with titles, totals and other sheets left alone."""

import csv
import io
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path

from xlsxwriter.utility import xl_rowcol_to_cell

from smalti.errors import InvalidArgument, UnsupportedFormat
from smalti.files.editing import SavedText
from smalti.files.formulas import SEPARATORS, as_plain_cell
from smalti.files.tables import Table
from smalti.files.tables.records import open_records
from smalti.files.workbooks import Workbook
from smalti.files.writers.grids import Cell, Measure, as_text
from smalti.files.writers.spreadsheets import width_for
from smalti.files.writers.workbook_editing import Place, WorkbookEditor

_EDITED_SUFFIXES = (".xlsx", ".xlsm", *SEPARATORS)


class TableEditor:
    def __init__(self, path: Path, table: Table) -> None:
        if path.suffix.lower() not in _EDITED_SUFFIXES:
            raise UnsupportedFormat(f"Cells cannot be set in {path.name}. Convert it to .xlsx first.")
        self._path, self._table, self._records = path, table, open_records(path, table.sheet)
        self._left = Workbook(path).first_column(table.sheet) if table.sheet else 0
        self._old = list(chain.from_iterable(map(self._records.rows_of, self._records.blocks())))
        self.lost_formulas: list[str] = []
        self.stale_formulas = 0

    def as_its_cell_has_it(self, place: Place, cell: Cell) -> Cell:
        """A percentage is stored as a fraction, so 15 in such a cell would show as 1500%."""
        if not self._text_at(self._old, place).endswith("%"):
            return cell
        with suppress(ValueError):
            number = float(as_text(cell).removesuffix("%"))
            return Measure(number * 100 if isinstance(cell, float) and abs(number) < 1 else number, "%")
        return cell

    def places(self, values: Mapping[str, Mapping[int, Cell]]) -> dict[Place, Cell]:
        """From the cells by header and by row of data, counted from 0. An unknown header is a new column."""
        table, rows = self._table, self._rows_of_data()
        cells: dict[Place, Cell] = {}
        columns = dict(zip(table.columns, table.places, strict=True))
        free = max(place + 1 for row in self._old for place, cell in enumerate(row) if cell.strip())
        for header, own in values.items():
            if header not in columns:
                columns[header], free = free, free + 1
                if table.header_row is not None:
                    cells[table.header_row, columns[header] + self._left] = header
            cells |= {(rows[number], columns[header] + self._left): cell for number, cell in own.items()}
        return cells

    def told(self, place: Place, cell: Cell) -> str:
        """With its row's first cell, which usually says what the row is about."""
        row = self._old[place[0]] if place[0] < len(self._old) else []
        old = self._text_at(self._old, place)
        label = next((text for text in row if text.strip()), "")
        about = f" ({label[:40]})" if label not in ("", old) and place[0] != self._table.header_row else ""
        return f"{xl_rowcol_to_cell(*place)}{about}: {f'{old[:80]} → ' if old else ''}{as_text(cell)[:80]}"

    def save(self, target: Path, cells: Mapping[Place, Cell]) -> None:
        if sheet := self._table.sheet:
            editor = WorkbookEditor(self._path)
            renamed = (p for p in cells if p[0] == self._table.header_row and self._text_at(self._old, p))
            if any(renamed) and editor.has_tables(sheet):
                raise InvalidArgument(
                    "The headers of an Excel table stand in formulas too. Rename it in Excel."
                )
            editor.set_cells(sheet, cells)
            for (row, column), cell in cells.items():
                if row == self._table.header_row:
                    editor.widen(sheet, column, max(width_for(cell), width_for("1,234,567")))
            editor.save(target)
            self.lost_formulas, self.stale_formulas = editor.lost_formulas, editor.stale_formulas
        else:
            target.write_bytes(self._as_csv(cells))
        self._read_back(target, cells)

    def _rows_of_data(self) -> list[int]:
        """The loader leaves rows out, but keeps the order and the text of the rest."""
        table, found = self._table, []
        rest = islice(enumerate(self._old), 0 if table.header_row is None else table.header_row + 1, None)
        for batch in table.batches([]):
            for wanted in zip(*batch.cells.values(), strict=True):
                texts = ((n, tuple("".join(row[i : i + 1]).strip() for i in table.places)) for n, row in rest)
                found.append(next((number for number, own in texts if own == wanted), -1))
        if -1 in found:
            raise InvalidArgument(f"{self._path.name} has changed meanwhile, so it was left.")
        return found

    def _as_csv(self, cells: Mapping[Place, Cell]) -> bytes:
        saved, separator = SavedText.read(self._path), self._records.delimiter
        rows = list(csv.reader(io.StringIO(saved.text, newline=""), delimiter=separator))
        above = len(rows) - len(self._old)  # a line that names the separator
        has_commas = any(style.decimal_mark == "," for style in self._table.number_styles.values())
        for (down, across), cell in cells.items():
            rows += [[] for _ in range(above + down + 1 - len(rows))]
            row, text = rows[above + down], as_plain_cell(cell) if isinstance(cell, str) else as_text(cell)
            row += [""] * (across + 1 - len(row))
            row[across] = (
                text.replace(".", ",") if has_commas and isinstance(cell, float | Decimal | Measure) else text
            )
        line_end = "\r\n" if "\r\n" in saved.text else "\n"
        csv.writer(text_file := io.StringIO(), delimiter=separator, lineterminator=line_end).writerows(rows)
        return replace(saved, text=text_file.getvalue()).to_bytes()

    def _read_back(self, target: Path, cells: Mapping[Place, Cell]) -> None:
        records = open_records(target, self._table.sheet)
        rows = list(chain.from_iterable(map(records.rows_of, records.blocks())))
        left = Workbook(target).first_column(self._table.sheet) if self._table.sheet else 0
        for (down, across), cell in cells.items():
            if bool(self._text_at(rows, (down, across - left + self._left))) != bool(as_text(cell).strip()):
                raise InvalidArgument(
                    f"Read back, {xl_rowcol_to_cell(down, across)} is not as it was written."
                )

    def _text_at(self, rows: list[list[str]], place: Place) -> str:
        down, across = place[0], place[1] - self._left
        return rows[down][across].strip() if down < len(rows) and 0 <= across < len(rows[down]) else ""
