"""Text files, in whichever encoding they were saved."""

import io
import re
from pathlib import Path
from typing import TextIO

from smalti.files.limits import MAX_TEXT_BYTES, check_size
from smalti.files.state import kept_while_unchanged
from smalti.text.decoding import TERMINAL_CODES, encoding_of


def open_text(path: Path) -> TextIO:
    return path.open(encoding=_examined(path)[0], errors="replace")


def open_as_shown(path: Path) -> TextIO:
    """Without a terminal's codes. It is for reading only, since an edit must keep them."""
    if not _examined(path)[1]:
        return open_text(path)
    with open_text(path) as text:
        # A move of the cursor parts what stands around it.
        shown = re.sub(
            TERMINAL_CODES, lambda code: " " * (code[0][-1] in "CGH" and code[0][1] == "["), text.read()
        )
    return io.TextIOWrapper(io.BytesIO(shown.encode()), "utf-8")


@kept_while_unchanged
def _examined(path: Path) -> tuple[str, bool]:
    check_size(path, MAX_TEXT_BYTES)
    data = path.read_bytes()
    return encoding_of(data, path.name), b"\x1b" in data
