"""A copy of the workspace for a command to work in, whose changes are then carried over."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from smalti.errors import NotAllowed
from smalti.files.changes import remove
from smalti.files.limits import MIB
from smalti.files.replacing import replacing
from smalti.files.workspace import PROTECTED_NAMES

MOST_FILES = 50_000
MOST_BYTES = 1024 * MIB

_Listing = dict[Path, os.stat_result]
"""Each folder stands before what it holds."""


@contextmanager
def stand_in_for(workspace: Path, home: Path | None) -> Iterator[Path]:
    """What is protected, and folders of installed packages, are links, through which nothing is written."""
    linked = {entry.name for entry in workspace.iterdir() if _is_packages(entry)}.union(PROTECTED_NAMES)
    left_out = {*map(Path, linked), *([home.relative_to(workspace)] if home else [])}
    found = _listing(workspace, left_out)
    if home == workspace or len(found) > MOST_FILES or sum(s.st_size for s in found.values()) > MOST_BYTES:
        raise NotAllowed(
            f"Without bubblewrap, a command here runs in a copy of at most {MOST_FILES:,} files and "
            f"{MOST_BYTES // MIB} MiB, outside SMALTI_HOME. Install bubblewrap, or choose another workspace."
        )
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (copy := Path(folder, workspace.name)).mkdir()
        for path in found:
            _copy(workspace / path, copy / path)
        for name in (name for name in linked if (workspace / name).exists()):
            (copy / name).symlink_to(workspace / name)
        before = _listing(copy, left_out)
        yield copy
        _carry_over(before, _listing(copy, left_out), copy, workspace)


def _is_packages(entry: Path) -> bool:
    return entry.name == "node_modules" or (entry / "pyvenv.cfg").exists()


def _listing(top: Path, left_out: set[Path]) -> _Listing:
    found, folders = {}, [Path()]
    for folder in folders:
        for path in (folder / entry.name for entry in (top / folder).iterdir()):
            mode = (state := (top / path).lstat()).st_mode
            if path not in left_out and (stat.S_ISDIR(mode) or stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
                found[path] = state
                folders += [path] if stat.S_ISDIR(mode) else []
    return found


def _carry_over(before: _Listing, after: _Listing, copy: Path, workspace: Path) -> None:
    for path, was in reversed(before.items()):
        if path not in after or stat.S_IFMT(after[path].st_mode) != stat.S_IFMT(was.st_mode):
            with suppress(OSError):  # a folder that holds something which the copy did not
                remove(workspace / path)
    for path, now in after.items():
        target = workspace / path
        if (path not in before or _state(now) != _state(before[path])) and (
            target.parent.resolve() == target.parent
        ):
            _copy(copy / path, target)


def _state(found: os.stat_result) -> tuple[int, ...]:
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _copy(source: Path, target: Path) -> None:
    if source.is_symlink():
        target.unlink(missing_ok=True)
        target.symlink_to(source.readlink())
    elif source.is_dir():
        target.mkdir(exist_ok=True)
    else:
        with replacing(target) as draft:
            shutil.copy2(source, draft)
