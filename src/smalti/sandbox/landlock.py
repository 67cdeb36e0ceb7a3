"""The walls that need nothing installed: the kernel's Landlock for files, and seccomp for the rest."""

import ctypes
import functools
import json
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from smalti.files.workspace import PROTECTED_NAMES
from smalti.sandbox import seccomp
from smalti.sandbox.base import Limits
from smalti.sandbox.stand_in import stand_in_for
from smalti.sandbox.walls import Entrance, failure_of, home_within, programs

# From the kernel's landlock.h.
_CREATE_RULESET, _ASK_FOR_THE_VERSION = 444, 1
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 1 << 1, 1 << 2, 1 << 3, 1 << 14
_EVERYTHING = (1 << 15) - 1
_SCOPE_SIGNAL = 1 << 1
_FIRST_TO_GUARD_TRUNCATING, _FIRST_TO_GUARD_SIGNALS = 3, 6

_READING = _EXECUTE | _READ_FILE | _READ_DIR
_OF_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
_ABOUT_THE_MACHINE = ("/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu")


@functools.cache
def obstacle() -> str | None:
    """Why Landlock cannot be used here, if it cannot."""
    if sys.platform != "linux" or not seccomp.is_supported():
        return "Landlock needs Linux on x86-64 or ARM64."
    if _version() < _FIRST_TO_GUARD_TRUNCATING:
        return "Landlock needs Linux 6.2 or later, and must be switched on."
    return None if (failure := failure_of(walls)) is None else f"Landlock does not work here ({failure})."


@contextmanager
def walls(workspace: Path, writable: Path | None, limits: Limits) -> Iterator[Entrance]:
    home, folder = home_within(workspace), workspace
    with ExitStack() as stack:
        temporary = Path(stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)))
        # Landlock can only allow, so a folder that may be written can hold nothing that may not.
        if writable == workspace and (home or any(os.path.lexists(workspace / n) for n in PROTECTED_NAMES)):
            writable = folder = stack.enter_context(stand_in_for(workspace, home))
        rights = [(path, _READING) for path in (*programs(), *map(Path, _ABOUT_THE_MACHINE))]
        rights += [(Path(device), _OF_A_FILE) for device in _DEVICES]
        rights += [(workspace, _READ_DIR), *((path, _READING) for path in _all_but(home, workspace))]
        rights += [(path, _EVERYTHING) for path in (temporary, writable) if path]
        guards_signals = _version() >= _FIRST_TO_GUARD_SIGNALS
        orders = {
            "parent": os.getpid(),
            "guarded": [_EVERYTHING, 0, _SCOPE_SIGNAL if guards_signals else 0],
            "rights": [(str(p), r if p.is_dir() else r & _OF_A_FILE) for p, r in rights if p.exists()],
            "filter": seccomp.landlock_filter(may_signal=guards_signals).hex(),
        }
        (written := temporary / "orders.json").write_text(json.dumps(orders))
        command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("warden.py")), str(written)]
        yield Entrance(command, folder, str(temporary), has_own_processes=False)


def _all_but(hidden: Path | None, workspace: Path) -> list[Path]:
    """A rule on a link would hold for its target, wherever that is."""
    if not hidden:
        return [workspace]
    above = [folder for folder in hidden.parents if folder.is_relative_to(workspace)]
    beside = (entry for folder in above for entry in folder.iterdir())
    return [entry for entry in beside if not (hidden.is_relative_to(entry) or entry.is_symlink())]


def _version() -> int:
    return int(ctypes.CDLL(None).syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), _ASK_FOR_THE_VERSION))
