"""Runs, their events and approvals, and the conversations that they make up."""

import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query
from pydantic import BaseModel, ConfigDict, Field

from smalti.agent import Decision
from smalti.agent.journal import SUB_RUN_MARK, journal_paths, read_journal
from smalti.agent.prompts import requests_in
from smalti.concurrency import off_loop
from smalti.errors import StorageError
from smalti.events import ApprovalRequested, Event, ModelAsked, SubRunEvent
from smalti.evidence import Assurance, Evidence
from smalti.messages import ToolCall, to_json
from smalti.models.chat_wire import encode_messages
from smalti.web import conversations
from smalti.web.api.files import File, described
from smalti.web.conversations import Conversation, ConversationSummary
from smalti.web.failures import Conflict, NotFound
from smalti.web.records import (
    RunSummary,
    listed,
    output_files,
    path_of,
    read_run,
    replay,
    summary_of,
    up_to_date,
)
from smalti.web.service import KEEP_ALIVE, EventStream, Served
from smalti.web.site import Choices
from smalti.web.timeline import Timeline, timeline_of

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 15
_CONVERSATION = f"^{conversations.ID_PATTERN}$"
Limit = Annotated[int, Query(ge=1, le=5000)]

router = APIRouter(tags=["runs"])


class NewRun(BaseModel):
    model_config = ConfigDict(extra="forbid")

    prompt: str
    conversation: str | None = Field(None, pattern=_CONVERSATION, description="The one to go on with.")
    retry: bool = Field(False, description="Whether to take the place of its last turn.")
    after: str | None = Field(None, description="The run that should be its last turn. If it is not, 409.")
    choices: Choices = Choices()


class Begun(BaseModel):
    run_id: str
    conversation: str | None


class Run(RunSummary):
    conversation: str | None
    request: str
    answer: str
    assurance: Assurance
    evidence: list[Evidence]
    error: str | None
    pending: ApprovalRequested | None
    unknown_outcomes: list[ToolCall]
    files: list[File]
    can_resume: bool


class Approval(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    call_id: str
    allowed: bool
    reason: str = Field("", max_length=2000, description="Why not. The model reads it.")
    always: bool = Field(False, description="Whether to allow this tool in the workspace from now on.")


class Prompt(BaseModel):
    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]]
    grammar: str | None


@router.post("/runs", status_code=202)
async def start_run(new: NewRun, service: Served) -> Begun:
    """Answers once the run is in its journal. The run goes on whether or not anyone follows it."""
    if new.choices.model not in ("", service.site.defaults.model):
        await service.site.refresh_options()
    choices = await off_loop(partial(service.site.settled, new.choices.model_dump(exclude_unset=True)))
    return _begun(await service.turns.start(new.prompt, choices, new.conversation, new.retry, new.after))


@router.get("/runs")
def list_runs(limit: Limit = 50) -> list[RunSummary]:
    """The latest first, those of the terminal too."""
    found = []
    for path in journal_paths()[:limit]:
        try:
            with suppress(NotFound):
                found.append(listed(path))
        except StorageError as error:
            log.warning("%s That run is passed over.", error)
    return found


@router.get("/runs/{run_id}")
def get_run(run_id: str, service: Served) -> Run:
    was_live = service.runs.get(run_id) is not None
    started, progress = read_run(run_id)
    result, workspace = progress.result, service.site.workspace
    summary = up_to_date(summary_of(started, progress))
    summary.status = "running" if was_live and summary.status == "unfinished" else summary.status
    is_ours = bool(started.recipe) and started.workspace == str(workspace.root) and SUB_RUN_MARK not in run_id
    return Run(
        **dict(summary),
        **{
            name: getattr(result, name)
            for name in ("request", "answer", "assurance", "evidence", "error", "pending", "unknown_outcomes")
        },
        conversation=conversations.conversation_of(run_id) if is_ours else None,
        files=list(filter(None, (described(path, workspace) for path in output_files(run_id)))),
        can_resume=is_ours
        and summary.status not in ("success", "running")
        and not conversations.is_superseded(run_id),
    )


@router.get("/runs/{run_id}/events", response_class=EventStream)
async def follow_run(run_id: str, service: Served) -> EventStream:
    """Server-sent events: all from the run's start, and then each as it happens, until the run rests."""
    live = service.runs.get(run_id)
    stored = [] if live else await off_loop(partial(replay, run_id))

    async def lines() -> AsyncIterator[str]:
        if not live:
            yield _as_sent(stored)
            return
        async for new in live.follow(_PATIENCE_SECONDS):
            yield _as_sent(new) or KEEP_ALIVE

    return EventStream(lines())


@router.post("/runs/{run_id}/stop", status_code=204)
async def stop_run(run_id: str, service: Served) -> None:
    """It can be resumed."""
    if live := service.runs.get(run_id):
        live.task.cancel()
        await live.ended()
    elif (await off_loop(partial(listed, path_of(run_id)))).status == "running":
        raise Conflict("Another process drives that run. Stop it there.")


@router.post("/runs/{run_id}/resume", status_code=202)
async def resume_run(run_id: str, service: Served) -> Begun:
    await service.turns.resume(run_id)
    return _begun(run_id)


@router.post("/runs/{run_id}/approval", status_code=202)
async def decide_on_call(run_id: str, approval: Approval, service: Served) -> Begun:
    """Allows or refuses the call that waits, and lets the run go on."""
    decision = Decision(approval.allowed, approval.reason)
    await service.turns.decide(run_id, approval.call_id, decision, approval.always)
    return _begun(run_id)


@router.get("/runs/{run_id}/timeline")
def get_timeline(run_id: str) -> Timeline:
    return timeline_of(run_id)


@router.get("/runs/{run_id}/prompts/{number}")
def get_prompt(run_id: str, number: Annotated[int, Path(ge=1, le=1_000_000)]) -> Prompt:
    """A request as the backend got it, before the model's chat template. They count from 1."""
    if not (request := next(islice(requests_in(read_journal(path_of(run_id))), number - 1, None), None)):
        raise NotFound(f"That run has no request {number}.")
    return Prompt(
        messages=encode_messages(request.messages), tools=list(request.tools), grammar=request.grammar
    )


@router.get("/conversations")
def list_conversations(service: Served, limit: Limit = 50) -> list[ConversationSummary]:
    return conversations.latest_conversations(service.site.workspace, limit)


@router.get("/conversations/{conversation}")
def get_conversation(
    conversation: Annotated[str, Path(pattern=_CONVERSATION)], service: Served
) -> Conversation:
    return conversations.read_conversation(conversation, service.site.workspace)


def _begun(run_id: str) -> Begun:
    return Begun(run_id=run_id, conversation=conversations.conversation_of(run_id))


def _as_sent(events: Iterable[Event]) -> str:
    """Without the prompts, which have a route of their own."""
    wanted = (e for e in events if not isinstance(e.event if isinstance(e, SubRunEvent) else e, ModelAsked))
    return "".join(f"data: {to_json(event.model_dump(mode='json'))}\n\n" for event in wanted)
