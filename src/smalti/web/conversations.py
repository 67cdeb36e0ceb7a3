"""A conversation is a chain of runs. Their ids name it and number them, so it needs no store of its own."""

import logging
import re
import secrets
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from smalti.agent.journal import journal_path, read_journal, runs_folder
from smalti.errors import StorageError
from smalti.events import RunStarted
from smalti.messages import new_run_id
from smalti.tools import Workspace
from smalti.web.failures import NotFound
from smalti.web.records import listed

log = logging.getLogger(__name__)

ID_PATTERN = "[0-9a-f]{12}"
_TURN = re.compile(rf"[0-9]{{8}}-[0-9]{{6}}-({ID_PATTERN})-([0-9]+)")


class ConversationSummary(BaseModel):
    conversation: str
    title: str
    updated: datetime


class Conversation(BaseModel):
    conversation: str
    runs: list[str]
    """Its turns in order, without those that were tried again."""
    choices: dict[str, Any]
    """The settings of the last turn."""


def conversation_of(run_id: str) -> str | None:
    return found[1] if (found := _TURN.fullmatch(run_id)) else None


def is_superseded(run_id: str) -> bool:
    """Whether it is a turn that a later one follows."""
    conversation = conversation_of(run_id)
    return conversation is not None and _runs_of(conversation)[-1:] != [run_id]


def next_run_id(conversation: str | None) -> str:
    earlier = _runs_of(conversation) if conversation else []
    number = _number_of(earlier[-1]) + 1 if earlier else 1
    return f"{new_run_id().rpartition('-')[0]}-{conversation or secrets.token_hex(6)}-{number}"


def read_conversation(conversation: str, workspace: Workspace) -> Conversation:
    turns: list[RunStarted] = []
    for run_id in _runs_of(conversation):
        started = next(read_journal(journal_path(run_id)), None)
        if isinstance(started, RunStarted) and started.workspace == str(workspace.root):
            turns = [turn for turn in turns if turn.run_id != (started.recipe or {}).get("replaces")]
            turns.append(started.model_copy(update={"messages": []}))
    if not turns:
        raise NotFound("This workspace has no conversation of that id.")
    choices = (turns[-1].recipe or {}).get("choices", {})
    return Conversation(conversation=conversation, runs=[turn.run_id for turn in turns], choices=choices)


def latest_conversations(workspace: Workspace, most: int) -> list[ConversationSummary]:
    chains: dict[str, list[str]] = {}
    for run_id in sorted(
        _turns_among(path.stem for path in runs_folder().glob("*-*-*-*.jsonl")), reverse=True
    ):
        chains.setdefault(conversation_of(run_id) or "", []).append(run_id)
    found: list[ConversationSummary] = []
    for conversation, run_ids in chains.items():
        try:
            first, last = (listed(journal_path(pick(run_ids, key=_number_of))) for pick in (min, max))
        except NotFound:
            continue
        except StorageError as error:
            log.warning("%s That conversation is passed over.", error)
            continue
        if first.workspace == str(workspace.root):
            found.append(
                ConversationSummary(conversation=conversation, title=first.title, updated=last.started_at)
            )
        if len(found) == most:
            break
    return sorted(found, key=lambda summary: summary.updated, reverse=True)


def _runs_of(conversation: str) -> list[str]:
    return sorted(
        _turns_among(p.stem for p in runs_folder().glob(f"*-{conversation}-*.jsonl")), key=_number_of
    )


def _turns_among(run_ids: Iterable[str]) -> list[str]:
    return list(filter(_TURN.fullmatch, run_ids))


def _number_of(run_id: str) -> int:
    return int(run_id.rpartition("-")[2])
