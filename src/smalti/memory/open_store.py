"""What can be done to a store while its lock is held."""

import codecs
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from smalti.errors import NoteError, UsageError
from smalti.files.limits import MIB
from smalti.files.replacing import write_durably
from smalti.memory.history import History
from smalti.memory.index import Index
from smalti.memory.layout import NOTE_SUFFIXES, Layout, inside
from smalti.memory.note import Note, content_of, front_matter_for
from smalti.memory.proposals import Proposals
from smalti.memory.scanning import MAX_NOTE_BYTES, Scanner


class OpenStore:
    def __init__(self, root: Path, layout: Layout, index: Index, writable: bool) -> None:
        self.root, self.layout, self.index, self.writable = root, layout, index, writable
        self.scanner = Scanner(root, layout, index, writable)

    def find(self, note_id: str) -> Note | None:
        note = self.index.note("id", note_id)
        return self.index.note("id", note_id) if note and self.scanner.check([note.path]) else note

    def get(self, note_id: str) -> Note:
        if note := self.find(note_id):
            return note
        self._refuse_if_damaged(note_id)
        raise self.scanner.manifest.why_missing(note_id) or NoteError(f"There is no note {note_id!r}.")

    def history(self, note_id: str) -> History:
        """Up to date with the file."""
        history, note = History(self.root, note_id), self.find(note_id)
        if self.writable and (note or not self._damaged_file_of(note_id)):
            history.catch_up(note)
        return history

    def write(self, note: Note, change: str, original: str | None = None) -> Note:
        """As a new version. The old one, and any uncompressed original, goes into the history first."""
        old, manifest = self.find(note.id), self.scanner.manifest
        if old and (old.text, old.scope) == (note.text, note.scope):
            return old
        if old:
            note = replace(
                note, path=old.path, kind=old.kind, created=old.created, front_matter=old.front_matter
            )
        else:
            self._refuse_if_damaged(note.id)
            note = replace(note, path=self._free_path(note))
        note, data = self._encoded(note, plain=not note.front_matter and (bool(old) or manifest.exists))
        history = self.history(note.id)
        if original:
            history.record(replace(note, text=original), "the whole conversation")
        write_durably(inside(self.root, note.path), data)
        history.record(note, change)
        self._update_manifest(written=[note])
        self.scanner.note_own_change(note.path, note, data)
        return note

    def remove(self, note: Note) -> None:
        history = self.history(note.id)
        inside(self.root, note.path).unlink(missing_ok=True)
        history.record(None, "forgotten")
        self._update_manifest(removed=[note.id])
        self.scanner.note_own_change(note.path, None)
        self.index.drop_vectors(note.id)

    def reindex(self) -> None:
        self.index.check_integrity()
        self.scanner.scan(every_file=True)  # what was changed by hand goes into the history first
        self.index.clear()
        self.scanner.scan(every_file=True)
        if (manifest := self.scanner.manifest).exists and self.writable:
            notes = {note.id: note for note in self.index.notes(self.index.shelves())}
            unlisted = [note for note in notes.values() if not manifest.entry_at(note.path)]
            gone = [key for key in manifest.entries if key not in notes and not self._damaged_file_of(key)]
            self._update_manifest(unlisted, gone)

    def erase(self, note_id: str) -> None:
        """Every trace of a note that is already removed."""
        history, proposals = History(self.root, note_id), Proposals(self.root)
        texts = [version.note.text for version in history.versions() if version.note]
        for proposal in proposals.waiting():
            if proposal.note_id == note_id or any(proposal.fact in text for text in texts):
                proposals.remove(proposal)
        self._update_manifest(removed=[note_id])
        manifest = self.scanner.manifest.file
        for copy in manifest.parent.glob(f"{manifest.name}.damaged-*"):
            if note_id.encode() in copy.read_bytes():
                copy.unlink()
        self.index.scrub()
        history.erase()

    def start_manifest(self) -> None:
        if not self.scanner.manifest.exists:
            self.scanner.manifest.update(self.index.notes(self.index.shelves()))

    def _update_manifest(self, written: Sequence[Note] = (), removed: Sequence[str] = ()) -> None:
        manifest = self.scanner.manifest
        if manifest.is_damaged:
            manifest.update(self.index.notes(self.index.shelves()))
        if manifest.exists and (written or removed):
            manifest.update(written, removed)

    def _encoded(self, note: Note, plain: bool) -> tuple[Note, bytes]:
        """The simplest form that reads back as the same note. A store with a manifest has no front matter."""
        forms = [*([note] if plain else ()), replace(note, front_matter=front_matter_for(note))]
        if len(note.text.encode()) > MAX_NOTE_BYTES - 30_000:
            raise UsageError(f"A note may have at most {MAX_NOTE_BYTES // MIB} MiB. Split it.")
        # With terminal codes or `+AGE-` in it, only a byte order mark shows that a text is UTF-8.
        for form, mark in ((form, mark) for mark in (b"", codecs.BOM_UTF8) for form in forms):
            with suppress(ValueError):
                read = self.scanner.read(note.path, data := mark + content_of(form).encode(), note.updated)
                if (read.id, read.text, read.scope) == (note.id, note.text, note.scope):
                    return form, data
        raise UsageError(
            f"The note {note.id!r} cannot be written as a Markdown file. Check its front matter."
        )

    def _free_path(self, note: Note) -> str:
        """One that is brought back goes where it was."""
        earlier = [note.path] if note.path.lower().endswith(NOTE_SUFFIXES) and note.path[0] != "." else []
        for path in [*earlier, *self.layout.paths_for(note.id, note.kind)]:
            if not os.path.lexists(inside(self.root, path)):
                return path
        raise NoteError(f"{self.root / path} is in the way of the note {note.id!r}. Move it.", "InvalidPath")

    def _damaged_file_of(self, note_id: str) -> tuple[str, str] | None:
        if not (problems := self.index.problems()):
            return None
        paths = [
            *(version.note.path for version in History(self.root, note_id).versions() if version.note),
            *(path for path in problems if self.scanner.manifest.entry_at(path).get("memory_id") == note_id),
            *self.layout.paths_for(note_id, "global"),
            *self.layout.paths_for(note_id, "conversation"),
        ]
        return next(((path, problems[path]) for path in paths if path in problems), None)

    def _refuse_if_damaged(self, note_id: str) -> None:
        if damaged := self._damaged_file_of(note_id):
            raise NoteError(
                f"{self.root / damaged[0]} cannot be read: {damaged[1]}. Mend it, or move it away.",
                "InvalidMetadata",
            )
