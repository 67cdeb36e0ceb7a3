"""The walls on Linux: new namespaces, in which only the system's programs and the workspace can be seen."""

import functools
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from smalti.files.workspace import PROTECTED_NAMES
from smalti.sandbox.base import Limits
from smalti.sandbox.seccomp import socket_filter
from smalti.sandbox.walls import Entrance, failure_of, home_within, programs

INSTALL = "Install it with `sudo apt install bubblewrap`, or your Linux system's own package manager."

_NAMESPACES = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session")


def obstacle() -> str | None:
    """Why bubblewrap cannot be used here, if it cannot."""
    program = shutil.which("bwrap")
    return _try_out(program) if program else f"bubblewrap is not installed. {INSTALL}"


@contextmanager
def walls(workspace: Path, writable: Path | None, limits: Limits) -> Iterator[Entrance]:
    program = shutil.which("bwrap") or "bwrap"
    size = ["--size", str(limits.file_bytes)] if "--size" in _usage(program) else []
    mounts = [(Path(path), [*size, "--tmpfs", path]) for path in ("/tmp", "/dev/shm")]
    mounts += [(path, _read_only(path)) for path in programs()]
    mounts += [] if writable == workspace else [(workspace, _read_only(workspace))]
    mounts += [(writable, ["--bind", str(writable), str(writable)])] if writable else []
    guarded = [workspace / name for name in PROTECTED_NAMES if not (workspace / name).is_symlink()]
    mounts += [(path, _read_only(path)) for path in guarded]
    if home := home_within(workspace):
        mounts.append((home, ["--tmpfs", str(home), "--remount-ro", str(home)]))
    mounts.sort(key=lambda mount: len(mount[0].parts))  # what lies deeper is mounted over the rest
    with tempfile.TemporaryFile() as rules:
        rules.write(socket_filter())
        rules.seek(0)
        arguments = [
            *(program, *_NAMESPACES, "--proc", "/proc", "--dev", "/dev"),
            *(["--disable-userns"] if "--disable-userns" in _usage(program) else []),
            *(["--seccomp", str(rules.fileno())] if socket_filter() else []),
            *(argument for _, mount in mounts for argument in mount),
            *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(workspace), "--"),
        ]
        yield Entrance(arguments, workspace, "/tmp", [rules.fileno()])


def _read_only(path: Path) -> list[str]:
    return ["--ro-bind-try", str(path), str(path)]


@functools.cache
def _usage(program: str) -> str:
    return subprocess.run([program, "--help"], capture_output=True, text=True, check=False).stdout


@functools.cache
def _try_out(program: str) -> str | None:
    """Containers and some systems forbid the namespaces that it needs."""
    if (failure := failure_of(walls)) is None:
        return None
    return f"bubblewrap does not work here ({failure}). The system must allow user namespaces."
