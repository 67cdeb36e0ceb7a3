"""Spreadsheets, with each cell as the text that a CSV file would hold."""

import datetime
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from smalti.errors import InvalidArgument
from smalti.files.limits import MAX_DOCUMENT_BYTES, check_archive, check_size, damaged_file, locked_file

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


class Workbook:
    def __init__(self, path: Path) -> None:
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        check_size(path, MAX_DOCUMENT_BYTES)
        if zipfile.is_zipfile(path):
            check_archive(path)
        self._path = path
        with self._naming_the_cause():
            self._book = CalamineWorkbook.from_path(path)
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        sheets.sort(key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
        self.sheet_names = [sheet.name for sheet in sheets]
        """Hidden ones last."""

    def rows(self, sheet_name: str) -> Iterator[list[str]]:
        with self._naming_the_cause():
            sheet = self._book.get_sheet_by_name(sheet_name)
        if not sheet.start:
            return
        # A label that is merged down over several rows belongs to each. A number must not count twice.
        left = sheet.start[1]
        merged: dict[int, list[tuple[int, int]]] = {}
        for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
            if bottom > top and 0 <= column - left < sheet.width:
                merged.setdefault(top, []).append((column - left, bottom))
        labels: dict[int, tuple[str, int]] = {}
        for number, row in enumerate(sheet.iter_rows()):
            texts = [cell if isinstance(cell, str) else _as_text(cell) for cell in row]
            for column, (label, bottom) in labels.items() if any(texts) else ():
                if number <= bottom:
                    texts[column] = label
            for column, bottom in merged.get(number, ()):
                if not isinstance(row[column], int | float):
                    labels[column] = texts[column], bottom
            yield texts

    @contextmanager
    def _naming_the_cause(self) -> Iterator[None]:
        from python_calamine import CalamineError, PasswordError

        try:
            yield
        except PasswordError as error:
            raise locked_file(self._path) from error
        except CalamineError as error:
            if "limit exceeded" in str(error):
                raise InvalidArgument(
                    f"{self._path.name} has a sheet that spans too many cells ({error}). "
                    "Look for a stray value far from the table."
                ) from error
            raise damaged_file(self._path, error) from error


def _as_text(value: object) -> str:
    match value:
        case bool():
            return str(value).upper()
        case float():
            return str(int(value)) if value.is_integer() and abs(value) < 1e17 else f"{value:.15g}"
        case datetime.date() | datetime.time():
            return value.isoformat()
    return str(value)
