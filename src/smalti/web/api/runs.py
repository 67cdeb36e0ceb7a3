"""Runs, their events and approvals, and undoing them."""

from collections.abc import AsyncIterator, Iterable
from dataclasses import asdict
from functools import partial
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from smalti.agent import Decision
from smalti.agent.extensions.prompt_record import requests_in
from smalti.agent.journal import SUB_RUN_MARK, is_going, read_journal
from smalti.agent.journal.index import DAMAGED, RunFilter, RunSummary, indexed_runs, models_of_runs
from smalti.agent.journal.storage import run_cursors
from smalti.events import ApprovalRequested, Event, ModelAsked, SubRunEvent
from smalti.evidence import Assurance, Evidence
from smalti.files.undo import undo
from smalti.messages import ToolCall, to_json
from smalti.models.chat_wire import encode_messages
from smalti.system.concurrency import off_loop
from smalti.web import conversations
from smalti.web.failures import Conflict, NotFound
from smalti.web.limits import JsonObject, Limit
from smalti.web.outputs import Outputs, WaitingChange, outputs_of_run, waiting_changes
from smalti.web.records import path_of, read_run, replay, was_shown_otherwise
from smalti.web.service import KEEP_ALIVE, EventStream, Served, Service
from smalti.web.site import Choices
from smalti.web.timeline import Timeline, timeline_of

_PATIENCE_SECONDS = 15
_CONVERSATION = f"^{conversations.ID_PATTERN}$"

router = APIRouter(tags=["runs"])


class WithChoices(BaseModel):
    model_config = ConfigDict(extra="forbid")

    choices: Choices = Choices()
    defaults: JsonObject | None = Field(
        None, description="The server's, as the client knows them. If it has become stricter, that holds."
    )


class NewRun(WithChoices):
    prompt: str
    conversation: str | None = Field(None, pattern=_CONVERSATION, description="The one to go on with.")
    retry: bool = Field(False, description="Whether to take the place of its last turn.")
    replaces: str | None = Field(None, description="A turn whose place to take, with all that follow it.")
    after: str | None = Field(None, description="The run that should be its last turn. If it is not, 409.")


class Begun(BaseModel):
    run_id: str
    conversation: str | None


class ListedRun(RunSummary):
    passed_over: bool = Field(description="Whether its conversation has gone on without it.")
    cursor: str = Field(description="Give it as `after` for those that follow.")


class Run(RunSummary, Outputs):
    conversation: str | None
    request: str
    answer: str
    assurance: Assurance
    evidence: list[Evidence]
    error: str | None
    pending: ApprovalRequested | None
    pending_changes: list[WaitingChange]
    pending_has_changed: bool = Field(description="Whether the call would now do other than it first showed.")
    unknown_outcomes: list[ToolCall]
    is_here: bool = Field(description="Whether it is of this server's workspace.")
    passed_over: bool
    can_resume: bool
    can_stop: bool


class Approval(WithChoices):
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
    choices = await _settled(new, service)
    begun = service.turns.start(new.prompt, choices, new.conversation, new.after, new.replaces or new.retry)
    return _begun(await begun)


@router.get("/runs")
def list_runs(
    limit: Limit = 50,
    after: str = "",
    query: Annotated[str, Query(description="Words of the request or the answer.")] = "",
    status: str = "",
    model: str = "",
    since: AwareDatetime | None = None,
    until: AwareDatetime | None = None,
    damaged: Annotated[bool, Query(description="Whether a journal that cannot be read has a row.")] = False,
) -> list[ListedRun]:
    """The latest first, those of the terminal too."""
    cursors = run_cursors()
    runs = indexed_runs([run_id for run_id, cursor in cursors.items() if not after or cursor < after])
    found = RunFilter(query, status, model, since, until).admitted(runs)
    followed = {run_id for chain in conversations.chains_among(cursors).values() for run_id in chain[:-1]}
    return [
        ListedRun(**dict(run.summary), passed_over=run.run_id in followed, cursor=cursors[run.run_id])
        for run in islice((run for run in found if damaged or run.stored_status != DAMAGED), limit)
    ]


@router.get("/run-models")
def list_models_of_runs() -> list[str]:
    return models_of_runs()


@router.get("/runs/{run_id}")
def get_run(run_id: str, service: Served) -> Run:
    was_live = service.runs.get(run_id) is not None
    started, progress = read_run(run_id)
    result, summary, site = progress.result, RunSummary.of(started, progress), service.site
    if summary.status == "unfinished" and (was_live or is_going(run_id)):
        summary.status = "running"
    is_here = started.workspace == str(site.workspace.root)
    is_ours = bool(started.recipe) and is_here and SUB_RUN_MARK not in run_id
    passed_over, pending = conversations.is_superseded(run_id), result.pending
    rests = summary.status not in ("success", "running")
    return Run(
        **dict(summary),
        **dict(outputs_of_run(run_id, site)),
        **{
            name: getattr(result, name)
            for name in ("request", "answer", "evidence", "error", "unknown_outcomes")
        },
        pending=pending,
        pending_changes=waiting_changes(pending.call, site.workspace) if pending else [],
        pending_has_changed=bool(pending and was_shown_otherwise(run_id, pending)),
        conversation=conversations.conversation_of(run_id) if is_ours else None,
        is_here=is_here,
        passed_over=passed_over,
        can_resume=is_ours and rests and not passed_over and site.can_resume(started),
        can_stop=was_live and summary.status == "running",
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
    elif is_going(path_of(run_id).stem):
        raise Conflict("Another process drives that run. Stop it there.")


@router.post("/runs/{run_id}/resume", status_code=202)
async def resume_run(run_id: str, service: Served, now: WithChoices | None = None) -> Begun:
    """With its own settings, unless `choices` are given."""
    await service.turns.resume(run_id, choices=await _given_choices(now, service))
    return _begun(run_id)


@router.post("/runs/{run_id}/approval", status_code=202)
async def decide_on_call(run_id: str, approval: Approval, service: Served) -> Begun:
    """Allows or refuses the call that waits, and lets the run go on."""
    decision = Decision(approval.allowed, approval.reason)
    choices = await _given_choices(approval, service)
    await service.turns.decide(run_id, approval.call_id, decision, approval.always, choices)
    return _begun(run_id)


@router.post("/runs/{run_id}/undo")
def undo_run(run_id: str, service: Served, force: bool = False) -> dict[str, Any]:
    """As `smalti undo --json`. `force` also discards later changes, of which it keeps a copy."""
    if read_run(run_id)[0].workspace != str(service.site.workspace.root):
        raise Conflict(f"That run is of another workspace. Use `smalti undo {run_id}`.")
    if is_going(run_id):
        raise Conflict(f"Run {run_id} is still going.")
    return asdict(undo(run_id, force=force))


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


async def _settled(given: WithChoices, service: Service) -> Choices:
    site, chosen = service.site, given.choices.model_dump(exclude_unset=True)
    if given.choices.model not in ("", site.defaults.model):
        await site.refresh_options()
    choices = await off_loop(partial(site.settled, chosen))
    return (
        choices
        if given.defaults is None
        else await off_loop(partial(site.carried_over, chosen, given.defaults))
    )


async def _given_choices(given: WithChoices | None, service: Service) -> Choices | None:
    return await _settled(given, service) if given and "choices" in given.model_fields_set else None


def _begun(run_id: str) -> Begun:
    return Begun(run_id=run_id, conversation=conversations.conversation_of(run_id))


def _as_sent(events: Iterable[Event]) -> str:
    """Without the prompts, which have a route of their own."""
    wanted = (e for e in events if not isinstance(e.event if isinstance(e, SubRunEvent) else e, ModelAsked))
    return "".join(f"data: {to_json(event.model_dump(mode='json'))}\n\n" for event in wanted)
