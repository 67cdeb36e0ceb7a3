"""A note, and its form as a Markdown file."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from smalti.files.front_matter import read_fields, split_front_matter
from smalti.memory.layout import Kind, Layout

SHARED = ""
"""The scope of notes that every workspace sees."""

_FIELD_AFTER_DASHES = re.compile(
    r"(?i)\s*---[ \t]*\r?\n(?:(?!---).*\n){0,40} *(?:id|scope|created|updated) *[:：]"
)
_ID_BULLET = re.compile(r"\A\s*#.*\s+- memory_id: `(.+)`")
_HEADING = re.compile(r"\A\s*#+ +(.+)")


@dataclass(frozen=True)
class Note:
    """One Markdown file of a memory."""

    id: str
    text: str
    scope: str
    kind: Kind
    created: datetime
    updated: datetime
    path: str = ""
    """Of its file, from the store's folder."""
    front_matter: str = field(default="", repr=False)

    @property
    def is_document(self) -> bool:
        """Whether it is more than a few facts that each stand alone."""
        return (
            self.kind == "conversation" or self.text.count("\n") > 30 or bool(re.search("(?m)^#", self.text))
        )

    @property
    def title(self) -> str:
        heading = _HEADING.match(self.text)
        return (heading[1] if heading else self.text.strip().partition("\n")[0]).strip()[:80]


def scope_of(workspace: str | os.PathLike[str]) -> str:
    """A workspace's scope is its full path."""
    path = str(Path(workspace).expanduser().resolve())
    return path if path.isprintable() else ascii(path)


def now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)


def read_note(content: str, path: str, layout: Layout, modified: datetime, listed: Mapping[str, Any]) -> Note:
    """`listed` is the file's entry in the manifest, if any. Raises `ValueError` for a damaged note."""
    front_matter, text = split_front_matter(content)
    fields = _fields_in(front_matter, is_meant=bool(_FIELD_AFTER_DASHES.match(content[:5000])))
    if not fields:
        front_matter, text = "", content
    for name in ("id", "scope"):
        if not isinstance(fields.get(name, ""), str):
            raise ValueError(f"its {name} is not one piece of text")
    bullet = _ID_BULLET.match(text[:1000])
    created = _time_in(fields.get("created") or fields.get("date") or listed.get("created_at"))
    updated = _time_in(fields.get("updated") or fields.get("date") or listed.get("updated_at")) or modified
    return Note(
        id=fields.get("id") or listed.get("memory_id") or (bullet[1] if bullet else layout.id_at(path)),
        text=text,
        scope=fields.get("scope", SHARED),
        kind=listed["memory_type"]
        if listed.get("memory_type") in ("global", "conversation")
        else layout.kind_at(path),
        created=created or updated,
        updated=updated,
        path=path,
        front_matter=front_matter,
    )


def front_matter_for(note: Note) -> str:
    """Smalti's own fields, followed by the user's lines as they were typed."""
    import yaml

    own = {"id": note.id, "scope": note.scope, "created": note.created, "updated": note.updated}
    lines = [
        f"{name}: {value.isoformat()}\n"
        if isinstance(value, datetime)
        else yaml.safe_dump({name: value}, allow_unicode=True, width=10_000)
        for name, value in own.items()
        if value
    ]
    others = re.sub(rf"(?im)^(?:{'|'.join(own)}) *:.*(?:\n[ \t].*)*\n?", "", note.front_matter)
    return "".join([*lines, others]).rstrip()


def content_of(note: Note) -> str:
    return f"---\n{note.front_matter}\n---\n{note.text}" if note.front_matter else note.text


def _fields_in(front_matter: str, is_meant: bool) -> dict[str, Any]:
    """Lines of `---` are also Markdown's rules. But a lost scope would show the note to every workspace."""
    try:
        fields = read_fields(front_matter) if front_matter else None
    except ValueError:
        if is_meant or re.search(r"(?im)^\s*scope\b", front_matter):
            raise
        return {}
    if is_meant and not isinstance(fields, dict):
        raise ValueError("its front matter is not `name: value` lines between two lines of ---")
    return {name.lower(): value for name, value in fields.items()} if isinstance(fields, dict) else {}


def _time_in(value: object) -> datetime | None:
    if not isinstance(value, str):
        return None
    try:
        time = datetime.fromisoformat(value.replace("Z", "+00:00"))
    except ValueError:
        from smalti.files.tables.dates import read_date

        readings = {read_date(value, day_first) for day_first in (True, False)} - {None, value}
        return _time_in(readings.pop()) if len(readings) == 1 else None
    return (time if time.tzinfo else time.astimezone()) if 1970 < time.year < 3000 else None
