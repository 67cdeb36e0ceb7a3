"""Works out the formulas that an .xlsx file holds no value for.

IronCalc does it in a process of its own, since one formula can take hours, or overflow the stack.
"""

import datetime
import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from smalti.files.state import kept_while_unchanged
from smalti.files.workbooks.displays import display_of
from smalti.files.workbooks.values import DAY, DAY_ZERO, as_text, date_numbered
from smalti.files.workbooks.xlsx import Formula, Package

MAX_SECONDS = 30

Formulas = dict[str, list[Formula]]
"""Of each sheet."""


@kept_while_unchanged
def worked_out(path: Path) -> dict[str, dict[int, dict[int, str]]]:
    """By sheet, row and column. What could not be worked out stays a formula, and so is no number."""
    texts: dict[str, dict[int, dict[int, str]]] = {}
    for sheet, formula, value in calculated(path):
        texts.setdefault(sheet, {}).setdefault(formula.row, {})[formula.column] = _shown(value, formula)
    return texts


def calculated(path: Path) -> list[tuple[str, Formula, Any]]:
    """Each with its sheet and its value, which is None where it could not be worked out."""
    formulas = _formulas_in(path)[0]
    if not any(formulas.values()):
        return []
    values: dict[str, list[Any]] = {sheet: [None] * len(cells) for sheet, cells in formulas.items()}
    with suppress(subprocess.SubprocessError):
        # Away from the workspace, whose files must not be taken for modules.
        command, folder = [sys.executable, "-m", __name__, str(path.resolve())], Path(sys.executable).parent
        done = subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=MAX_SECONDS)
        values = json.loads(done.stdout)
    return [
        (sheet, formula, None if value in ("#NAME?", "#ERROR!", "#N/IMPL!") else value)
        for sheet, cells in formulas.items()
        for formula, value in zip(cells, values[sheet], strict=True)
    ]


def _formulas_in(path: Path) -> tuple[Formulas, dict[str, str]]:
    with ZipFile(path) as archive:
        package = Package(archive)
        formulas = {sheet: list(package.formulas_without_a_value(sheet)) for sheet in package.sheets}
        return formulas, package.defined_names


def _shown(value: Any, formula: Formula) -> str:
    if value is None:
        return f"={formula.text or '?'}"
    if isinstance(value, str | bool):
        return as_text(value)
    if formula.is_a_date and 0 < value < 2_000_000:
        return as_text(date_numbered(value))
    display = display_of(formula.number_format)
    return display.show(as_text(value)) if display else as_text(value)


def _calculate(path: Path) -> dict[str, list[Any]]:
    import ironcalc
    from python_calamine import CalamineWorkbook

    formulas, defined_names = _formulas_in(path)
    model, book = ironcalc.create("book", "en", "UTC"), CalamineWorkbook.from_path(path)
    model.rename_sheet(0, next(iter(formulas)))
    for sheet in list(formulas)[1:]:
        model.add_sheet(sheet)
    for name, meaning in defined_names.items():
        with suppress(ironcalc.WorkbookError):  # a formula that uses it is then not worked out
            model.new_defined_name(name, None, meaning)
    with ZipFile(path) as archive:
        for number, sheet in enumerate(formulas):
            for row, values in enumerate(book.get_sheet_by_name(sheet).to_python(skip_empty_area=False), 1):
                for column, value in enumerate(values, 1):
                    _put(model, (number, row, column), value)
            for row, marks in Package(archive).marks(sheet):
                for column, mark in marks.items():
                    if isinstance(mark, str) and mark.startswith("#"):  # an error spreads to what uses it
                        model.update_cell_with_formula(number, row + 1, column + 1, f"={mark}")
            for cell in formulas[sheet]:
                model.update_cell_with_formula(
                    number, cell.row + 1, cell.column + 1, f"={cell.text or '#NAME?'}"
                )
    model.evaluate()
    return {
        sheet: [model.get_cell_value(number, cell.row + 1, cell.column + 1) for cell in cells]
        for number, (sheet, cells) in enumerate(formulas.items())
    }


def _put(model: Any, place: tuple[int, int, int], value: Any) -> None:
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(DAY_ZERO, value)
    if isinstance(value, datetime.date):
        value = datetime.datetime.fromisoformat(value.isoformat()) - DAY_ZERO
    if isinstance(value, bool):
        model.update_cell_with_bool(*place, value)
    elif not isinstance(value, str):
        model.update_cell_with_number(*place, value / DAY if isinstance(value, datetime.timedelta) else value)
    elif value:
        model.update_cell_with_text(*place, value)


if __name__ == "__main__":
    json.dump(_calculate(Path(sys.argv[1])), sys.stdout)
