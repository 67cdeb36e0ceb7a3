"""Extraction from Python, into a pydantic model."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from smalti.agent import Agent
from smalti.batch import open_ledger
from smalti.extraction.finding import files_in
from smalti.extraction.running import extracts_in, missing_results, rows_for
from smalti.extraction.saving import check_output, progress_file, save
from smalti.models import Model
from smalti.specialists.extraction.fields import Cell, Extract, Field, checked_fields, fields_of, row_model_in
from smalti.specialists.extraction.sheets import doubts_in, rows_of, typed_value

T = TypeVar("T", bound=BaseModel)
PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Extracted(Generic[T]):
    """The values that were taken out of one file."""

    file: str
    value: T | None
    """None where the file could not be read, or a value that the model requires was not found."""
    cells: dict[str, Cell]
    """Each has the `quote` that it came from."""
    rows: list[dict[str, Cell]]
    """The cells of the list, if the model has one."""
    doubts: dict[str, str]
    """By field, why it needs a look."""
    error: str | None


def extract(
    paths: PathLike | Iterable[PathLike],
    fields: type[T],
    *,
    model: PathLike | Model | None = None,
    output: PathLike | None = None,
    concurrency: int | None = None,
) -> list[Extracted[T]]:
    """Takes the values that a pydantic model names out of each file, or each file of a folder.

    Args:
        paths: Files and folders.
        fields: Its fields are text, numbers and dates, and one may be a list of another such model.
        model: As for `Agent`.
        output: An xlsx, CSV or JSONL file to write too. A later call then reads only what has changed.
        concurrency: How many files at once. By default, as many as the model has slots.
    """
    wanted, target = checked_fields(fields_of(fields)), Path(output).expanduser() if output else None
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if target:
        check_output(target)
    with tempfile.TemporaryDirectory() as scratch:
        progress = progress_file(target) if target else Path(scratch, "progress.jsonl")
        with open_ledger(rows_for(files_in(given, target), wanted), progress, of_files=True) as ledger:
            if ledger.done < ledger.total:
                for result in missing_results(ledger, Agent(model), concurrency):
                    ledger.add(result)
            if target:
                save(partial(extracts_in, ledger), wanted, target)
            return [_typed(name, found, fields, wanted) for name, found in extracts_in(ledger)]


def _typed(name: str, found: Extract, model: type[T], fields: Sequence[Field]) -> Extracted[T]:
    doubts = {column: why for row in rows_of(found, fields) for column, why in doubts_in(row, found).items()}
    data, value, error = _values(found.cells, fields, model), None, found.error
    for key, info in model.model_fields.items():
        if row_model := row_model_in(info.annotation):
            data[key] = [_values(row, fields, row_model) for row in found.rows]
    try:
        value = model.model_validate(data, by_name=True) if found.all_cells or not error else None
    except ValidationError as invalid:
        error = " ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in invalid.errors())
    return Extracted(name, value, found.cells, found.rows, doubts, error or None)


def _values(cells: dict[str, Cell], fields: Sequence[Field], model: type[BaseModel]) -> dict[str, Any]:
    """What was not found is None, unless the model has a default for it."""
    values = {field.name: typed_value(cells[field.name], field) for field in fields if field.name in cells}
    return {name: v for name, v in values.items() if v is not None or model.model_fields[name].is_required()}
