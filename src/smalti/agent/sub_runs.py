"""A run inside another, with a journal of its own. Sub-agents and the steps of a plan are made of these.

Its id follows from its parent's, so a resumed parent finds it again: a finished one gives its result at
once, and an unfinished one goes on.
"""

import hashlib
from collections.abc import Sequence

from smalti import events
from smalti.agent.agent import Agent
from smalti.agent.extension import RunContext
from smalti.agent.journal import SUB_RUN_MARK, journal_path
from smalti.agent.journal.resuming import read_progress
from smalti.agent.result import PAUSED, RunResult
from smalti.errors import StopRun
from smalti.messages import Message

_LONGEST_NAME = 60
"""In bytes, since it becomes part of a file's name."""


async def run_under(
    parent: RunContext, name: str, agent: Agent, prompt: str, history: Sequence[Message] = ()
) -> RunResult:
    """With the parent's approvals and workspace. What pauses the sub-run pauses the parent too."""
    if len(name.encode()) > _LONGEST_NAME:
        name = hashlib.sha256(name.encode()).hexdigest()[:16]
    run_id = f"{parent.run_id}{SUB_RUN_MARK}{name}"

    def pass_on(event: events.Event) -> None:
        if isinstance(event, events.SubRunEvent):
            parent.record(event)
        elif not isinstance(event, events.TextDelta):
            parent.record(events.SubRunEvent(run_id=run_id, event=event))

    path = journal_path(run_id)
    result = read_progress(path).result if path.exists() else RunResult()
    # One that gave up gets a second try only together with its parent.
    if result.status in (*PAUSED, "success") or parent.progress.has_new_allowance:
        agent = agent.replace(approve=parent.agent.approve, workspace=parent.agent.workspace, recipe=None)
        result = await agent.drive(run_id, prompt, history, pass_on)
    assert result.status != "unfinished" and result.status != "not_started"
    ended = events.SubRunEnded(
        run_id=run_id,
        status=result.status,
        usage=result.usage,
        unknown_outcomes=result.unknown_outcomes,
        answer=result.answer if agent.output_type is None else "",
        assurance=result.assurance,
        evidence=result.evidence,
    )
    if parent.result.sub_runs.get(run_id) != ended:
        parent.record(ended)
    if result.pending and not parent.result.pending:
        parent.record(result.pending)
    if result.status in PAUSED:
        raise StopRun(result.status, result.error or "")
    return result
