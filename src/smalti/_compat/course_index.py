"""`memory_index.json`, the manifest of a store that the course's programs made.

It gives notes their ids and dates, so any `Memory` that opens such a store reads it and keeps it up.
"""

import hashlib
import json
import logging
import posixpath
import re
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from smalti.errors import NoteError, ToolError
from smalti.files.replacing import write_durably
from smalti.text.decoding import open_bytes_as_text

log = logging.getLogger(__name__)

_ANSWER = re.compile(r"(?ms)^## Final Answer(?: Summary)?\s*?\n(.*?)(?=^## (?:Messages|Key Facts)\s*$|\Z)")


class Note(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def created(self) -> datetime: ...
    @property
    def updated(self) -> datetime: ...


class CourseIndex:
    def __init__(self, locate: Callable[[str], Path], path: str) -> None:
        """`locate` gives a file of the store by its path, and refuses one that leads outside."""
        self._locate, self.file = locate, locate(path)
        self._data = self.file.read_bytes() if self.file.is_file() else None
        self._damage: str | None = None

    @property
    def exists(self) -> bool:
        return self._data is not None

    @property
    def digest(self) -> str:
        return "" if self._data is None else hashlib.sha256(self._data).hexdigest()[:32]

    @property
    def is_damaged(self) -> bool:
        return not self.entries and self._damage is not None

    @cached_property
    def entries(self) -> dict[str, Any]:
        if not self._data:
            return {}
        try:
            entries = json.load(open_bytes_as_text(self._data, self.file.name))
            if not isinstance(entries, dict):
                raise ValueError("it is not an object")
        except (ValueError, ToolError, RecursionError) as error:
            self._damage = str(error)
            log.warning("%s is damaged (%s). The notes are read without it.", self.file, error)
            return {}
        return entries

    def entry_at(self, path: str) -> dict[str, Any]:
        return self._by_path.get(path, {})

    def why_missing(self, note_id: str) -> NoteError | None:
        """For an id that no note has."""
        if note_id not in self.entries:
            return None
        if (path := _path_in(self.entries[note_id])) is None:
            return NoteError(f"{self.file} gives no path for {note_id!r}.", "InvalidMetadata")
        try:
            file = self._locate(path)
        except NoteError as error:
            return error
        if file.exists():
            return NoteError(f"{file} is not a Markdown note with the id {note_id!r}.", "InvalidMetadata")
        return NoteError(f"{file}, the note of {note_id!r}, is missing.", "FileNotFoundError")

    def update(self, written: Iterable[Note] = (), removed: Iterable[str] = ()) -> None:
        """Other entries stay as they are, and so do fields that Smalti does not know."""
        if self.is_damaged and self._data:
            write_durably(self.file.with_name(f"{self.file.name}.damaged-{self.digest[:6]}"), self._data)
            self._damage = None
        for note_id in removed:
            self.entries.pop(note_id, None)
        for note in written:
            before = self.entries.get(note.id)
            self.entries[note.id] = (before if isinstance(before, dict) else {}) | entry_for(note)
        text = json.dumps(self.entries, ensure_ascii=False, indent=2) + "\n"
        self._data = text.encode(errors="backslashreplace")
        write_durably(self.file, self._data)
        self.__dict__.pop("_by_path", None)

    @cached_property
    def _by_path(self) -> dict[str, dict[str, Any]]:
        paths = ((_path_in(entry), note_id, entry) for note_id, entry in self.entries.items())
        return {path: entry | {"memory_id": note_id} for path, note_id, entry in paths if path}


def entry_for(note: Note) -> dict[str, Any]:
    answer = _ANSWER.search(note.text)
    conversation = re.search(r"(?m)^- conversation_id: `(.+)`", note.text[:1000])
    return {
        "memory_id": note.id,
        "memory_type": note.kind,
        "title": note.title,
        "summary": (answer[1] if answer else re.sub(r"\A\s*#.*", "", note.text)).strip()[:200],
        "path": note.path,
        "conversation_id": conversation and conversation[1],
        "created_at": note.created.isoformat(),
        "updated_at": note.updated.isoformat(),
        **({"last_update_operation": "auto_merge"} if "\n## Update Report\n" in note.text else {}),
    }


def _path_in(entry: object) -> str | None:
    path = entry.get("path") if isinstance(entry, dict) else None
    return posixpath.normpath(path.replace("\\", "/")) if path and isinstance(path, str) else None
