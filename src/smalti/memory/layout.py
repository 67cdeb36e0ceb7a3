"""Where a store keeps its files. No name and no path leads outside its folder."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from smalti.errors import NoteError

Kind = Literal["global", "conversation"]
"""Lasting knowledge, or the record of one conversation."""

NOTE_SUFFIXES = (".md", ".markdown")
_DEVICE_NAMES = re.compile(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")


@dataclass(frozen=True)
class Layout:
    """Where a memory keeps its files.

    The names are from the store's folder. A store that another program made may have others.
    """

    global_folder: str = "global"
    conversation_folder: str = "conversations"
    course_index: str = "memory_index.json"

    def kind_at(self, path: str) -> Kind:
        return "conversation" if PurePosixPath(path).is_relative_to(self.conversation_folder) else "global"

    def id_at(self, path: str) -> str:
        """For a file that gives none."""
        name = path.rpartition(".")[0]
        return name.removeprefix(
            f"{self.conversation_folder if self.kind_at(path) == 'conversation' else self.global_folder}/"
        )

    def paths_for(self, note_id: str, kind: Kind) -> Iterator[str]:
        """The id itself if it makes a safe name, and then a name that no other id gives."""
        folder = PurePosixPath(self.conversation_folder if kind == "conversation" else self.global_folder)
        name = note_id.removeprefix(f"mem_{kind}_")
        safe = re.sub(r"[^\w.-]+", "-", name).strip(".-")[:60]
        if safe and safe == name and not _DEVICE_NAMES.match(name):
            yield str(folder / f"{name}.md")
        yield str(folder / f"{safe.replace('.', '-')}-{digest_of(note_id)[:10]}.md".lstrip("-"))


def digest_of(data: str | bytes) -> str:
    return hashlib.sha256(data if isinstance(data, bytes) else data.encode(errors="replace")).hexdigest()[:32]


def inside(root: Path, path: str) -> Path:
    """`root` is resolved."""
    if "\0" in path or root not in Path(os.path.realpath(root / path)).parents:
        raise NoteError(f"{path!r} leads outside the memory in {root}.", "InvalidPath")
    return root / path
