"""Notes, their versions, and the proposals that wait for review."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from smalti.errors import NoteChanged
from smalti.memory import SHARED, Memory, Note
from smalti.memory.proposals import Proposal
from smalti.text.language import fold
from smalti.web.failures import Conflict
from smalti.web.limits import Limit
from smalti.web.service import Served

_PREVIEW_CHARS = 300
_MOST_RANKED = 200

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
    if_version: int | None = Field(None, description="The version that was edited, to the same effect.")


class ShownProposal(BaseModel):
    id: str
    fact: str
    scope: str
    note_id: str | None
    outdated: str | None
    replaces: str = Field("", description="For a new fact, the sentence that accepting it would replace.")


class Verdict(BaseModel):
    accept: bool
    replaces: str | None = Field(None, description="As it was shown. If that has changed by now, 409.")


@router.get("/notes")
def list_notes(
    memory: Notes,
    service: Served,
    query: str = "",
    everything: bool = False,
    forgotten: bool = False,
    after: Annotated[str, Query(description="The id of the last note that is already known.")] = "",
    limit: Limit = 50,
) -> Listing:
    """The best for a query, or else the latest: of this workspace and shared, or of every scope."""
    scopes = None if everything else [service.site.scope, SHARED]
    hits = memory.search(query, max(limit, _MOST_RANKED), scopes) if query.strip() and not forgotten else []
    found, words = {hit.id: (hit.note, hit.passage) for hit in hits}, fold(query).split()
    for note in memory.forgotten(scopes) if forgotten else memory.notes(scopes):
        if all(word in fold(note.text) for word in words):  # a word may be only begun
            found.setdefault(note.id, (note, note.text))
    if after and after not in found:
        raise Conflict("The list has changed. Reload it.")
    rest = list(found.values())[list(found).index(after) + 1 if after else 0 :]
    shown = [_shown(note, text[:_PREVIEW_CHARS]) for note, text in rest[:limit]]
    return Listing(notes=shown, total=len(found), problems=memory.problems())


@router.post("/notes", status_code=201)
def add_note(new: NewNote, memory: Notes, service: Served) -> ShownNote:
    return _shown(memory.add(new.text, scope=SHARED if new.shared else service.site.scope))


@router.get("/note")
def get_note(id: str, memory: Notes) -> ShownNote:
    return _shown(memory.get(id))


@router.put("/note")
def edit_note(id: str, edit: Edit, memory: Notes) -> ShownNote:
    note, latest = memory.get(id), memory.history(id)[-1]
    if edit.before is not None and not (latest.note and latest.note.text == edit.before):
        raise NoteChanged
    is_unconditional = edit.if_version is None and edit.before is None
    version = None if is_unconditional else edit.if_version or latest.number
    return _shown(memory.add(edit.text, id, kind=note.kind, if_version=version))


@router.delete("/note", status_code=204)
def forget_note(id: str, memory: Notes, erase: bool = False, if_version: int | None = None) -> None:
    """`erase` also removes its history, for good."""
    memory.forget(id, erase=erase, if_version=if_version)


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
def roll_back(id: str, memory: Notes, version: int | None = None, if_version: int | None = None) -> ShownNote:
    return _shown(memory.rollback(id, version, if_version=if_version))


@router.get("/proposals")
def list_proposals(memory: Notes) -> list[ShownProposal]:
    return [
        ShownProposal(
            **asdict(p), id=p.id, replaces="" if p.note_id else memory.would_replace(p.fact, p.scope)
        )
        for p in memory.proposals()
    ]


@router.post("/proposals", status_code=204)
def restore_proposal(rejected: ShownProposal, memory: Notes) -> None:
    """Takes back a rejection."""
    memory.propose_again(Proposal(rejected.fact, rejected.scope, rejected.note_id, rejected.outdated))


@router.post("/proposals/{proposal_id}", status_code=204)
def review_proposal(proposal_id: str, verdict: Verdict, memory: Notes) -> None:
    memory.review(proposal_id, accept=verdict.accept, replacing=verdict.replaces)


def _shown(note: Note, text: str | None = None) -> ShownNote:
    shown = ShownNote.model_validate(note, from_attributes=True)
    return shown if text is None else shown.model_copy(update={"text": text})
