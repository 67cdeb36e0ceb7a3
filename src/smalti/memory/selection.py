"""Whole notes, chosen by id and cut to a budget."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from smalti.errors import NoteError
from smalti.memory.note import Note
from smalti.memory.open_store import OpenStore


@dataclass(frozen=True)
class Excerpt:
    note: Note
    text: str

    @property
    def truncated(self) -> bool:
        return len(self.text) < len(self.note.text)


@dataclass(frozen=True)
class Selection:
    """The notes that `Memory.select` took."""

    excerpts: list[Excerpt] = field(default_factory=list)
    """In the order asked for. Those past the budget have no text."""
    errors: dict[str, NoteError] = field(default_factory=dict)


def select(store: OpenStore, ids: Iterable[str], max_chars: int | None) -> Selection:
    selection = Selection()
    for note_id in dict.fromkeys(ids):
        try:
            note = store.get(note_id)
        except NoteError as error:
            selection.errors[note_id] = error
            continue
        selection.excerpts.append(Excerpt(note, note.text[:max_chars]))
        max_chars = max_chars and max(max_chars - len(note.text), 0)
    return selection
