"""Notes, their versions, and the proposals that wait for review."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from smalti.memory import SHARED, Memory, Note
from smalti.web.failures import Conflict
from smalti.web.service import Served

_PREVIEW_CHARS = 300

router = APIRouter(prefix="/memory", tags=["memory"])


def _memory(service: Served, folder: str | None = None) -> Memory:
    return service.site.open_memory(service.site.settled({"memory_folder": folder} if folder else {}))


Notes = Annotated[Memory, Depends(_memory)]


class ShownNote(BaseModel):
    id: str
    title: str
    text: str = Field(description="In a list, only its start or the passage that was found.")
    scope: str
    kind: str
    updated: datetime


class Listing(BaseModel):
    notes: list[ShownNote]
    total: int
    problems: dict[str, str]


class ShownVersion(BaseModel):
    number: int
    at: datetime
    change: str
    text: str | None


class NewNote(BaseModel):
    text: str
    shared: bool = False


class Edit(BaseModel):
    text: str
    before: str | None = Field(None, description="The text that was edited. If the note differs by now, 409.")


class ShownProposal(BaseModel):
    id: str
    fact: str
    scope: str
    note_id: str | None
    outdated: str | None


class Verdict(BaseModel):
    accept: bool


@router.get("/notes")
def list_notes(
    memory: Notes,
    service: Served,
    query: str = "",
    everything: bool = False,
    limit: Annotated[int, Query(ge=1, le=5000)] = 50,
) -> Listing:
    """The best for a query, or else the latest: of this workspace and shared, or of every scope."""
    scopes = None if everything else [service.site.scope, SHARED]
    if query.strip():
        found = [(hit.note, hit.passage) for hit in memory.search(query, limit + 1, scopes)]
    else:
        found = [(note, note.text) for note in memory.notes(scopes)]
    shown = [_shown(note, text[:_PREVIEW_CHARS]) for note, text in found[:limit]]
    return Listing(notes=shown, total=len(found), problems=memory.problems())


@router.post("/notes", status_code=201)
def add_note(new: NewNote, memory: Notes, service: Served) -> ShownNote:
    return _shown(memory.add(new.text, scope=SHARED if new.shared else service.site.scope))


@router.get("/note")
def get_note(id: str, memory: Notes) -> ShownNote:
    return _shown(memory.get(id))


@router.put("/note")
def edit_note(id: str, edit: Edit, memory: Notes) -> ShownNote:
    note = memory.get(id)
    if edit.before not in (None, note.text):
        raise Conflict("The note was changed meanwhile, so your text was not saved. Copy it, and reload.")
    return _shown(memory.add(edit.text, id, kind=note.kind))


@router.delete("/note", status_code=204)
def forget_note(id: str, memory: Notes, erase: bool = False) -> None:
    """`erase` also removes its history, for good."""
    memory.forget(id, erase=erase)


@router.get("/history")
def list_versions(id: str, memory: Notes) -> list[ShownVersion]:
    return [
        ShownVersion(number=v.number, at=v.at, change=v.change, text=v.note.text if v.note else None)
        for v in memory.history(id)
    ]


@router.get("/diff")
def compare_versions(id: str, memory: Notes, old: int | None = None, new: int | None = None) -> str:
    """A unified diff."""
    return memory.diff(id, old, new)


@router.post("/rollback")
def roll_back(id: str, memory: Notes, version: int | None = None) -> ShownNote:
    return _shown(memory.rollback(id, version))


@router.get("/proposals")
def list_proposals(memory: Notes) -> list[ShownProposal]:
    return [ShownProposal.model_validate(proposal, from_attributes=True) for proposal in memory.proposals()]


@router.post("/proposals/{proposal_id}", status_code=204)
def review_proposal(proposal_id: str, verdict: Verdict, memory: Notes) -> None:
    memory.review(proposal_id, accept=verdict.accept)


def _shown(note: Note, text: str | None = None) -> ShownNote:
    shown = ShownNote.model_validate(note, from_attributes=True)
    return shown if text is None else shown.model_copy(update={"text": text})
