"""What bubblewrap and Landlock have in common: what a program may see, and how it is started."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from smalti import settings
from smalti.sandbox.base import Limits

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_SYSTEM_SETTINGS = ("alternatives", "ld.so.cache", "localtime", "fonts", "mime.types", "python3")


@dataclass(frozen=True)
class Entrance:
    command: Sequence[str]
    """What goes before the program's own."""
    folder: Path
    """Where it starts."""
    temporary: str
    """The folder for its temporary files."""
    inherited: Sequence[int] = ()
    """File descriptors that the command needs."""
    has_own_processes: bool = True
    """Whether the kernel counts its processes apart from the user's others."""


Walls = Callable[[Path, Path | None, Limits], AbstractContextManager[Entrance]]
"""From the workspace, the folder that may be written if any, and the limits."""


def programs() -> list[Path]:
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


def home_within(workspace: Path) -> Path | None:
    """Smalti's own folder must then be hidden: it holds keys, and what the user has allowed."""
    if not (home := settings.home().resolve()).is_relative_to(workspace):
        return None
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def failure_of(walls: Walls) -> str | None:
    """What an empty program says behind them, if it fails."""
    with TemporaryDirectory() as folder, walls(Path(folder), None, Limits()) as entrance:
        done = subprocess.run(
            [*entrance.command, sys.executable, "-I", "-S", "-c", ""],
            capture_output=True,
            text=True,
            pass_fds=entrance.inherited,
            start_new_session=True,
        )
    return done.stderr.strip().rpartition("\n")[2] if done.returncode else None
