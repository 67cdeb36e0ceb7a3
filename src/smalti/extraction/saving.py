"""Writes the table as xlsx, CSV or JSON lines."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from smalti import settings
from smalti.errors import StorageError, UsageError
from smalti.extraction.finding import earlier_copy
from smalti.files.replacing import DRAFT_PREFIX
from smalti.files.scans import content_digest
from smalti.files.writers.grids import Grid
from smalti.files.writers.spreadsheets import SPREADSHEET_SUFFIXES, write_spreadsheet
from smalti.messages import to_json
from smalti.specialists.extraction.fields import Cell, Extract, Field
from smalti.specialists.extraction.sheets import doubts_in, rows_of, sources_of, table_of, typed_value

log = logging.getLogger(__name__)

_SUFFIXES = (*SPREADSHEET_SUFFIXES, ".jsonl")
Extracts = Callable[[], Iterable[tuple[str, Extract]]]
"""Gives them afresh each time, so that they need not all be in memory."""


def check_output(output: Path) -> None:
    if output.suffix.lower() not in _SUFFIXES:
        raise UsageError(f"The results can be saved as {', '.join(_SUFFIXES)}, not as {output.name}.")
    if (output.exists() and not output.is_file()) or not output.parent.is_dir():
        raise UsageError(f"The results cannot be saved as {output}. Name a file in a folder that exists.")


def progress_file(output: Path) -> Path:
    """Holds each file's result, from which the output is written."""
    folder = settings.home() / "extractions"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError.writing(folder, error) from error
    return folder / f"{hashlib.sha256(os.fsencode(output.resolve())).hexdigest()[:16]}.jsonl"


def save(extracts: Extracts, fields: Sequence[Field], output: Path) -> None:
    """A file that is not as Smalti last wrote it may hold corrections, and is kept beside the new one."""
    output, last = output.resolve(), progress_file(output).with_suffix(".written")
    draft = output.with_name(f"{DRAFT_PREFIX}{last.stem}{output.suffix}")
    try:
        write_table(extracts, fields, draft, output.stem)
        written = last.read_text("ascii").split() if last.exists() else []
        if output.exists() and output.stat().st_size and content_digest(output) not in written:
            output.replace(kept := _free_name(earlier_copy(output)))
            log.warning("%s held other content, which is now in %s.", output.name, kept.name)
        last.write_text(" ".join([*written[-1:], content_digest(draft)]), "ascii")
        draft.replace(output)
    except OSError as error:
        raise StorageError.writing(output, error) from error
    finally:
        draft.unlink(missing_ok=True)


def write_table(extracts: Extracts, fields: Sequence[Field], path: Path, sheet_name: str) -> None:
    if path.suffix.lower() == ".jsonl":
        with path.open("w", encoding="utf-8") as file:
            file.writelines(f"{to_json(row)}\n" for row in _objects(extracts(), fields))
    else:
        table, sources = table_of(extracts(), fields), sources_of(extracts(), fields)
        write_spreadsheet(path, [Grid(table, name=sheet_name), Grid(sources, name="Sources")])


def _free_name(path: Path) -> Path:
    return _free_name(earlier_copy(path)) if path.exists() else path


def _objects(extracts: Iterable[tuple[str, Extract]], fields: Sequence[Field]) -> Iterator[dict[str, Any]]:
    for name, extract in extracts:
        for row in rows_of(extract, fields):
            corrected = [column for column, cell in row.items() if cell.corrected]
            yield {
                "file": name,
                **{field.name: _as_json(row[field.name], field) for field in fields},
                "evidence": {column: cell.quote.model_dump() for column, cell in row.items() if cell.quote},
                "doubts": doubts_in(row, extract),
                "error": extract.error or None,
            } | ({"corrected": corrected} if corrected else {})


def _as_json(cell: Cell, field: Field) -> object:
    value = typed_value(cell, field)
    return float(value) if isinstance(value, Decimal) else value if isinstance(value, int) else cell.value
