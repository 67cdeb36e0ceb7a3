"""From bytes to text, in whichever encoding they were saved."""

import io
from typing import TextIO

from smalti.errors import UnsupportedFormat


def encoding_of(data: bytes, name: str) -> str:
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data) or 1, prefer_superset=True)["encoding"]
    if encoding is None:
        raise UnsupportedFormat(f"{name} is not plain text, so it cannot be read as text.")
    return encoding


def open_bytes_as_text(data: bytes, name: str) -> TextIO:
    return io.TextIOWrapper(io.BytesIO(data), encoding_of(data, name), errors="replace")
