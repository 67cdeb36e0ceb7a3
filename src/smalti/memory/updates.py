"""Works a new fact into the notes. An old one goes only if plainly outdated; else the user decides."""

import re
import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from smalti.errors import NoteError
from smalti.memory.note import SHARED, Note, now
from smalti.memory.open_store import OpenStore
from smalti.memory.proposals import Proposal, Proposals
from smalti.memory.search import search
from smalti.memory.statements import Relation, relation, substance_of
from smalti.search.passages import sentences_of
from smalti.search.words import weight_of

_NOTES_COMPARED = 10
_MOST_CONFLICTS = 3


@dataclass(frozen=True)
class Update:
    """What `Memory.remember` did with a fact."""

    action: Literal["added", "merged", "replaced", "known"]
    note: Note
    replaced: str | None = None
    """The sentence that gave way."""
    conflicts: list[Proposal] = field(default_factory=list)
    """Sentences that were kept, though the new fact may have outdated them."""


class _Related(NamedTuple):
    note: Note
    sentence: str
    relation: Relation


class _Comparison:
    """How a new fact stands to the sentences that are kept."""

    def __init__(
        self,
        store: OpenStore,
        fact: str,
        scope: str,
        said: str = "",
        judged: Mapping[str, float] | None = None,
    ) -> None:
        related = [
            _Related(note, sentence, found)
            for note, sentence in _near(store, fact, scope)
            if (found := relation(sentence, fact, said, (judged or {}).get(sentence))) != "unrelated"
        ]
        # A shared note is changed from no workspace, and a document's sentence may depend on its heading.
        self.own = [found for found in related if found.note.scope == scope and not found.note.is_document]
        self.doubted = [found for found in related if found.relation in ("replaces", "may_conflict")]
        self.known = next((found for found in related if found.relation == "same"), None)
        outdated = [found for found in self.own if found.relation == "replaces"]
        is_plain = len(outdated) == 1 and not (self.known and outdated[0].note.id == self.known.note.id)
        self.outdated = outdated[0] if is_plain else None


def outdated_by(store: OpenStore, fact: str, scope: str) -> str:
    outdated = _Comparison(store, fact, scope).outdated
    return outdated.sentence if outdated else ""


def remember(
    store: OpenStore, fact: str, scope: str, said: str = "", judged: Mapping[str, float] | None = None
) -> Update:
    compared = _Comparison(store, fact, scope, said, judged)
    own, doubted, known, outdated = compared.own, compared.doubted, compared.known, compared.outdated
    if known and outdated:  # it settles a conflict
        strike(store, outdated.note, outdated.sentence)
        update = Update("replaced", known.note, outdated.sentence)
    elif known:
        update = Update("known", known.note)
    elif outdated:
        note, sentence, _ = outdated
        doubted.remove(outdated)
        changed = replace(note, text=_with_sentence(note.text, sentence, fact), updated=now())
        update = Update("replaced", store.write(changed, "corrected"), sentence)
    elif own and not doubted:
        note = own[0].note
        bullet = "- " if note.text.lstrip().startswith("- ") else ""
        changed = replace(note, text=f"{note.text.rstrip()}\n{bullet}{fact}\n", updated=now())
        update = Update("merged", store.write(changed, "merged"))
    else:
        update = Update(
            "added", store.write(Note(new_id(), f"{fact}\n", scope, "global", now(), now()), "remembered")
        )
    conflicts = [Proposal(fact, scope, found.note.id, found.sentence) for found in doubted[:_MOST_CONFLICTS]]
    return update if known else replace(update, conflicts=list(map(Proposals(store.root).add, conflicts)))


def open_proposals(store: OpenStore, note_ids: Collection[str] | None = None) -> list[Proposal]:
    """A conflict lapses once either of its sides is gone."""

    def stands(proposal: Proposal) -> bool:
        note, shelves = store.find(proposal.note_id or ""), store.index.shelves([proposal.scope])
        has_new = any(
            proposal.fact in hit.text for hit in search(store, shelves, proposal.fact, _NOTES_COMPARED)
        )
        return has_new and note is not None and proposal.outdated in statements_in(note.text)

    wanted = (p for p in Proposals(store.root).waiting() if note_ids is None or p.note_id in note_ids)
    return [proposal for proposal in wanted if not proposal.note_id or stands(proposal)]


def strike(store: OpenStore, note: Note, sentence: str) -> None:
    """A note with nothing left goes too."""
    if (text := _with_sentence(note.text, sentence, "")) == note.text:
        raise NoteError(f"The note {note.id!r} has no sentence {sentence!r}.")
    if text.strip():
        store.write(replace(note, text=text), "a sentence was struck")
    else:
        store.remove(note)


def new_id() -> str:
    return f"{now():%Y%m%d}-{secrets.token_hex(4)}"


def rivals(store: OpenStore, fact: str, scope: str) -> list[str]:
    """The sentences most like the fact, but for any that says just the same."""
    words = {*substance_of(fact)}

    def likeness(sentence: str) -> float:
        own = {*substance_of(sentence)}
        return weight_of(own & words) / (weight_of(own | words) or 1)

    near = dict.fromkeys(sentence for _, sentence in _near(store, fact, scope))
    undecided = [old for old in near if likeness(old) and relation(old, fact) != "same"]
    return sorted(undecided, key=likeness, reverse=True)[:_MOST_CONFLICTS]


def _near(store: OpenStore, fact: str, scope: str) -> list[tuple[Note, str]]:
    hits = search(store, store.index.shelves({scope, SHARED}, "global"), fact, _NOTES_COMPARED)
    return [
        (hit.note, sentence)
        for hit in hits
        for sentence in statements_in(hit.passage if hit.note.is_document else hit.text)
    ]


def statements_in(text: str) -> list[str]:
    sentences = (re.sub(r"^[-*+] +", "", found[0].strip()) for found in sentences_of(text))
    return list(dict.fromkeys(sentence for sentence in sentences if not sentence.startswith("#")))


def _with_sentence(text: str, old: str, new: str) -> str:
    """Only a whole sentence counts, not the same words inside a longer one."""
    for found in sentences_of(text):
        if statements_in(found[0]) == [old]:
            start = found.start() + (found[0].index(old) if new else 0)
            before, after = text[:start], text[found.start() + len(found[0].rstrip()) :]
            if not new and before[-1:] in ("", "\n"):
                after = re.sub(r"\A[ \t]*(?:\r?\n)?", "", after)
            return before + new + after
    return text
