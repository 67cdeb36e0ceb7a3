"""Keeps two runs, in one process or in several, from changing a file at the same time."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from smalti import settings
from smalti.errors import StorageError

MOST_SECONDS_WAITED = 25


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """A thread may take the same file's lock again, but no other file's: all files share 256 locks."""
    from filelock import FileLock, Timeout

    folder = settings.home() / "locks"
    name = hashlib.sha256(os.fsencode(str(path).casefold())).hexdigest()[:2]
    with ExitStack() as held:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = FileLock(folder / name, is_singleton=True)
            held.enter_context(lock.acquire(MOST_SECONDS_WAITED, poll_interval=0.005))
        except Timeout:
            raise StorageError(
                f"Another run has been changing {path.name} for too long. Try again."
            ) from None
        except OSError as error:
            raise StorageError.writing(folder, error) from error
        yield
