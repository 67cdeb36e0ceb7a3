"""What every kind of document is read into."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from smalti.errors import UnsupportedFormat
from smalti.files.limits import MAX_MARKUP_BYTES, check_archive, locked_file

_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")


@dataclass(frozen=True)
class Document:
    text: str
    counts: dict[str, int] = field(default_factory=dict)
    """Such as `page_count`."""
    warnings: list[str] = field(default_factory=list)
    pages: list[tuple[int, int]] = field(default_factory=list)
    """Where each page begins in the text, and its number."""
    scanned: Collection[int] = ()
    """The numbers of the pages whose text was recognised in a picture."""

    def page_at(self, place: int) -> int | None:
        return max((number for start, number in self.pages if start <= place), default=None)


def paged(texts: Sequence[str], scanned: Collection[int]) -> Document:
    filled = {number: text for number, text in enumerate(texts, 1) if text}
    starts = accumulate((len(text) + 2 for text in filled.values()), initial=0)
    blank = [number for number in range(1, len(texts) + 1) if number not in filled]
    told = {
        "These pages were read from a scan, so a character may be wrong": [n for n in scanned if n in filled],
        "No text was found on these pages": blank,
    }
    warnings = [
        f"{what}: {', '.join(map(str, pages[:20]))}{' and more' * bool(pages[20:])}."
        for what, pages in told.items()
        if pages
    ]
    pages = list(zip(starts, filled, strict=False))
    return Document("\n\n".join(filled.values()), {"page_count": len(texts)}, warnings, pages, scanned)


def table_row(cells: Iterable[str]) -> str:
    tidy = [" ".join(cell.split()) for cell in cells]
    return " | ".join(tidy) if any(tidy) else ""


def office_parts(path: Path) -> list[str]:
    """Office keeps both an encrypted file and one of its old formats in a compound file, not in a zip."""
    with path.open("rb") as file:
        if file.read(8) == _COMPOUND_FILE:
            if "EncryptedPackage".encode("utf-16-le") in file.read():
                raise locked_file(path)
            raise old_format(path)
    return check_archive(path, MAX_MARKUP_BYTES)


def old_format(path: Path) -> UnsupportedFormat:
    return UnsupportedFormat(f"{path.name} is in an old Office format. Save it as .docx, .pptx or .pdf.")
