"""The loop: ask the model, run its calls, record, repeat. It knows no tool and no model by name."""

import asyncio
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from smalti import events
from smalti.agent.approvals import seek_approval
from smalti.agent.extension import AgentSettings, Extension, Listener, current_call, wrap
from smalti.agent.journal import SUB_RUN_MARK, Journal
from smalti.agent.progress import Progress
from smalti.calling import Reply, Strategy
from smalti.errors import (
    ContextOverflow,
    ModelError,
    Status,
    StopRun,
    StorageError,
    StreamBroken,
    ToolError,
    UnreadableReply,
    UnsupportedFormat,
)
from smalti.messages import AssistantMessage, Message, ToolCall, ToolMessage, UserMessage
from smalti.models.base import Complete, Completion, Model, OnText, Request
from smalti.tools import Facts, Tool, execute, failed_call


class Run:
    """One request on its way to an answer. Extensions see it as a `RunContext`."""

    def __init__(
        self, agent: AgentSettings, model: Model, strategy: Strategy, journal: Journal, progress: Progress
    ) -> None:
        self.agent, self.model, self.journal, self.progress = agent, model, journal, progress
        self.run_id, self.result = journal.run_id, progress.result
        self.tools = dict(strategy.tools)
        self.listeners: list[Listener] = []
        self.asks_model = True
        # Sub-runs record their changes with the outermost run's, so that one undo reverses them all.
        self._workspace = agent.workspace.for_run(journal.run_id.partition(SUB_RUN_MARK)[0])
        self._strategy = strategy
        self._extensions: Sequence[Extension] = ()
        self._complete: Complete
        self._consulting = asyncio.Lock()
        self._shown: list[str] = []
        """The text of the present reply that has been streamed."""

    async def drive(self, opening: events.Stored, extensions: Sequence[Extension]) -> None:
        """To the end. `opening` says that the run has started, or that it is resumed."""
        self._extensions = extensions
        self._started = time.perf_counter() - self.result.seconds
        self.record(opening)
        try:
            async with self.model.connect() as self._complete:
                self._end("success", await self._take_steps())
        except StopRun as stop:
            self._end(stop.status, stop.answer, str(stop))
        except ModelError as error:
            self._end(
                "context_overflow" if isinstance(error, ContextOverflow) else "model_error", "", str(error)
            )
        except StorageError as error:
            self._end("storage_error", "", str(error))
        except asyncio.CancelledError:
            self._end("interrupted", "", "The run was stopped.")
            raise
        except Exception as error:
            self._end("internal_error", "", f"{type(error).__name__}: {error}")
            raise

    def facts(self) -> Facts:
        summarised = self.progress.summarised_calls
        return Facts(self._workspace, self.tools, self.result.context, summarised, deps=self.agent.deps)

    def record(self, event: events.Event) -> None:
        """The journal comes first: nothing takes effect that it does not hold."""
        if isinstance(event, events.TextDelta):
            self._shown.append(event.text)
        elif not isinstance(event, events.SubRunEvent):
            if not isinstance(event, events.ModelAsked | events.ModelConsulted):
                self._shown.clear()
            self.journal.append(event)
            self.progress.apply(event)
        for listener in self.listeners:
            listener(event)

    async def consult(self, purpose: str, request: Request) -> Completion:
        if not self.takes_grammars:
            plain = {name: value for name, value in request.sampling.items() if "logprobs" not in name}
            request = replace(request, grammar=None, sampling=plain)
        async with self._consulting:
            ask = partial(self._ask, replace(request, is_aside=True), lambda text: None)
            try:
                completion = await ask()
            except StreamBroken:  # nothing of it was shown, and an engine that died is started again
                completion = await ask()
            self.record(events.ModelConsulted(purpose=purpose, raw=completion.text, usage=completion.usage))
        return completion

    @property
    def takes_grammars(self) -> bool:
        return "guided" in (self.model.calling, self.progress.started and self.progress.started.calling)

    @property
    def can_consult(self) -> bool:
        return self.model.live and self.takes_grammars

    async def _take_steps(self) -> str:
        """The loop itself. It looks only at `progress`, so a run read back from its journal goes on."""
        progress, most_steps = self.progress, self.agent.max_steps
        while progress.answer is None:
            if progress.open_calls:
                await self._run_calls(list(progress.open_calls.values()))
                continue
            if progress.steps >= most_steps:
                raise StopRun("max_steps", f"No answer after {most_steps} steps. Raise the limit.")
            started = time.perf_counter()
            reply = await self._ask_model()
            if reply.problem or not (reply.message.content or reply.message.tool_calls):
                self._reject(reply)
            else:
                self._accept(reply, round(time.perf_counter() - started, 3))
        return progress.answer

    async def _ask(self, request: Request, on_text: OnText) -> Completion:
        layers = [extension.around_model for extension in self._extensions]
        return await wrap(lambda changed: self._complete(changed, on_text), layers)(request)

    async def _ask_model(self) -> Reply:
        core = partial(self._strategy.next_reply, complete=self._ask, emit=self.record)
        return await wrap(core, [extension.around_reply for extension in self._extensions])(self.facts())

    def _accept(self, reply: Reply, seconds: float) -> None:
        content, shown = reply.message.content, "".join(self._shown).strip()
        if not reply.message.tool_calls:
            if not content.startswith(shown):
                self.record(events.ReplyDiscarded(reason="the text so far was not the answer"))
            if rest := content[len("".join(self._shown).lstrip()) :]:
                self.record(events.TextDelta(text=rest))
        self.record(
            events.ModelReplied(
                message=reply.message,
                raw=reply.raw,
                usage=reply.usage,
                seconds=seconds,
                assurance=reply.assurance,
                evidence=list(reply.evidence),
            )
        )

    def _reject(self, reply: Reply) -> None:
        """Tell the model what was wrong. Broken arguments stay out of the history: servers refuse them."""
        problem = reply.problem or UnreadableReply("Your reply was empty. Call a tool, or give the answer.")
        feedback: list[Message] = [UserMessage(content=str(problem), note=True)]
        if problem.tool_name:
            call = ToolCall(name=problem.tool_name)
            feedback = [AssistantMessage(tool_calls=[call]), failed_call(call.id, call.name, {}, problem)]
        elif reply.message.content:
            feedback.insert(0, reply.message)
        self.record(reply.discarded(str(problem), feedback))
        if self.progress.rejected_in_a_row >= problem.most_tries:
            raise StopRun(problem.status, f"No reply was usable. The last: {problem}")

    async def _run_calls(self, calls: Sequence[ToolCall]) -> None:
        for batch in _batches(calls, self.tools):
            facts = self.facts()
            tasks = [asyncio.create_task(self._run_call(call, facts)) for call in batch]
            try:
                await asyncio.gather(*tasks)
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)

    async def _run_call(self, call: ToolCall, facts: Facts) -> None:
        async def core(call: ToolCall) -> ToolMessage:
            agent = self.agent
            ask = partial(seek_approval, approve=agent.approve, record=self.record)
            message = await execute(
                call.id, call.name, call.args, facts, ask=ask, cache=agent.cache, timeout=agent.tool_timeout
            )
            for media in message.media:
                if media.kind not in self.model.accepts:
                    raise UnsupportedFormat(media.refusal)
            return message

        current_call.set((self, call))
        self.record(events.ToolStarted(call=call))
        try:
            message = await wrap(core, [extension.around_tool for extension in self._extensions])(call)
        except ToolError as error:
            message = failed_call(call.id, call.name, call.args, error)
        self.record(events.ToolFinished(message=message.model_copy(update={"tool_call_id": call.id})))

    def _end(self, status: Status, answer: str, error: str | None = None) -> None:
        seconds = round(time.perf_counter() - self._started, 3)
        shown = "".join(self._shown).strip() if status == "interrupted" else ""
        ended = partial(events.RunEnded, answer=answer, seconds=seconds, partial_reply=shown)
        assurance, evidence = self.result.assurance, self.result.evidence
        try:
            self.record(ended(status=status, error=error, assurance=assurance, evidence=evidence))
        except StorageError as failure:
            self.record(ended(status="storage_error", error=str(failure)))


def _batches(calls: Sequence[ToolCall], tools: Mapping[str, Tool]) -> Iterator[list[ToolCall]]:
    """Neighbouring read-only calls run together. One that changes things or asks the user runs alone."""

    def may_overlap(call: ToolCall) -> bool:
        return (
            call.name in tools
            and tools[call.name].options.read_only
            and not tools[call.name].options.approval
        )

    for together, group in groupby(calls, key=may_overlap):
        neighbours = list(group)
        yield from [neighbours] if together else ([call] for call in neighbours)
