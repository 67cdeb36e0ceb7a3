"""How large a file may be. Each limit is checked before the work that it guards against."""

import zipfile
from pathlib import Path

from smalti.errors import InvalidArgument, UnsupportedFormat

MIB = 2**20
MAX_TEXT_BYTES = 200 * MIB
MAX_SEARCHED_TEXT_BYTES = 20 * MIB
MAX_DOCUMENT_BYTES = 60 * MIB
MAX_MEDIA_BYTES = 20 * MIB
MAX_UNPACKED_BYTES = 500 * MIB
MAX_MARKUP_BYTES = 60 * MIB
"""Of the XML in a Word or PowerPoint file, which takes many times its size once it is parsed."""
MAX_PARTS = 30_000
MAX_PAGES = 5000
MAX_SCANNED_PAGES = 1000
MAX_PIXELS = 110_000_000


def check_size(path: Path, limit: int) -> None:
    if path.stat().st_size > limit:
        raise InvalidArgument(f"{path.name} is over the limit of {limit // MIB} MiB. Split it up.")


def check_pages(path: Path, pages: int) -> None:
    if pages > MAX_PAGES:
        raise InvalidArgument(
            f"{path.name} has {pages:,} pages, which is over the limit of {MAX_PAGES:,}. Split it up."
        )


def check_scanned_pages(path: Path, pages: int) -> None:
    if pages > MAX_SCANNED_PAGES:
        raise InvalidArgument(
            f"{path.name} is over the limit of {MAX_SCANNED_PAGES:,} scanned pages. Split it up."
        )


def check_archive(path: Path, markup_limit: int = MAX_UNPACKED_BYTES) -> list[str]:
    """The names of an Office file's parts, provided that they unpack to a size that can be read."""
    try:
        with zipfile.ZipFile(path) as archive:
            parts = archive.infolist()
            markup = sum(part.file_size for part in parts if part.filename.endswith(".xml"))
            unpacked = sum(part.file_size for part in parts)
            for size, limit in ((unpacked, MAX_UNPACKED_BYTES), (markup, markup_limit)):
                if size > limit:
                    raise InvalidArgument(
                        f"{path.name} is too large when unpacked: the limit is {limit // MIB} MiB."
                    )
            if len(parts) > MAX_PARTS:
                raise InvalidArgument(f"{path.name} has more parts than the limit of {MAX_PARTS:,}.")
            if damaged := archive.testzip():  # also finds a part that is larger than it claims
                raise zipfile.BadZipFile(f"its part {damaged} is broken")
            return archive.namelist()
    except (InvalidArgument, PermissionError):
        raise
    except Exception as error:  # each kind of compression has errors of its own
        raise damaged_file(path, error) from error


def damaged_file(path: Path, cause: Exception) -> UnsupportedFormat:
    return UnsupportedFormat(
        f"{path.name} is damaged, or is not the {path.suffix.lower()} file that its name says ({cause})."
    )


def locked_file(path: Path) -> UnsupportedFormat:
    return UnsupportedFormat(f"{path.name} is protected by a password. Save a copy without one.")
