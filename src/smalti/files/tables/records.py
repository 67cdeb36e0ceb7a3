"""A table's file as raw rows of text, before anything is known of its shape."""

import csv
import io
import re
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from smalti.errors import InvalidArgument
from smalti.files.limits import MAX_TEXT_BYTES
from smalti.files.text import open_text
from smalti.files.workbooks import WORKBOOK_SUFFIXES, Workbook
from smalti.language import fold

Row = list[str]

TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)
_BLOCK_CHARS = 2**16
_END = "\uffff"  # read after the last line: a cell that swallows it has an unclosed quote


@dataclass(frozen=True)
class Records:
    read: Callable[[], Generator[Row]]
    """Each call starts again at the top."""
    delimiter: str = ""
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)


def open_records(path: Path, sheet: str | None) -> Records:
    return _of_sheet(path, sheet) if path.suffix.lower() in WORKBOOK_SUFFIXES else _of_text(path)


def _of_sheet(path: Path, wanted: str | None) -> Records:
    workbook = Workbook(path)
    names = workbook.sheet_names
    if wanted:
        by_number = [name for number, name in enumerate(names, 1) if str(number) == wanted.strip()]
        name = next(chain((n for n in names if fold(n).strip() == fold(wanted).strip()), by_number), None)
        if name is None:
            raise InvalidArgument(f"{path.name} has no sheet {wanted!r}. Its sheets are: {', '.join(names)}.")
    else:
        name = next((n for n in names if len(names) == 1 or any(map(any, workbook.rows(n)))), None)
        if name is None:
            raise InvalidArgument(f"{path.name} is empty: none of its sheets has a row.")
    # Opened anew each time, since calls on several threads cannot share one workbook.
    return Records(lambda: (row for row in Workbook(path).rows(name)), sheet=name, sheets=names)


def _of_text(path: Path) -> Records:
    from clevercsv import Detector

    with open_text(path) as text:
        head = [line.replace("\0", "") for line in islice(text, 60)]
    declared = re.match(r'"?sep=(.)', head[0], re.IGNORECASE) if head else None
    if declared:
        delimiter = declared[1]
    else:
        sample = "".join(line for line in head if line.strip())[:20_000]
        dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|"]) if sample else None
        delimiter = (dialect and dialect.delimiter) or ("\t" if path.suffix.lower() == ".tsv" else ",")
    csv.field_size_limit(MAX_TEXT_BYTES)

    def read() -> Generator[Row]:
        with open_text(path) as text:
            blocks = iter(lambda: (text.read(_BLOCK_CHARS) + text.readline()).replace("\0", ""), "")
            lines = islice(chain.from_iterable(map(io.StringIO, blocks)), 1 if declared else 0, None)
            end = [_END]
            for cells in csv.reader(chain(lines, ["\n", _END]), delimiter=delimiter, skipinitialspace=True):
                if cells == end:
                    return
                yield cells
        raise InvalidArgument(f'{path.name} has a quote mark (") that opens a cell and is never closed.')

    return Records(read, delimiter)


def trimmed(cells: Row) -> Row:
    """Without spaces around the cells, and without the empty cells at the end."""
    row = [cell.strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row
