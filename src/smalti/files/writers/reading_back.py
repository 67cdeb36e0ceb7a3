"""What a file that was just written holds, by the readers that any other file goes through."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from smalti.files.documents import open_contents
from smalti.files.tables import TABLE_SUFFIXES
from smalti.files.tables.records import open_records, trimmed
from smalti.files.writers.converting import PICTURE_SUFFIXES

_COLUMNS_NAMED = 12


@dataclass(frozen=True)
class Rows:
    header: list[str]
    count: int
    """Below the header, empty ones apart."""

    def __str__(self) -> str:
        more = ", …" if self.header[_COLUMNS_NAMED:] else ""
        return f"{self.count:,} row{'s' * (self.count != 1)}: {', '.join(self.header[:_COLUMNS_NAMED])}{more}"


def rows_in(path: Path, sheet: str | None = None) -> Rows:
    records = open_records(path, sheet)
    rows = filter(None, map(trimmed, chain.from_iterable(map(records.rows_of, records.blocks()))))
    return Rows(next(rows, []), sum(1 for _ in rows))


def read_back(path: Path) -> str:
    """Raises if it cannot be read."""
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES:
        return str(rows_in(path))
    if suffix in PICTURE_SUFFIXES:
        from PIL import Image

        with Image.open(path) as picture:
            picture.load()
            return f"a picture of {picture.width} by {picture.height} pixels"
    if suffix == ".pdf":
        from smalti.files.documents.pdf import opened_pdf

        with opened_pdf(path) as pdf:
            return f"{len(pdf)} page{'s' * (len(pdf) != 1)}"
    with open_contents(path) as contents:
        text = " ".join(contents.read().split())
    return f"{len(text):,} characters, from “{text[:60]}”"
