"""Scans and photos as text. A page is recognised once, and its text is kept by the file's content."""

import json
import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from smalti import settings
from smalti.files.replacing import replacing
from smalti.files.scans.layout import Phrase, Scan
from smalti.files.state import kept_while_unchanged, sha256_of

if TYPE_CHECKING:
    from PIL.Image import Image

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".heic", ".heif")
_VERSION = 1
_KEPT_SECONDS = 90 * 24 * 3600
_deadline = ContextVar("deadline", default=math.inf)


class OutOfTime(Exception):
    """The pages that were read so far are kept, so the next try goes on from there."""


def is_picture(path: str | Path) -> bool:
    return str(path).lower().endswith(PICTURE_SUFFIXES)


@contextmanager
def scanning_for(seconds: float) -> Iterator[None]:
    """After so long in this block, a page that has yet to be recognised raises `OutOfTime`."""
    before = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(before)


def check_time() -> None:
    if time.monotonic() >= _deadline.get():
        raise OutOfTime


def scan_of(path: Path, page: int, draw: Callable[[], "Image"]) -> Scan:
    """`draw` gives the page's picture, and is called only if its text is not known yet."""
    kept = _folder(settings.home()) / f"{content_digest(path)}-{page}-{_VERSION}.json"
    with suppress(OSError, ValueError, TypeError):
        rows = json.loads(kept.read_bytes())
        with suppress(OSError):
            os.utime(kept)
        return Scan([[Phrase(**phrase) for phrase in row] for row in rows])
    check_time()
    from smalti.files.scans.recognising import recognise

    scan = recognise(draw())
    with suppress(OSError):  # a full disk costs only time
        kept.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(kept) as draft:
            draft.write_text(json.dumps([list(map(asdict, row)) for row in scan.rows]), encoding="utf-8")
    return scan


@kept_while_unchanged
def content_digest(path: Path) -> str:
    return sha256_of(path)[:32]


@cache
def _folder(home: Path) -> Path:
    """It holds the files' text, which must not outlive them for ever."""
    with suppress(OSError), os.scandir(home / "scans") as entries:
        for entry in entries:
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                Path(entry.path).unlink()
    return home / "scans"
