"""Extracts as the rows of a table."""

import datetime
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from smalti.files.writers import grids
from smalti.files.writers.grids import Noted, Row
from smalti.specialists.extraction.fields import Cell, Extract, Field

NOT_FOUND = "Not found."


def rows_of(extract: Extract, fields: Sequence[Field]) -> Iterator[dict[str, Cell]]:
    """A document's own values are repeated on each of its rows. One with no rows still has one."""
    for row in extract.rows or [{}]:
        yield {
            field.name: (row if field.repeats else extract.cells).get(field.name, Cell()) for field in fields
        }


def doubts_in(row: dict[str, Cell], extract: Extract) -> dict[str, str]:
    """An empty cell needs a look too, unless the whole file could not be read."""
    missing = NOT_FOUND if extract.cells or extract.rows or not extract.error else ""
    doubts = {name: cell.doubt or (missing if cell.value is None else "") for name, cell in row.items()}
    return {name: doubt for name, doubt in doubts.items() if doubt and not row[name].corrected}


def typed_value(cell: Cell, field: Field) -> str | int | Decimal | datetime.date | None:
    if cell.value is None or field.type == "text":
        return cell.value
    if field.type == "date":
        return datetime.date.fromisoformat(cell.value)
    return Decimal(cell.value) if "." in cell.value else int(cell.value)


def source_of(cell: Cell) -> str:
    found = f"{cell.quote.place}: “{cell.quote.text}”" if cell.quote else ""
    return f"Corrected by hand. {found}".strip() if cell.corrected else found


def table_of(extracts: Iterable[tuple[str, Extract]], fields: Sequence[Field]) -> Iterator[Row]:
    yield ["file", *(field.name for field in fields), "doubts"]
    for name, extract in extracts:
        for row in rows_of(extract, fields):
            doubts = doubts_in(row, extract)
            told = " ".join(
                [extract.error, *(f"{column}: {doubt}" for column, doubt in doubts.items())]
            ).strip()
            cells = (noted(row[f.name], typed_value(row[f.name], f), doubts.get(f.name, "")) for f in fields)
            yield [name, *cells, Noted(told, "", bool(extract.error))]


def noted(cell: Cell, value: grids.Value, doubt: str) -> Noted:
    return Noted(value, f"{doubt}\n{source_of(cell)}".strip(), bool(doubt))


def sources_of(extracts: Iterable[tuple[str, Extract]], fields: Sequence[Field]) -> Iterator[Row]:
    yield ["file", "row", "field", "as written", "source", "doubt"]
    number = 1
    for name, extract in extracts:
        for row in rows_of(extract, fields):
            number += 1
            for column, cell in ((column, cell) for column, cell in row.items() if source_of(cell)):
                yield [name, number, column, cell.written, source_of(cell), cell.doubt]
