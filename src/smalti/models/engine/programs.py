"""The builds of llama.cpp's server that this machine has. The bundled one is always among them."""

import hashlib
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from smalti import settings
from smalti.errors import UsageError

PROGRAM_NAME = "llama-server.exe" if sys.platform == "win32" else "llama-server"
BUILT, RELEASE = "built", "release"


@dataclass(frozen=True)
class Program:
    name: str
    path: Path | None = None
    """None for the one inside the `xllamacpp` package."""

    def __str__(self) -> str:
        return str(self.path or "the bundled llama.cpp")

    @property
    def version(self) -> str:
        """Changes when the program is replaced."""
        from importlib.metadata import version

        if self.path is None:
            return version("xllamacpp")
        state = self.path.stat()
        return hashlib.sha256(ascii((self.path, state.st_size, state.st_mtime_ns)).encode()).hexdigest()[:12]


BUNDLED = Program("bundled")


def programs_folder() -> Path:
    return settings.home() / "servers"


def programs() -> list[Program]:
    """Those to choose among, or only the one that the user named."""
    if named := settings.text("ENGINE"):
        return [_named(named)]
    found = [
        Program(name, path)
        for name in (BUILT, RELEASE)
        for path in (programs_folder() / name).rglob(PROGRAM_NAME)
    ]
    # A relative one is in the current folder, which may have come from someone else.
    if (own := shutil.which(PROGRAM_NAME)) and Path(own).is_absolute():
        found.append(Program("yours", Path(own)))
    return [BUNDLED, *found]


def _named(setting: str) -> Program:
    if setting.lower() == BUNDLED.name:
        return BUNDLED
    if not (path := shutil.which(str(Path(setting).expanduser()))):
        raise UsageError(f"SMALTI_ENGINE must be `bundled` or the path of a llama-server, not {setting!r}.")
    return Program("yours", Path(path).absolute())
