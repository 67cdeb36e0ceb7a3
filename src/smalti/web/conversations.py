"""A conversation is a chain of runs. Their ids name it and number them."""

import re
import secrets
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import groupby
from typing import Any

from pydantic import BaseModel, Field

from smalti.agent.deleting import delete_runs
from smalti.agent.journal import journal_path, read_journal, runs_folder
from smalti.agent.journal.index import IndexedRun, indexed_runs
from smalti.agent.journal.storage import run_cursors
from smalti.errors import StorageError
from smalti.events import RunStarted
from smalti.messages import new_run_id
from smalti.text.language import fold
from smalti.web.failures import NotFound
from smalti.web.site import Site
from smalti.web.stored import Stored

ID_PATTERN = "[0-9a-f]{12}"
_TURN = re.compile(rf"[0-9]{{8}}-[0-9]{{6}}-({ID_PATTERN})-([0-9]+)")
_CHANGING = threading.Lock()


class Details(Stored):
    kind = "conversation"
    title: str = ""
    """Empty until the user gives one."""
    saved_versions: dict[str, int] = Field(default_factory=dict)
    """Of each note that holds the conversation, as Smalti last wrote it."""


class ConversationSummary(BaseModel):
    conversation: str
    title: str
    updated: datetime
    status: str = Field(description="Of its last turn.")
    cursor: str = Field(description="Give it as `after` for those that follow.")


class Conversation(BaseModel):
    conversation: str
    title: str
    runs: list[str] = Field(description="Its turns in order, without those that were tried again.")
    earlier_tries: dict[str, list[str]] = Field(description="For a turn, those whose place it took.")
    choices: dict[str, Any] = Field(description="The settings of the last turn, where they still apply.")


def conversation_of(run_id: str) -> str | None:
    return found[1] if (found := _TURN.fullmatch(run_id)) else None


def is_superseded(run_id: str) -> bool:
    """Whether it is a turn that a later one follows."""
    conversation = conversation_of(run_id)
    return conversation is not None and runs_of(conversation)[-1:] != [run_id]


def next_run_id(conversation: str | None) -> str:
    earlier = runs_of(conversation) if conversation else []
    number = _number_of(earlier[-1]) + 1 if earlier else 1
    return f"{new_run_id().rpartition('-')[0]}-{conversation or secrets.token_hex(6)}-{number}"


def runs_of(conversation: str) -> list[str]:
    run_ids = (path.stem for path in runs_folder().glob(f"*-{conversation}-*.jsonl"))
    return chains_among(run_ids).get(conversation, [])


def chains_among(run_ids: Iterable[str]) -> dict[str, list[str]]:
    """Each conversation's runs, from its first."""
    chains: dict[str, list[str]] = {}
    for found in filter(None, map(_TURN.fullmatch, run_ids)):
        chains.setdefault(found[1], []).append(found[0])
    return {conversation: sorted(chain, key=_number_of) for conversation, chain in chains.items()}


def read_conversation(conversation: str, site: Site) -> Conversation:
    """A turn whose journal is damaged keeps its place, so that the others keep theirs."""
    turns: list[str] = []
    tries: dict[str, list[str]] = {}
    recipe: dict[str, Any] | None = None
    for run_id in (run_ids := runs_of(conversation)):
        started = _start_of(run_id)
        if started and started.workspace == str(site.workspace.root):
            recipe = started.recipe or {}
            if recipe.get("replaces") in turns:
                place = turns.index(recipe["replaces"])
                tries[run_id] = [run for turn in turns[place:] for run in (*tries.pop(turn, ()), turn)]
                del turns[place:]
        turns.append(run_id)
    if recipe is None:
        raise NotFound("This workspace has no conversation of that id.")
    return Conversation(
        conversation=conversation,
        title=_given_title(conversation) or _first_request(indexed_runs(run_ids)),
        runs=turns,
        earlier_tries=tries,
        choices=site.carried_over(recipe.get("choices", {}), recipe.get("defaults", {})).model_dump(),
    )


def find_conversations(site: Site, words: str = "", after: str = "") -> Iterator[ConversationSummary]:
    """The latest first. Each word must stand in the title, a request or an answer."""
    cursors, sought = run_cursors(), fold(words).split()
    chains = {cursors[chain[-1]]: chain for chain in chains_among(cursors).values()}
    wanted = [cursor for cursor in sorted(chains, reverse=True) if not after or cursor < after]
    renamed = {path.stem for path in Details.folder().glob("*.json")}
    read = indexed_runs([run_id for cursor in wanted for run_id in chains[cursor]])
    for conversation, own in groupby(read, key=lambda run: conversation_of(run.run_id) or ""):
        runs = list(own)
        title = _given_title(conversation) if conversation in renamed else ""
        text = "\n".join([fold(title), *(run.text for run in runs)]) if sought else ""
        if all(word in text for word in sought) and any(run.is_in(site.workspace.root) for run in runs):
            last = next(run for run in reversed(runs) if run.stored_status).summary
            yield ConversationSummary(
                conversation=conversation,
                title=title or _first_request(runs),
                updated=last.started_at,
                status=last.status,
                cursor=cursors[runs[-1].run_id],
            )


@contextmanager
def changing_details(conversation: str) -> Iterator[Details]:
    with _CHANGING:
        yield (details := Details.load(conversation) or Details(id=conversation))
        details.save()


def delete_conversation(conversation: str) -> None:
    delete_runs({*runs_of(conversation)})
    Details(id=conversation).path.unlink(missing_ok=True)


def _start_of(run_id: str) -> RunStarted | None:
    with suppress(StorageError):
        first = next(read_journal(journal_path(run_id)), None)
        return first if isinstance(first, RunStarted) else None
    return None


def _given_title(conversation: str) -> str:
    with suppress(StorageError):
        return (Details.load(conversation) or Details(id=conversation)).title
    return ""


def _first_request(runs: Iterable[IndexedRun]) -> str:
    return next((run.summary.title for run in runs if run.workspace), "")


def _number_of(run_id: str) -> int:
    return int(run_id.rpartition("-")[2])
