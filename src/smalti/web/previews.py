"""A file as a page shows it: drawn pages, rows or text, with a quoted passage marked."""

from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from smalti.files.documents import document_in, read_document
from smalti.files.scans import OutOfTime, is_picture, scanning_for
from smalti.files.spotting import span_of
from smalti.files.tables.records import Records, Row, open_records, trimmed
from smalti.tables.sources import is_table_file
from smalti.web.locations import Location

_CHARS_SHOWN = 100_000
_ROWS_SHOWN, _COLUMNS_SHOWN, _CELL_CHARS = 200, 100, 2000
_ROWS_SEARCHED = 100_000
_SCANNING_SECONDS = 5


class Wanted(Location):
    quote: str = Field("", max_length=20_000, description="The words to mark.")
    page: int | None = Field(None, ge=1, le=1_000_000)
    line: int | None = Field(None, ge=1, le=10**9)
    box: Annotated[list[float], Field(min_length=4, max_length=4)] | None = None
    sheet: str | None = None
    start: int | None = Field(None, ge=0, le=10**12, description="The first row or character to show.")


class Pages(BaseModel):
    kind: Literal["pages"] = "pages"
    page: int
    count: int
    boxes: list[list[float]]
    has_quote: bool


class _Part(BaseModel):
    start: int
    previous: int | None
    next: int | None
    """The `start` of the parts on either side."""
    has_quote: bool


class Text(_Part):
    kind: Literal["text"] = "text"
    before: str
    marked: str
    after: str


class Sheet(_Part):
    kind: Literal["sheet"] = "sheet"
    sheet: str | None
    sheets: list[str]
    rows: list[list[str]]
    marked: list[int]


class Drawing(BaseModel):
    kind: Literal["drawing"] = "drawing"


Preview = Pages | Text | Sheet | Drawing


def preview_of(file: Path, wanted: Wanted) -> Preview:
    if is_picture(file) or file.suffix.lower() == ".pdf":
        return _pages(file, wanted)
    if file.suffix.lower() == ".svg":
        return Drawing()
    return _sheet(file, wanted) if is_table_file(file.name) else _text(file, wanted)


def _pages(file: Path, wanted: Wanted) -> Pages:
    from smalti.files.documents.showing import boxes_of, count_pages

    count, page, boxes = count_pages(file), wanted.page or 1, []
    try:
        with scanning_for(_SCANNING_SECONDS):
            page = min(wanted.page or _page_of(wanted.quote, file), count)
            boxes = boxes_of(wanted.quote, file, page) if wanted.quote else []
    except OutOfTime:
        pass
    return Pages(
        page=page, count=count, boxes=[wanted.box] if boxes and wanted.box else boxes, has_quote=bool(boxes)
    )


def _page_of(quote: str, file: Path) -> int:
    if not (quote and (span := span_of(quote, (document := read_document(file)).text))):
        return 1
    return document.page_at(span[0]) or 1


def _text(file: Path, wanted: Wanted) -> Text:
    text = document_in(file)[0].text
    near = sum(len(line) + 1 for line in text.split("\n", wanted.line - 1)[:-1]) if wanted.line else 0
    span = span_of(wanted.quote, text, near)
    start = _start_for(wanted, span and span[0], _CHARS_SHOWN)
    end = start + _CHARS_SHOWN
    first, last = (min(max(place, start), end) for place in span or (end, end))
    return Text(
        start=start,
        previous=max(start - _CHARS_SHOWN, 0) if start else None,
        next=end if end < len(text) else None,
        has_quote=bool(span),
        before=text[start:first],
        marked=text[first:last],
        after=text[last:end],
    )


def _sheet(file: Path, wanted: Wanted) -> Sheet:
    records = open_records(file, wanted.sheet)
    others = [name for name in records.sheets if name != records.sheet and not wanted.sheet]
    marked: list[int] = []
    for candidate in chain([records], (open_records(file, name) for name in others)) if wanted.quote else ():
        if marked := _rows_holding(wanted.quote, candidate):
            records = candidate
            break
    start = _start_for(wanted, marked[0] if marked else None, _ROWS_SHOWN)
    rows = _rows_of(records, start, start + _ROWS_SHOWN + 1)
    return Sheet(
        start=start,
        previous=max(start - _ROWS_SHOWN, 0) if start else None,
        next=start + _ROWS_SHOWN if rows[_ROWS_SHOWN:] else None,
        has_quote=bool(marked),
        sheet=records.sheet,
        sheets=records.sheets,
        rows=[[cell[:_CELL_CHARS] for cell in trimmed(row)[:_COLUMNS_SHOWN]] for row in rows[:_ROWS_SHOWN]],
        marked=marked,
    )


def _rows_of(records: Records, start: int, stop: int) -> list[Row]:
    with closing(records.blocks()) as blocks:
        return list(islice(chain.from_iterable(map(records.rows_of, blocks)), start, stop))


def _rows_holding(quote: str, records: Records) -> list[int]:
    text = "\n".join(" ".join(row).replace("\n", " ") for row in _rows_of(records, 0, _ROWS_SEARCHED))
    if not (span := span_of(quote, text)):
        return []
    return list(range(text.count("\n", 0, span[0]), text.count("\n", 0, span[1]) + 1))


def _start_for(wanted: Wanted, marked: int | None, size: int) -> int:
    if wanted.start is not None:
        return wanted.start
    return marked - size // 2 if marked and marked > size * 0.9 else 0
