"""Every version of a note: one JSONL file for each id, which is only appended to."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from smalti.errors import StorageError
from smalti.memory.layout import digest_of, inside
from smalti.memory.note import Note, now

FORMAT = "smalti-note-history"
VERSION = 1
BY_HAND = "changed by hand"


@dataclass(frozen=True)
class Version:
    """A note as it was after one change."""

    number: int
    """From 1."""
    at: datetime
    change: str
    note: Note | None
    """None where the note was removed."""


class History:
    def __init__(self, root: Path, note_id: str) -> None:
        self._file = inside(root, f".history/{digest_of(note_id)}.jsonl")

    def versions(self) -> list[Version]:
        return _versions_in(self._file)

    def catch_up(self, found: Note | None) -> None:
        """Records what is on disk now, if that is not the latest version."""
        versions = self.versions()
        latest = versions[-1].note if versions else None
        if (found and (found.text, found.scope)) != (latest and (latest.text, latest.scope)):
            self.record(found, (BY_HAND if versions else "written by hand") if found else "removed by hand")

    def record(self, note: Note | None, change: str) -> None:
        self._file.parent.mkdir(exist_ok=True)
        record = {"at": now(), "change": change, "note": note and asdict(note)}
        with self._file.open("ab") as file:
            header = "" if file.tell() else json.dumps({"format": FORMAT, "version": VERSION})
            # The line break comes first, so that a torn line cannot spoil the next.
            file.write(
                f"{header}\n{json.dumps(record, ensure_ascii=False, default=datetime.isoformat)}".encode()
            )
            file.flush()
            os.fsync(file.fileno())

    def erase(self) -> None:
        self._file.unlink(missing_ok=True)


def removed_notes(root: Path, present_ids: Iterable[str]) -> Iterator[Note]:
    present = set(map(digest_of, present_ids))
    for file in inside(root, ".history").glob("*.jsonl"):
        versions = [] if file.stem in present else _versions_in(file)
        last = next((version.note for version in reversed(versions) if version.note), None)
        if last and not versions[-1].note:
            yield replace(last, updated=versions[-1].at)


def _versions_in(file: Path) -> list[Version]:
    versions: list[Version] = []
    for line in file.read_bytes().splitlines() if file.exists() else ():
        try:
            record = json.loads(line)
            if record.get("format") == FORMAT and record["version"] > VERSION:
                raise StorageError(f"{file} was written by a newer Smalti. Upgrade to use it.")
            at, note = datetime.fromisoformat(record["at"]), record["note"] and _note_in(record["note"])
            versions.append(Version(len(versions) + 1, at, record["change"], note))
        except (ValueError, KeyError, TypeError, AttributeError):
            continue  # the header, or a line that a crash tore
    return versions


def _note_in(fields: dict[str, Any]) -> Note:
    fields.update((name, datetime.fromisoformat(fields[name])) for name in ("created", "updated"))
    return Note(**fields)
