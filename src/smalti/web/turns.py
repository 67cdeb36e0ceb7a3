"""Starts and resumes the runs that a person attends to: they may wait for approval, and be saved."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from smalti.agent import Agent, Decision, RunResult, grants
from smalti.agent.agent import check_prompt
from smalti.agent.extension import Listener
from smalti.agent.journal import SUB_RUN_MARK, is_going
from smalti.agent.memory.saving import save_run
from smalti.errors import NoteChanged, SmaltiError, StorageError
from smalti.files.undo import effects_of
from smalti.memory.layout import Kind
from smalti.messages import Message
from smalti.system.concurrency import off_loop
from smalti.web.conversations import (
    Conversation,
    changing_details,
    conversation_of,
    is_superseded,
    next_run_id,
    read_conversation,
)
from smalti.web.failures import Conflict, NotFound
from smalti.web.live import LiveRuns
from smalti.web.records import read_run, replay
from smalti.web.site import Choices, Site

log = logging.getLogger(__name__)


class Turns:
    def __init__(self, site: Site, runs: LiveRuns) -> None:
        self._site, self._runs = site, runs

    async def start(
        self, prompt: str, choices: Choices, conversation: str | None, after: str | None, replaces: str | bool
    ) -> str:
        """`after` is the last turn that the client knows of. `replaces` is a turn, or True for the last."""
        check_prompt(prompt)
        if self.is_busy(conversation):
            raise Conflict("The conversation's last turn is still going. Wait for it, or stop it.")
        run_id, site = next_run_id(conversation), self._site

        async def work(listener: Listener) -> RunResult:
            replaced, history = await off_loop(partial(self._place_in, conversation, after, replaces))
            agent = await off_loop(partial(site.agent_for, choices))
            recipe = {
                "choices": choices.model_dump(),
                "defaults": site.defaults.model_dump(),
                "replaces": replaced,
            }
            agent = agent.replace(approve=site.approve_or_wait, recipe={**(agent.recipe or {}), **recipe})
            return await self._saved(await agent.drive(run_id, prompt, history, listener), choices)

        await self._runs.start(run_id, work).begun()
        return run_id

    def _place_in(
        self, conversation: str | None, after: str | None, replaces: str | bool
    ) -> tuple[str | None, list[Message]]:
        """The turn that a new one replaces, and the history that it starts from."""
        so_far = read_conversation(conversation, self._site) if conversation else None
        turns = so_far.runs if so_far else []
        if (after and turns[-1:] != [after]) or (isinstance(replaces, str) and replaces not in turns):
            raise Conflict("The conversation has gone on elsewhere. Reload it first.")
        if not so_far:
            return None, []
        replaced = turns[-1] if replaces is True else replaces or None
        return replaced, _history_after(turns[: turns.index(replaced)] if replaced else turns, so_far)

    async def decide(
        self, run_id: str, call_id: str, decision: Decision, always: bool, choices: Choices | None
    ) -> None:
        if (live := self._runs.get(run_id)) and live.result.pending:
            await live.ended()  # a client may answer before the run has come to rest
        await self.resume(run_id, decision, call_id, always, choices)

    async def resume(
        self,
        run_id: str,
        decision: Decision | None = None,
        call_id: str | None = None,
        always: bool = False,
        choices: Choices | None = None,
    ) -> None:
        site = self._site
        agent, settled = await off_loop(partial(self._agent_to_resume, run_id, choices))
        agent = agent.replace(approve=site.approve_or_wait)
        # No waiting from here on: what is checked must still hold when the run starts.
        earlier = replay(run_id)
        so_far = RunResult.from_events(earlier)
        if so_far.status == "success" or is_going(run_id):
            raise Conflict("That run is still going, or already has its answer.")
        if is_superseded(run_id) or self.is_busy(conversation_of(run_id)):
            raise Conflict("The conversation has gone on since that turn.")
        if decision and not (so_far.pending and so_far.pending.call.id == call_id):
            raise Conflict("That call does not wait for approval.")

        async def work(listener: Listener) -> RunResult:
            return await self._saved(await agent.drive(run_id, on_event=listener, decision=decision), settled)

        live = self._runs.start(run_id, work, earlier)
        if always and decision and decision.allowed and so_far.pending:
            grants.grant(site.workspace.root, so_far.pending.scope)
        await live.begun()

    def _agent_to_resume(self, run_id: str, choices: Choices | None) -> tuple[Agent, Choices]:
        site, started = self._site, read_run(run_id)[0]
        if SUB_RUN_MARK in run_id or started.workspace != str(site.workspace.root):
            whole = run_id.partition(SUB_RUN_MARK)[0]
            raise Conflict(f"This server cannot resume that run. Use `smalti resume {whole}`.")
        if not (own := (recipe := started.recipe or {}).get("choices")):
            return site.agent_to_resume(started), Choices()
        choices = choices or site.carried_over(own, recipe.get("defaults", {}))
        choices = choices.model_copy(
            update={"plan": own.get("plan", False)}
        )  # its steps are written for that
        if not site.tools_in(own["toolset"]) <= site.tools_in(choices.toolset):
            raise Conflict("That run began with tools that are now turned off. Use Retry, or turn them on.")
        if site.tools_in(own["toolset"]):
            choices = choices.model_copy(update={"toolset": own["toolset"]})
        is_the_same = choices.model_dump() == own
        return site.agent_to_resume(started) if is_the_same else site.agent_for(choices), choices

    def is_busy(self, conversation: str | None) -> bool:
        return conversation is not None and conversation in map(conversation_of, self._runs.ids)

    async def _saved(self, result: RunResult, choices: Choices) -> RunResult:
        if choices.save != "none" and result.status == "success":
            try:
                await off_loop(partial(self._save, result, choices, choices.save))
            except NoteChanged:
                log.info("The conversation's note was edited or forgotten, so it is left as it is.")
            except SmaltiError as error:
                log.warning("The conversation was not saved. %s", error)
        return result

    def _save(self, result: RunResult, choices: Choices, kind: Kind) -> None:
        memory, name = self._site.open_memory(choices), conversation_of(result.run_id) or result.run_id
        with changing_details(name) as details:
            version = details.saved_versions.get(key := f"{kind} in {memory.folder}", 0)
            note = save_run(memory, result, self._site.scope, name=name, kind=kind, if_version=version)
            written = (v.number for v in memory.history(note.id) if v.note and v.note.text == note.text)
            details.saved_versions[key] = max(written, default=0)


def _history_after(turns: list[str], conversation: Conversation) -> list[Message]:
    """A damaged turn is passed over. A retry that came to nothing gives way to the earlier answer."""
    for turn in reversed(turns):
        tries = [*_results_of([*conversation.earlier_tries.get(turn, ()), turn])]
        if tries and (last := tries[-1]).run_id == turn:
            answered = [one for one in tries if one.status == "success" and one.request == last.request]
            return (answered[-1] if answered and not effects_of(turn).left_as else last).history
    return []


def _results_of(run_ids: list[str]) -> Iterator[RunResult]:
    for run_id in run_ids:
        with suppress(NotFound, StorageError):
            yield read_run(run_id)[1].result
