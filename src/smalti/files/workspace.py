"""The folder that tools are confined to."""

import copy
import os
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from smalti import settings
from smalti.errors import InvalidArgument, PathEscape, UsageError
from smalti.files.changes import Changes
from smalti.messages import new_run_id

PROTECTED_NAMES = (".git", ".mcp.json")
_MACHINE_FOLDERS = {"node_modules", "__pycache__", "site-packages"}


class Workspace:
    """Turns the paths that a model writes into real ones, none of them outside `root`.

    A tool gets the run's workspace by taking a parameter of this type. New files go to `output_dir`.
    What is written or deleted through `changes` can be undone.
    """

    def __init__(
        self, root: str | os.PathLike[str] = ".", output_dir: str | os.PathLike[str] | None = None
    ) -> None:
        self.root = Path(root).expanduser().resolve()
        if not self.root.is_dir():
            raise UsageError(f"The workspace {root} is not a folder. Check the path, or create it.")
        self.output_dir = Path(output_dir).resolve() if output_dir else self.root
        self.changes = Changes(self.root, new_run_id())

    def resolve(self, path: str | os.PathLike[str], *, exactly: bool = False) -> Path:
        """The real location, with links followed. It need not exist."""
        text = os.fspath(path)
        if "\0" in text:
            raise InvalidArgument("A path cannot hold a NUL character.")
        portable = text.replace("\\", "/")
        first, _, rest = portable.removeprefix("./").partition("/")
        spellings = [text, portable]
        if not exactly and first in ("data", self.root.name) and not os.path.lexists(self.root / first):
            spellings.append(rest)  # the workspace's own name, put in front
        chosen = next((spelling for spelling in spellings if os.path.lexists(self.root / spelling)), portable)
        # Twice, because realpath leaves the rest of a path unresolved once it meets a loop of links.
        real = Path(os.path.realpath(os.path.realpath(self.root / chosen)))
        if not real.is_relative_to(self.root):
            raise PathEscape(f"{text} is outside the workspace. Use a path inside it.")
        return real

    def file(self, path: str | os.PathLike[str]) -> Path:
        real = self.resolve(path)
        if not os.path.exists(real):  # noqa: PTH110 (Path.exists raises for an over-long name)
            raise FileNotFoundError(f"File not found: {path}.")
        if not real.is_file():
            raise InvalidArgument(
                f"{path} is {'a folder' if real.is_dir() else 'a device or pipe'}, not a file."
            )
        return real

    def folder(self, path: str | os.PathLike[str]) -> Path:
        real = self.resolve(path)
        if real.is_file():
            raise InvalidArgument(f"{path} is a file, not a folder.")
        if not real.is_dir():
            raise FileNotFoundError(f"Folder not found: {path}.")
        return real

    def has_file(self, path: str) -> bool:
        try:
            return self.resolve(path).is_file()
        except (OSError, ValueError):
            return False

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def target(self, path: str, *, follow_link: bool = True) -> Path:
        """The real location of something to change. It need not exist."""
        written = Path(path.replace("\\", "/"))
        plain = follow_link or written.name in ("", "..")
        real = (
            self.resolve(path, exactly=True)
            if plain
            else self.resolve(written.parent, exactly=True) / written.name
        )
        if real == self.root:
            raise InvalidArgument("That is the workspace itself. Name a file inside it.")
        self.check_unprotected(real)
        return real

    def check_unprotected(self, path: Path) -> None:
        parts = {part.casefold() for part in path.relative_to(self.root).parts}
        own = (
            folder.resolve() for folder in (settings.home(), Path(sys.prefix, "lib"), Path(sys.prefix, "bin"))
        )
        is_smaltis = any(path.is_relative_to(folder) and folder.is_relative_to(self.root) for folder in own)
        if is_smaltis or parts.intersection(PROTECTED_NAMES):
            raise PermissionError(f"{self.relative(path)} is protected: it decides what programs may run.")

    def for_run(self, run_id: str) -> "Workspace":
        """The same folder, with its changes recorded under this id."""
        own = copy.copy(self)
        own.changes = Changes(self.root, run_id, is_one_run=True)
        return own

    def walk(self, folder: Path | None = None) -> Iterator[str]:
        """The relative paths of the files below a folder, nearest first.

        Hidden ones, and links that lead outside, are left out.
        """
        waiting = deque([self._prefix_of(folder)])
        while waiting:
            for path, is_folder in self._entries(waiting.popleft()):
                if is_folder:
                    waiting.append(f"{path}/")
                else:
                    yield path

    def entries(self, folder: Path) -> Iterator[tuple[str, bool]]:
        """What `walk` would meet in this folder itself, each with whether it is a folder."""
        return self._entries(self._prefix_of(folder))

    def _prefix_of(self, folder: Path | None) -> str:
        return f"{self.relative(folder)}/" if folder and folder != self.root else ""

    def _entries(self, prefix: str) -> Iterator[tuple[str, bool]]:
        try:
            with os.scandir(self.root / prefix) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            return
        for entry in entries:
            if entry.name.startswith((".", "~$")) or entry.name in _MACHINE_FOLDERS:  # ~$: Office's locks
                continue
            if entry.is_dir(follow_symlinks=False):
                yield prefix + entry.name, True
            elif self.has_file(entry.path) if entry.is_symlink() else entry.is_file():
                yield prefix + entry.name, False
