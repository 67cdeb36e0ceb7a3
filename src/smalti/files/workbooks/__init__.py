"""Spreadsheets, with each cell as the text that a CSV file would hold."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

from smalti.errors import InvalidArgument
from smalti.files.limits import MAX_DOCUMENT_BYTES, check_archive, check_size, damaged_file, locked_file
from smalti.files.looks import Look, spelt_out
from smalti.files.workbooks.exports import exported_rows, is_an_export
from smalti.files.workbooks.values import as_text

if TYPE_CHECKING:
    from smalti.files.workbooks.displays import Marks

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


class Workbook:
    def __init__(self, path: Path) -> None:
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        check_size(path, MAX_DOCUMENT_BYTES)
        if zipfile.is_zipfile(path):
            check_archive(path)
        self._path, self._is_xlsx = path, path.suffix.lower() in (".xlsx", ".xlsm")
        self._is_an_export = is_an_export(path)
        if self._is_an_export:
            self.sheet_names = ["Sheet1"]
            return
        with self._naming_the_cause():
            self._book = CalamineWorkbook.from_path(path)
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        sheets.sort(key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
        self.sheet_names = [sheet.name for sheet in sheets]
        """Hidden ones last."""

    def rows(self, sheet_name: str) -> Iterator[list[str]]:
        return exported_rows(self._path) if self._is_an_export else self._stored_rows(sheet_name)

    def first_column(self, sheet_name: str) -> int:
        """Where its rows begin, counted from 0."""
        return self._first_column_of(self._sheet(sheet_name))

    def _sheet(self, name: str) -> Any:
        with self._naming_the_cause():
            return self._book.get_sheet_by_name(name)

    def _first_column_of(self, sheet: Any) -> int:
        """The reader's range leaves out the cells that have no value yet."""
        return min([sheet.start[1] if sheet.start else 0, *map(min, self._worked_out(sheet.name).values())])

    def _stored_rows(self, sheet_name: str) -> Iterator[list[str]]:
        sheet = self._sheet(sheet_name)
        computed = self._worked_out(sheet_name)
        if not (sheet.start or computed):
            return
        own_left, left = sheet.start[1] if sheet.start else 0, self._first_column_of(sheet)
        own_rows = sheet.iter_rows() if sheet.start else ()
        more_rows = max(computed, default=-1) - (sheet.end[0] if sheet.end else -1)
        # A label that is merged down over several rows belongs to each. A number must not count twice.
        merged: dict[int, list[tuple[int, int]]] = {}
        ranges = None if self._path.suffix.lower() == ".ods" else sheet.merged_cell_ranges  # it cannot tell
        for (top, column), (bottom, _) in ranges or ():
            if bottom > top and 0 <= column - own_left < sheet.width:
                merged.setdefault(top, []).append((column - left, bottom))
        labels: dict[int, tuple[str, int]] = {}
        marks = self._marks(sheet_name)
        marked_row, marked = next(marks, (-1, {}))
        rows: Iterator[list[Any]] = chain(own_rows, repeat([""] * sheet.width, more_rows))
        for number, values in enumerate(rows):
            row = [""] * (own_left - left) + values if own_left > left else values
            texts = [cell if isinstance(cell, str) else as_text(cell) for cell in row]
            if number == marked_row:
                for column, mark in marked.items():
                    if isinstance(mark, str) and column >= left:
                        _put(texts, column - left, mark)
                    elif isinstance(mark, Look):
                        if 0 <= column - left < len(row):
                            texts[column - left] = spelt_out([(texts[column - left], mark)])[0]
                    elif 0 <= column - left < len(row) and type(row[column - left]) in (int, float):
                        texts[column - left] = mark.show(texts[column - left])  # type: ignore[union-attr]
                marked_row, marked = next(marks, (-1, {}))
            for column, text in computed[number].items() if number in computed else ():
                _put(texts, column - left, text)
            for column, (label, bottom) in labels.items() if any(texts) else ():
                if number <= bottom:
                    texts[column] = label
            for column, bottom in merged.get(number, ()):
                if not isinstance(row[column], int | float) and column + left not in computed.get(number, ()):
                    labels[column] = texts[column], bottom
            yield texts

    def _worked_out(self, sheet_name: str) -> dict[int, dict[int, str]]:
        from smalti.files.workbooks.calculation import worked_out

        with self._naming_the_cause():
            return worked_out(self._path).get(sheet_name, {}) if self._is_xlsx else {}

    def _marks(self, sheet_name: str) -> "Marks":
        from smalti.files.workbooks.other_formats import ods_marks, xls_marks
        from smalti.files.workbooks.xlsx import Package

        with self._naming_the_cause():
            if self._is_xlsx:
                with zipfile.ZipFile(self._path) as archive:
                    yield from Package(archive).marks(sheet_name)
            else:
                yield from (ods_marks if zipfile.is_zipfile(self._path) else xls_marks)(
                    self._path, sheet_name
                )

    @contextmanager
    def _naming_the_cause(self) -> Iterator[None]:
        from python_calamine import PasswordError

        try:
            yield
        except PasswordError as error:
            raise locked_file(self._path) from error
        except OSError:
            raise
        except Exception as error:  # each reader has errors of its own
            if "limit exceeded" in str(error):
                raise InvalidArgument(
                    f"{self._path.name} has a sheet that spans too many cells ({error}). "
                    "Look for a stray value far from the table."
                ) from error
            raise damaged_file(self._path, error) from error


def _put(texts: list[str], place: int, text: str) -> None:
    texts += [""] * (place + 1 - len(texts))
    texts[place] = text
