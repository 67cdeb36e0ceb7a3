"""From bytes to text, in whichever encoding they were saved."""

import io
import re
from typing import TextIO

from smalti.errors import UnsupportedFormat

TERMINAL_CODES = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B(?=\x1b\[))"
"""Colours, moves of the cursor and titles, as a log keeps them."""


def encoding_of(data: bytes, name: str) -> str:
    import chardet

    data = re.sub(TERMINAL_CODES.encode(), b"", data)  # or a coloured log would pass for binary
    encoding = chardet.detect(data, max_bytes=len(data) or 1, prefer_superset=True)["encoding"]
    if encoding is None:
        raise UnsupportedFormat(f"{name} is not plain text, so it cannot be read as text.")
    return encoding


def open_bytes_as_text(data: bytes, name: str) -> TextIO:
    return io.TextIOWrapper(io.BytesIO(data), encoding_of(data, name), errors="replace")
