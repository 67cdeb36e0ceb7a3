"""The public face of a store."""

import difflib
import logging
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args

from smalti import settings
from smalti.errors import ModelError, NoteChanged, NoteError, UsageError
from smalti.memory import updates
from smalti.memory.checks import as_fact, check_names, check_text, secrets
from smalti.memory.history import Version, removed_notes
from smalti.memory.index import Shelf
from smalti.memory.layout import Kind, Layout
from smalti.memory.note import SHARED, Note, now
from smalti.memory.open_store import OpenStore
from smalti.memory.proposals import Proposal, Proposals
from smalti.memory.search import Hit, search
from smalti.memory.selection import Selection, select
from smalti.memory.store import Store
from smalti.memory.transcripts import Conversation, PlainMessage, spoken_turns, without_memories
from smalti.search.embedder import Embedder
from smalti.search.multilingual import embedder_named
from smalti.text.redaction import redacted

if TYPE_CHECKING:
    from smalti.memory.compression import Compression
    from smalti.memory.vectors import VectorSearch
    from smalti.messages import Message

log = logging.getLogger(__name__)

T = TypeVar("T")
MAX_QUERY_CHARS = 10_000
Scopes = str | Collection[str] | None
Mode = Literal["hybrid", "keyword", "vector"]


class Memory:
    """Notes as Markdown files in a folder. Threads and processes may share one.

    Args:
        folder: By default, `SMALTI_MEMORY_FOLDER`, or `memory` in Smalti's home. The first write makes it.
        embedder: A model's name or folder, or an `Embedder`. With one, search also goes by meaning.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        embedder: str | os.PathLike[str] | Embedder | None = None,
        *,
        layout: Layout = Layout(),  # noqa: B008 (it is frozen)
    ) -> None:
        chosen = folder or settings.text("MEMORY_FOLDER") or settings.home() / "memory"
        self.folder = Path(os.path.expanduser(chosen)).resolve()  # noqa: PTH111 (it raises for an unknown user)
        if self.folder.exists() and not self.folder.is_dir():
            raise UsageError(f"{self.folder} is a file. A memory is a folder.")
        self.embedder = (
            embedder_named(os.fspath(embedder)) if isinstance(embedder, str | os.PathLike) else embedder
        )
        self._store = Store(self.folder, layout)

    def add(
        self,
        text: str,
        id: str | None = None,
        scope: str | None = None,
        *,
        kind: Kind = "global",
        date: datetime | None = None,
        if_version: int | None = None,
    ) -> Note:
        """Stores the text as it is. Under an id that exists, it becomes that note's next version.

        With `if_version`, here and in the other changes, a note that has another raises `NoteChanged`.
        """
        check_text(text, "note")
        check_names(id, scope)
        if kind not in get_args(Kind):
            raise UsageError(f"A note's kind is global or conversation, not {kind!r}.")
        time = date.astimezone() if date else now()
        note = Note(updates.new_id() if id is None else id, text, scope or SHARED, kind, time, time)
        return self._change(note.id, if_version, lambda store: _put(store, note, scope), quick=True)

    def get(self, id: str) -> Note:
        check_names(id)
        return self._store.use(lambda store: store.get(id))

    def notes(self, scope: Scopes = None, kind: Kind | None = None) -> list[Note]:
        """The latest first."""
        notes = self._store.use(lambda store: list(store.index.notes(_shelves(store, scope, kind))))
        return sorted(notes, key=lambda note: note.updated)[::-1]

    def select(
        self,
        ids: Iterable[str] = (),
        *,
        with_global: bool = False,
        scope: Scopes = None,
        max_chars: int | None = None,
    ) -> Selection:
        """The global notes by id, if wanted, and then the chosen ones, in `max_chars` altogether."""
        if max_chars is not None and max_chars < 0:
            raise UsageError(f"max_chars must be 0 or more, not {max_chars}.")
        first = sorted(note.id for note in self.notes(scope, "global")) if with_global else []
        chosen = [*first, *([ids] if isinstance(ids, str) else ids)]
        return self._store.use(lambda store: select(store, chosen, max_chars))

    def search(
        self, query: str, k: int = 5, scope: Scopes = None, *, kind: Kind | None = None, mode: Mode = "hybrid"
    ) -> list[Hit]:
        """The best notes first: of one scope, of several, or by default of all."""
        if not isinstance(query, str) or k < 0 or mode not in get_args(Mode):
            raise UsageError("A search takes text, a k of 0 or more, and the mode hybrid, keyword or vector.")
        query = query[:MAX_QUERY_CHARS].encode(errors="replace").decode()
        if mode == "vector" and not self.embedder:
            log.warning("There is no embedder, so keywords are used.")
        meaning = None if mode == "keyword" else self._meaning_of(query, scope, kind)
        words = "" if meaning and mode == "vector" else query
        return self._store.use(lambda store: search(store, _shelves(store, scope, kind), words, k, meaning))

    def remember(
        self, fact: str, scope: str = SHARED, *, said: str = "", judged: Mapping[str, float] | None = None
    ) -> updates.Update:
        """Adds the fact, merges it with a related note, or lets it replace the one that it corrects.

        `said` is the user's own wording, which may show a conflict. `judged` gives, for any of its `rivals`,
        the chance that the fact outdates it.
        """
        check_names(scope=scope)
        fact = as_fact(fact)
        return self._store.use(lambda store: updates.remember(store, fact, scope, said, judged), writing=True)

    def rivals(self, fact: str, scope: str = SHARED) -> list[str]:
        """The few kept sentences that the fact may outdate, for a model to judge."""
        check_names(scope=scope)
        return self._store.use(lambda store: updates.rivals(store, as_fact(fact), scope))

    def save_conversation(
        self,
        messages: Iterable["Message | PlainMessage"],
        id: str | None = None,
        scope: str | None = None,
        *,
        answer: str | None = None,
        trace: Mapping[str, Any] | None = None,
        kind: Kind = "conversation",
        compression: "Compression | bool" = True,
        if_version: int | None = None,
    ) -> Note:
        """As the note `mem_<kind>_<id>`. If it is compressed, the whole is the version before."""
        from smalti.memory.compression import Compression, compressed
        from smalti.messages import export_message, is_note

        check_names(id, scope)
        plain = [m if isinstance(m, Mapping) else export_message(m) for m in messages if not is_note(m)]  # type: ignore[arg-type]
        kept = list(without_memories(plain))
        if answer is None:
            answer = next((said for who, said in reversed([*spoken_turns(kept)]) if who == "Assistant"), "")
        kept, answer, trace = redacted([kept, answer, dict(trace or {})], secrets())
        conversation = Conversation(id or updates.new_id(), kind, kept, answer, trace)
        whole = Note(conversation.note_id, conversation.markdown(), scope or SHARED, kind, now(), now())
        limits = Compression() if compression is True else compression
        short = compressed(conversation, limits) if limits else None
        note, original = (replace(whole, text=short), whole.text) if short else (whole, None)
        return self._change(note.id, if_version, lambda store: _put(store, note, scope, original))

    def forget(
        self, id: str, *, sentence: str | None = None, erase: bool = False, if_version: int | None = None
    ) -> None:
        """Removes the note, or one sentence of it. `erase` also removes every version, for good."""
        check_names(id)
        if erase and sentence is not None:
            raise UsageError("Only a whole note can be erased.")

        def work(store: OpenStore) -> None:
            if sentence is not None:
                updates.strike(store, store.get(id), sentence)
            elif not erase or store.find(id) or not store.history(id).versions():
                store.remove(store.get(id))
            if erase:
                store.erase(id)

        self._change(id, if_version, work)

    def forgotten(self, scope: Scopes = None) -> list[Note]:
        """Each as it last was, with the time of its removal as `updated`. The latest first."""
        scopes = [scope] if isinstance(scope, str) else scope
        notes = self._store.use(lambda store: list(removed_notes(store.root, store.index.ids())))
        return sorted((n for n in notes if scopes is None or n.scope in scopes), key=lambda n: n.updated)[
            ::-1
        ]

    def history(self, id: str) -> list[Version]:
        """The first version first. A forgotten note still has one."""
        check_names(id)

        def work(store: OpenStore) -> list[Version]:
            return store.history(id).versions() or [
                Version(1, (note := store.get(id)).updated, "found", note)
            ]

        return self._store.use(work)

    def version(self, id: str, number: int) -> Version:
        versions = self.history(id)
        if not 1 <= number <= len(versions):
            raise NoteError(f"The note {id!r} has no version {number}. Its latest is {len(versions)}.")
        return versions[number - 1]

    def diff(self, id: str, old: int | None = None, new: int | None = None) -> str:
        """By default, from the version before the latest to the latest."""
        new = len(self.history(id)) if new is None else new
        old = new - 1 if old is None else old
        notes = [self.version(id, number).note if number else None for number in (old, new)]
        before, after = (note.text.splitlines() if note else [] for note in notes)
        return "\n".join(difflib.unified_diff(before, after, f"version {old}", f"version {new}", lineterm=""))

    def rollback(self, id: str, version: int | None = None, *, if_version: int | None = None) -> Note:
        """Makes an earlier version, by default the one before the latest, the newest. Nothing is lost."""
        if version is None and not (
            version := max((v.number for v in self.history(id)[:-1] if v.note), default=0)
        ):
            raise NoteError(f"The note {id!r} has no earlier version.")
        if not (earlier := self.version(id, version).note):
            raise NoteError(f"In version {version} the note {id!r} was removed. Choose another.")
        note, change = replace(earlier, id=id, updated=now()), f"rolled back to {version}"
        return self._change(
            id, if_version, lambda store: store.write(_in_its_scope(store, note, note.scope), change)
        )

    def propose(self, fact: str, scope: str = SHARED) -> Proposal:
        """A fact that is not searched until the user accepts it."""
        check_names(scope=scope)
        return self.propose_again(Proposal(as_fact(fact), scope))

    def proposals(self, note_ids: Collection[str] | None = None) -> list[Proposal]:
        """All that wait for review, or only the conflicts with sentences of these notes."""
        return self._store.use(lambda store: updates.open_proposals(store, note_ids))

    def would_replace(self, fact: str, scope: str = SHARED) -> str:
        """The sentence that would give way if the fact were remembered. Empty where none would."""
        return self._store.use(lambda store: updates.outdated_by(store, fact, scope))

    def propose_again(self, proposal: Proposal) -> Proposal:
        """Takes back a rejection."""
        check_names(proposal.note_id, proposal.scope)
        as_fact(proposal.fact)
        return self._store.use(lambda store: Proposals(store.root).add(proposal), writing=True)

    def review(
        self, proposal_id: str, *, accept: bool, replacing: str | None = None
    ) -> updates.Update | None:
        """`replacing` is what `would_replace` gave when the user was asked. It must still hold."""

        def work(store: OpenStore) -> updates.Update | None:
            proposals, update = Proposals(store.root), None
            if not (
                proposal := next((p for p in updates.open_proposals(store) if p.id == proposal_id), None)
            ):
                raise NoteError(f"There is no proposal {proposal_id!r}.")
            if accept and not proposal.note_id:
                was_shown = replacing is not None
                if was_shown and replacing != updates.outdated_by(store, proposal.fact, proposal.scope):
                    raise NoteChanged
                update = updates.remember(store, proposal.fact, proposal.scope)
            elif accept and proposal.outdated and (note := store.find(proposal.note_id or "")):
                updates.strike(store, note, proposal.outdated)
            proposals.remove(proposal)
            return update

        return self._store.use(work, writing=True)

    def keep_course_index(self) -> None:
        """From now on the store has a `memory_index.json`, which a course's programs read."""
        self._store.use(OpenStore.start_manifest, writing=True)

    def problems(self) -> dict[str, str]:
        """Why each skipped file was skipped."""
        return self._store.use(lambda store: store.index.problems())

    def reindex(self) -> int:
        """Reads every file again, embeds what is new, and gives the number of notes."""
        self._store.rebuild()
        self._meaning_of("note", None, None)
        return self._store.use(lambda store: store.index.size())

    def _change(
        self, id: str, if_version: int | None, work: Callable[[OpenStore], T], quick: bool = False
    ) -> T:
        def checked(store: OpenStore) -> T:
            if if_version is not None and if_version != len(store.history(id).versions()):
                raise NoteChanged
            return work(store)

        return self._store.use(checked, writing=True, quick=quick)

    def _meaning_of(self, query: str, scope: Scopes, kind: Kind | None) -> "VectorSearch | None":
        if not (embedder := self.embedder) or not query.strip() or not self.folder.exists():
            return None
        from smalti.memory.vectors import VectorSearch, embed_missing

        try:
            if not embedder.can_read(query):
                return None
            embed_missing(self._store, embedder, lambda store: _shelves(store, scope, kind))
            return VectorSearch(embedder, query)
        except ModelError as error:
            log.warning("%s Until then, memory is searched by keywords.", error)
            self.embedder = None
            return None


def _shelves(store: OpenStore, scope: Scopes, kind: Kind | None) -> list[Shelf]:
    return store.index.shelves([scope] if isinstance(scope, str) else scope, kind)


def _put(store: OpenStore, note: Note, scope: str | None, original: str | None = None) -> Note:
    change = "compressed" if original else "edited" if store.find(note.id) else "added"
    return store.write(_in_its_scope(store, note, scope), change, original)


def _in_its_scope(store: OpenStore, note: Note, scope: str | None) -> Note:
    old = store.find(note.id)
    if old and scope not in (None, old.scope):
        raise UsageError(
            f"The id {note.id!r} is taken in the scope {old.scope!r}, so that note stays as it is."
        )
    return replace(note, scope=old.scope) if old else note
