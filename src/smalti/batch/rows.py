"""The requests in a file of JSON lines, a JSON array or a table."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from smalti.batch.answering import Row
from smalti.errors import SmaltiError, ToolError, UsageError
from smalti.files.tables import TABLE_SUFFIXES
from smalti.files.tables.records import open_records, trimmed
from smalti.files.text import open_text
from smalti.text.language import fold

REQUEST_NAMES = ("prompt", "request", "question", "user_input", "input", "提示词", "请求", "问题")
_ID_NAMES = ("id", "编号")
_MOST_ROWS_ABOVE_THE_HEADER = 50


def read_rows(path: Path, column: str | None = None) -> Iterator[Row]:
    """The requests in a file. A row that is no request comes with its `error`, so that it spoils no other."""
    names = (column,) if column else REQUEST_NAMES
    try:
        yield from (_of_table if path.suffix.lower() in TABLE_SUFFIXES else _of_json_lines)(path, names)
    except (OSError, ToolError) as error:
        raise SmaltiError(f"Cannot read {path}: {getattr(error, 'strerror', error)}") from error


def _of_json_lines(path: Path, names: tuple[str, ...]) -> Iterator[Row]:
    with open_text(path) as text:
        filled = ((place, line) for place, line in enumerate(text, 1) if line.strip())
        for number, (place, line) in enumerate(filled, 1):
            try:
                if number == 1 and line.lstrip().startswith("["):
                    yield from _of_json_array(line + text.read(), names)
                else:
                    yield _of_value(number, json.loads(line, parse_constant=str), names)
            except (ValueError, RecursionError) as error:
                cause = f"Line {place} is not JSON ({getattr(error, 'msg', 'it is nested too deep')})."
                yield Row(id=number, prompt=line.strip(), error=cause)


def _of_json_array(text: str, names: tuple[str, ...]) -> Iterator[Row]:
    try:
        values = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The file opens as a JSON array, but is not one: {error}.") from None
    return (_of_value(number, value, names) for number, value in enumerate(values, 1))


def _of_value(number: int, value: Any, names: tuple[str, ...]) -> Row:
    return _row(number, value if isinstance(value, dict) else {names[0]: value}, names)


def _of_table(path: Path, names: tuple[str, ...]) -> Iterator[Row]:
    """The header is the row that names the requests. Below it, nothing is taken for a total or a note."""
    records = open_records(path, None)
    rows = filter(None, (trimmed(row) for block in records.blocks() for row in records.rows_of(block)))
    above = []
    for header in rows:
        above.append(header)
        if _among(header, names) or len(above) > _MOST_ROWS_ABOVE_THE_HEADER:
            break
    if not above:
        return
    if not _among(header, names):
        raise UsageError(
            f"{path.name} has no column named {names[0]}. Its first row is: {', '.join(above[0])[:200]}. "
            "Add a header, or name the column with --column."
        )
    header = [name or f"column_{number}" for number, name in enumerate(header, 1)]
    for number, cells in enumerate((cells for cells in rows if cells != header), 1):
        if len(header) == 1:  # no one quotes a comma in a list of sentences
            cells = [f"{records.delimiter} ".join(cells)]
        row = _row(number, dict(zip(header, cells + [""] * len(header), strict=False)), names)
        overlong = "The row has more cells than the header. Put a cell that holds a separator in quotes."
        yield row.model_copy(update={"error": overlong}) if len(cells) > len(header) else row


def _row(number: int, fields: dict[str, Any], names: tuple[str, ...]) -> Row:
    prompt, given = (fields.pop(_among(fields, wanted) or "", None) for wanted in (names, _ID_NAMES))
    row_id = number if given in (None, "") else given if type(given) is int else str(given)
    if not isinstance(prompt, str):
        return Row(id=row_id, fields=fields, error=f"The row has no text under {names[0]}.")
    return Row(id=row_id, prompt=prompt, fields=fields)


def _among(present: Iterable[str], wanted: Iterable[str]) -> str | None:
    spellings = {fold(name).strip(): name for name in present}
    return next((spellings[fold(name)] for name in wanted if fold(name) in spellings), None)
