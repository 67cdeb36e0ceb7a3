"""What every kind of document is read into."""

from collections.abc import Iterable
from dataclasses import dataclass, field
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
