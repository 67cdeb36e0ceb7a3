"""Text files, in whichever encoding they were saved."""

from pathlib import Path
from typing import TextIO

from smalti.decoding import encoding_of
from smalti.files.limits import MAX_TEXT_BYTES, check_size
from smalti.files.state import kept_while_unchanged


def open_text(path: Path) -> TextIO:
    return path.open(encoding=_file_encoding(path), errors="replace")


@kept_while_unchanged
def _file_encoding(path: Path) -> str:
    check_size(path, MAX_TEXT_BYTES)
    return encoding_of(path.read_bytes(), path.name)
