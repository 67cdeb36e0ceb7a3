"""Starts and resumes the runs that a person attends to: they may wait for approval, and be saved."""

import logging
from functools import partial

from smalti import grants
from smalti.agent import Decision, RunResult
from smalti.agent.agent import check_prompt
from smalti.agent.journal import SUB_RUN_MARK, is_going
from smalti.agent.loop import Listener
from smalti.agent.saving import save_run
from smalti.concurrency import off_loop
from smalti.errors import SmaltiError
from smalti.web.conversations import conversation_of, is_superseded, next_run_id, read_conversation
from smalti.web.failures import Conflict
from smalti.web.live import LiveRuns
from smalti.web.records import read_run, replay
from smalti.web.site import Choices, Site

log = logging.getLogger(__name__)


class Turns:
    def __init__(self, site: Site, runs: LiveRuns) -> None:
        self._site, self._runs = site, runs

    async def start(
        self, prompt: str, choices: Choices, conversation: str | None, retry: bool, after: str | None
    ) -> str:
        """With `retry`, it takes the place of the last turn. `after` is the last that the client knows of."""
        check_prompt(prompt)
        if self._is_busy(conversation):
            raise Conflict("The conversation's last turn is still going. Wait for it, or stop it.")
        run_id, site = next_run_id(conversation), self._site

        async def work(listener: Listener) -> RunResult:
            earlier = []
            if conversation:
                earlier = (await off_loop(partial(read_conversation, conversation, site.workspace))).runs
            if after and earlier[-1:] != [after]:
                raise Conflict("The conversation has gone on elsewhere. Reload it first.")
            replaced = earlier.pop() if retry and earlier else None
            history = (await off_loop(partial(read_run, earlier[-1])))[1].result.history if earlier else []
            agent = await off_loop(partial(site.agent_for, choices))
            recipe = {**(agent.recipe or {}), "choices": choices.model_dump(), "replaces": replaced}
            agent = agent.replace(approve=site.approve_or_wait, recipe=recipe)
            return await self._saved(await agent.drive(run_id, prompt, history, listener), choices)

        await self._runs.start(run_id, work).begun()
        return run_id

    async def decide(self, run_id: str, call_id: str, decision: Decision, always: bool) -> None:
        if (live := self._runs.get(run_id)) and live.result.pending:
            await live.ended()  # a client may answer before the run has come to rest
        await self.resume(run_id, decision, call_id, always)

    async def resume(
        self, run_id: str, decision: Decision | None = None, call_id: str | None = None, always: bool = False
    ) -> None:
        site = self._site
        started, _ = await off_loop(partial(read_run, run_id))
        if SUB_RUN_MARK in run_id or started.workspace != str(site.workspace.root):
            whole = run_id.partition(SUB_RUN_MARK)[0]
            raise Conflict(f"This server cannot resume that run. Use `smalti resume {whole}`.")
        agent = (await off_loop(partial(site.agent_to_resume, started))).replace(approve=site.approve_or_wait)
        choices = Choices(**(started.recipe or {}).get("choices", {}))
        # No waiting from here on: what is checked must still hold when the run starts.
        earlier = replay(run_id)
        so_far = RunResult.from_events(earlier)
        if so_far.status == "success" or is_going(run_id):
            raise Conflict("That run is still going, or already has its answer.")
        if is_superseded(run_id) or self._is_busy(conversation_of(run_id)):
            raise Conflict("The conversation has gone on since that turn.")
        if decision and not (so_far.pending and so_far.pending.call.id == call_id):
            raise Conflict("That call does not wait for approval.")

        async def work(listener: Listener) -> RunResult:
            return await self._saved(await agent.drive(run_id, on_event=listener, decision=decision), choices)

        live = self._runs.start(run_id, work, earlier)
        if always and decision and decision.allowed and so_far.pending:
            grants.grant(site.workspace.root, so_far.pending.scope)
        await live.begun()

    def _is_busy(self, conversation: str | None) -> bool:
        return conversation is not None and conversation in map(conversation_of, self._runs.ids)

    async def _saved(self, result: RunResult, choices: Choices) -> RunResult:
        if choices.save != "none" and result.status == "success":
            memory, name = self._site.open_memory(choices), conversation_of(result.run_id)
            try:
                await off_loop(
                    partial(save_run, memory, result, self._site.scope, name=name, kind=choices.save)
                )
            except SmaltiError as error:
                log.warning("The conversation was not saved. %s", error)
        return result
