"""The walls on Linux: new namespaces, in which only the system's programs and the workspace can be seen."""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from smalti import settings
from smalti.files.workspace import PROTECTED_NAMES
from smalti.sandbox.base import Limits
from smalti.sandbox.seccomp import socket_filter

INSTALL = "Install it with `sudo apt install bubblewrap`, or your Linux system's own package manager."

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_SYSTEM_SETTINGS = ("alternatives", "ld.so.cache", "localtime", "fonts", "mime.types", "python3")
_NAMESPACES = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session")


def obstacle() -> str | None:
    """Why bubblewrap cannot be used here, if it cannot."""
    program = shutil.which("bwrap")
    return _try_out(program) if program else f"bubblewrap is not installed. {INSTALL}"


@contextmanager
def walls(workspace: Path, writable: bool, limits: Limits) -> Iterator[tuple[list[str], int]]:
    """What goes before a command, and a file descriptor that it must inherit."""
    program = shutil.which("bwrap") or "bwrap"
    size = ["--size", str(limits.file_bytes)] if "--size" in _usage(program) else []
    mounts = [(Path(path), [*size, "--tmpfs", path]) for path in ("/tmp", "/dev/shm")]
    mounts += [(path, _read_only(path)) for path in _programs()]
    mounts.append((workspace, ["--bind" if writable else "--ro-bind", str(workspace), str(workspace)]))
    guarded = [workspace / name for name in PROTECTED_NAMES if not (workspace / name).is_symlink()]
    mounts += [(path, _read_only(path)) for path in guarded]
    home = settings.home().resolve()
    if home.is_relative_to(workspace):  # it holds keys, and what the user has allowed
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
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
        yield arguments, rules.fileno()


def _read_only(path: Path) -> list[str]:
    return ["--ro-bind-try", str(path), str(path)]


def _programs() -> list[Path]:
    """Only parts of Python's prefix: the rest of that folder may be the user's own files."""
    prefixes = {Path(sys.prefix), Path(sys.base_prefix), Path(sys.base_prefix).resolve()}
    link = Path(sys.executable)
    while link.is_symlink():
        link = Path(os.path.normpath(link.parent / link.readlink()))
        prefixes.add(link.parent.parent)
    python = [prefix / part for prefix in prefixes for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    system = [*map(Path, _SYSTEM), *(Path("/etc", name) for name in _SYSTEM_SETTINGS)]
    others = [path for path in python if not any(map(path.is_relative_to, system))]
    return [*system, *sorted(others)]


@functools.cache
def _usage(program: str) -> str:
    return subprocess.run([program, "--help"], capture_output=True, text=True, check=False).stdout


@functools.cache
def _try_out(program: str) -> str | None:
    """Containers and some systems forbid the namespaces that it needs."""
    with tempfile.TemporaryDirectory() as folder, walls(Path(folder), False, Limits()) as (arguments, rules):
        command = [*arguments, sys.executable, "-I", "-S", "-c", ""]
        done = subprocess.run(command, capture_output=True, text=True, pass_fds=[rules], check=False)
    if not done.returncode:
        return None
    return f"bubblewrap does not work here ({done.stderr.strip()}). The system must allow user namespaces."
