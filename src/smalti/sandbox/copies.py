"""A copy of the workspace that a program may change. It holds only the differences."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from smalti.errors import InvalidArgument
from smalti.files.changes import contents_of
from smalti.files.limits import MIB

_MOST_REMOVALS_BYTES = 8 * MIB


@dataclass(frozen=True)
class Copy:
    folder: Path
    made_at: int = field(default_factory=time.time_ns)

    @property
    def files(self) -> Path:
        """What lies here is seen in place of the workspace's own."""
        return self.folder / "files"

    @property
    def removals(self) -> Path:
        return self.folder / "removals"

    def written(self) -> dict[str, Path]:
        """Files and folders. The program could put anything here, so no link is followed."""
        found = contents_of(self.files)[1:]
        plain = (path for path in found if not path.is_symlink() and (path.is_file() or path.is_dir()))
        return {path.relative_to(self.files).as_posix(): path for path in plain}

    def removed(self) -> list[str]:
        if self.removals.is_symlink() or not self.removals.is_file():
            return []
        if self.removals.stat().st_size > _MOST_REMOVALS_BYTES:
            raise InvalidArgument("The program removed too many files to show for approval.")
        paths = []
        for line in self.removals.read_bytes().splitlines():
            with suppress(ValueError, RecursionError):
                paths.append(str(json.loads(line)))
        return list(dict.fromkeys(paths))


@contextmanager
def new_copy() -> Iterator[Copy]:
    with TemporaryDirectory(prefix="smalti-copy-", ignore_cleanup_errors=True) as folder:
        (copy := Copy(Path(folder).resolve())).files.mkdir()
        yield copy
