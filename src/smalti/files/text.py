"""Text files, in whichever encoding they were saved."""

import io
from pathlib import Path
from typing import TextIO

from smalti.errors import UnsupportedFormat
from smalti.files.limits import MAX_TEXT_BYTES, check_size
from smalti.files.state import kept_while_unchanged


def encoding_of(data: bytes, name: str) -> str:
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data) or 1, prefer_superset=True)["encoding"]
    if encoding is None:
        raise UnsupportedFormat(f"{name} is not plain text, so it cannot be read as text.")
    return encoding


def open_bytes_as_text(data: bytes, name: str) -> TextIO:
    return io.TextIOWrapper(io.BytesIO(data), encoding_of(data, name), errors="replace")


def open_text(path: Path) -> TextIO:
    return path.open(encoding=_file_encoding(path), errors="replace")


@kept_while_unchanged
def _file_encoding(path: Path) -> str:
    check_size(path, MAX_TEXT_BYTES)
    return encoding_of(path.read_bytes(), path.name)
