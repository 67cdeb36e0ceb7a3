"""Text files, in whichever encoding they were saved."""

import io
from pathlib import Path
from typing import TextIO

from smalti.errors import InvalidArgument, UnsupportedFormat

MAX_FILE_BYTES = 200 * 2**20


def open_bytes_as_text(data: bytes, name: str) -> TextIO:
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data) or 1, prefer_superset=True)["encoding"]
    if encoding is None:
        raise UnsupportedFormat(f"{name} is not plain text, so it cannot be read as text.")
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace")


def open_text(path: Path) -> TextIO:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InvalidArgument(f"{path.name} is over the limit of {MAX_FILE_BYTES >> 20} MiB. Split it up.")
    return open_bytes_as_text(path.read_bytes(), path.name)
