"""The folder that tools are confined to."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from smalti.errors import InvalidArgument, PathEscape, UsageError

_MACHINE_FOLDERS = {"node_modules", "__pycache__", "site-packages"}


class Workspace:
    """Turns the paths that a model writes into real ones, none of them outside `root`.

    A tool gets the run's workspace by taking a parameter of this type. New files go to `output_dir`.
    """

    def __init__(
        self, root: str | os.PathLike[str] = ".", output_dir: str | os.PathLike[str] | None = None
    ) -> None:
        self.root = Path(root).expanduser().resolve()
        if not self.root.is_dir():
            raise UsageError(f"The workspace {root} is not a folder. Check the path, or create it.")
        self.output_dir = Path(output_dir).resolve() if output_dir else self.root

    def resolve(self, path: str | os.PathLike[str]) -> Path:
        """The real location, with links followed. It need not exist."""
        text = os.fspath(path)
        if "\0" in text:
            raise InvalidArgument("A path cannot hold a NUL character.")
        portable = text.replace("\\", "/")
        first, _, rest = portable.removeprefix("./").partition("/")
        spellings = [text, portable]
        if first in ("data", self.root.name) and not os.path.lexists(self.root / first):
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

    def walk(self, folder: Path | None = None) -> Iterator[Path]:
        """The files below a folder, nearest first. Hidden ones, and links that lead outside, are left out."""
        waiting = deque([folder or self.root])
        while waiting:
            try:
                with os.scandir(waiting.popleft()) as listing:
                    entries = sorted(listing, key=lambda entry: entry.name)
            except OSError:
                continue
            for entry in entries:
                if entry.name.startswith(".") or entry.name in _MACHINE_FOLDERS:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(Path(entry.path))
                elif self.has_file(entry.path) if entry.is_symlink() else entry.is_file():
                    yield Path(entry.path)
