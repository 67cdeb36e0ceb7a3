"""A table's file as raw rows of text, before anything is known of its shape."""

import csv
import io
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from smalti.errors import InvalidArgument
from smalti.files.limits import MAX_TEXT_BYTES
from smalti.files.text import open_text
from smalti.files.workbooks import WORKBOOK_SUFFIXES, Workbook
from smalti.text.language import fold

Row = list[str]
Block = list[Row] | str
"""Some rows. Lines with no quote mark stay one text, which is split into columns several times faster."""

TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)
_BLOCK_CHARS = 2**18
_BLOCK_CELLS = 10_000


@dataclass(frozen=True)
class Records:
    blocks: Callable[[], Generator[Block]]
    """Each call starts again at the top."""
    delimiter: str = ""
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)

    def rows_of(self, block: Block) -> list[Row]:
        return _parse(block, self.delimiter) if isinstance(block, str) else block

    def columns_of(self, block: Block, width: int) -> list[Sequence[str]] | None:
        """None unless every row has that many cells."""
        if not isinstance(block, str):
            return list(zip(*block, strict=True)) if set(map(len, block)) == {width} else None
        mark, rows = self.delimiter, block.count("\n")
        cells = block.replace("\n", f"{mark}\n{mark}").split(mark)[:-1]
        if len(cells) != rows * (width + 1) or cells[width :: width + 1].count("\n") != rows:
            return None
        return [cells[i :: width + 1] for i in range(width)]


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

    def blocks() -> Generator[Block]:
        # Opened anew each time, since calls on several threads cannot share one workbook.
        for row in (rows := iter(Workbook(path).rows(name))):
            yield [row, *islice(rows, _BLOCK_CELLS // (len(row) + 1))]

    return Records(blocks, sheet=name, sheets=names)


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
        found = dialect and dialect.delimiter
        is_stray = (
            found and sample.count("\n") > 2 and sum(found in line for line in head) < 2
        )  # in one column
        delimiter = (not is_stray and found) or ("\t" if path.suffix.lower() == ".tsv" else ",")
    csv.field_size_limit(MAX_TEXT_BYTES)

    def lines_after(text: TextIO) -> Iterator[str]:
        yield from (line.replace("\0", "") for line in iter(text.readline, ""))
        raise InvalidArgument(f'{path.name} has a quote mark (") that opens a cell and is never closed.')

    def blocks() -> Generator[Block]:
        with open_text(path) as text:
            if declared:
                text.readline()
            while read := text.read(_BLOCK_CHARS) + text.readline():
                block = read.replace("\0", "").removesuffix("\n") + "\n"
                # With spaces as the separator, several in a row count as one.
                is_plain = '"' not in block and delimiter != " "
                yield block if is_plain else _parse(block, delimiter, lines_after(text))

    return Records(blocks, delimiter)


def _parse(block: str, delimiter: str, lines_after: Iterable[str] = ()) -> list[Row]:
    """A quoted cell may run on past the block's end."""
    reader = csv.reader(chain(io.StringIO(block), lines_after), delimiter=delimiter, skipinitialspace=True)
    rows, lines = [], block.count("\n")
    while reader.line_num < lines:
        rows.append(next(reader))
    return rows


def trimmed(cells: Row) -> Row:
    """Without spaces around the cells, and without the empty cells at the end."""
    row = [cell.strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row
