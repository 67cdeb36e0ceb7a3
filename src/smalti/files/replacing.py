"""Changes a file in one step."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

DRAFT_PREFIX = ".smalti-"


@contextmanager
def replacing(path: Path, mode: int | None = None) -> Iterator[Path]:
    """A draft to fill, which then takes the file's place in one step, so a failure loses nothing."""
    draft = path.with_name(f"{DRAFT_PREFIX}{secrets.token_hex(6)}")
    try:
        draft.touch(0o666 if mode is None else 0o600, exist_ok=False)
        yield draft
        if mode is not None:
            draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_durably(path: Path, data: bytes, mode: int | None = None) -> None:
    """Once this returns, the data outlives a power cut. `mode` is for a new file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else mode
    with replacing(path, mode) as draft, draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    with suppress(OSError):  # Windows cannot open a folder, and some file systems cannot sync one
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
