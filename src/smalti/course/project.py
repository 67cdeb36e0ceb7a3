"""The folder that holds `code/`, `skills/`, `configs/` and `data/`."""

import sys
import threading
from pathlib import Path

_root = Path.cwd()
importing = threading.RLock()
"""Held to load or unload skills. Clearing Python's import caches is not safe from two threads."""


def enter(root: Path) -> None:
    """Each script says where it stands, so that a copy of the folder uses its own data and skills."""
    global _root
    _root = root.resolve()


def path(name: str = "") -> Path:
    return _root / name


def make_importable(*first: Path) -> None:
    """`skills` is a namespace package, so a config's own folder may add to the project's."""
    for folder in map(str, (*first, _root)):
        if folder not in sys.path:
            sys.path.insert(sys.path.index(str(_root)) if str(_root) in sys.path else len(sys.path), folder)
