"""Tells whether a file has changed."""

import functools
import hashlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_CLOCK_TICK_NS = 20_000_000


def file_state(path: str | Path) -> str:
    """Differs whenever the content may, without reading it. The change time cannot be set back."""
    found = os.stat(path)  # noqa: PTH116 (a Path for each of many thousand files is slow)
    state = f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
    now = time.time_ns()
    # A second write within one tick of the file system's clock would leave the times as they are.
    return f"{state} {now}" if abs(now - found.st_ctime_ns) < _CLOCK_TICK_NS else state


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def kept_while_unchanged(read: Callable[Concatenate[Path, P], T]) -> Callable[Concatenate[Path, P], T]:
    """Remembers what was read from the last few files."""

    @functools.lru_cache(maxsize=8)
    def remembered(state: str, path: Path, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return read(path, *args, **kwargs)

    @functools.wraps(read)
    def reading(path: Path, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return remembered(file_state(path), path, *args, **kwargs)  # type: ignore[arg-type]

    return reading
