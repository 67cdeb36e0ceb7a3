"""The loop: ask the model, run its calls, record, repeat. It knows no tool and no model by name."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import partial
from itertools import groupby
from typing import NamedTuple

from smalti import events
from smalti.agent.approvals import Approver, seek_approval
from smalti.agent.extension import Extension, wrap
from smalti.agent.journal import Journal
from smalti.agent.result import RunResult
from smalti.calling import Reply, Strategy
from smalti.errors import (
    ApprovalNeeded,
    ContextOverflow,
    ModelError,
    StorageError,
    StreamBroken,
    ToolError,
    UnreadableReply,
    UnsupportedFormat,
)
from smalti.messages import AssistantMessage, Calling, SystemMessage, ToolCall, ToolMessage, UserMessage
from smalti.models.base import Complete, Completion, Model, OnText, Request
from smalti.tools import Facts, ToolCache, Workspace, execute, failed_call

MOST_UNREADABLE_REPLIES = 3
MOST_BROKEN_STREAMS = 3

Listener = Callable[[events.Event], None]

_STATUS_OF_ERROR: dict[type[BaseException], events.Status] = {
    ApprovalNeeded: "waiting_for_approval",
    ContextOverflow: "context_overflow",
    ModelError: "model_error",
    StorageError: "storage_error",
}


@dataclass(frozen=True)
class Setup:
    """All that stays the same from run to run."""

    model: Model
    calling: Calling
    strategy: Strategy
    workspace: Workspace
    max_steps: int
    extensions: Sequence[Extension]
    approve: Approver | None
    cache: ToolCache | None


class Ending(NamedTuple):
    status: events.Status
    answer: str = ""
    error: str | None = None


class Run:
    def __init__(self, setup: Setup, journal: Journal, listener: Listener | None) -> None:
        self._setup = setup
        self._journal = journal
        self._listener = listener
        self._workspace = setup.workspace.for_run(journal.run_id)
        self._state = RunResult()
        self._started = time.perf_counter()
        self._shown: list[str] = []
        """The text of the present reply that has been streamed."""

    async def drive(self, prompt: str) -> RunResult:
        self._begin(prompt)
        try:
            async with self._setup.model.connect() as complete:
                ending = await self._take_steps(self._extended(complete))
        except (ApprovalNeeded, ModelError, StorageError) as error:
            status = next(status for kind, status in _STATUS_OF_ERROR.items() if isinstance(error, kind))
            ending = Ending(status, error=str(error))
        except asyncio.CancelledError:
            self._end(Ending("interrupted", error="The run was stopped."))
            raise
        except Exception as error:
            self._end(Ending("internal_error", error=f"{type(error).__name__}: {error}"))
            raise
        self._end(ending)
        return self._state

    async def _take_steps(self, complete: Complete) -> Ending:
        unreadable_in_a_row = 0
        for _ in range(self._setup.max_steps):
            started = time.perf_counter()
            reply = await self._ask_model(complete)
            message = reply.message
            if reply.problem or not (message.content or message.tool_calls):
                advice = self._reject(reply)
                unreadable_in_a_row += 1
                if unreadable_in_a_row == MOST_UNREADABLE_REPLIES:
                    return Ending("unreadable_replies", error=f"No reply was usable. The last: {advice}")
                continue
            unreadable_in_a_row = 0
            self._accept(reply, round(time.perf_counter() - started, 3))
            if message.tool_calls:
                await self._run_calls(message.tool_calls)
            elif reply.cut_off:
                return Ending("answer_cut_off", message.content, "The answer reached the length limit.")
            else:
                return Ending("success", message.content)
        return Ending("max_steps", error=f"No answer after {self._setup.max_steps} steps. Raise the limit.")

    async def _ask_model(self, complete: Complete) -> Reply:
        broken_streams = 0
        while True:
            try:
                return await self._setup.strategy.next_reply(self._facts(), complete, self._record)
            except UnreadableReply as problem:  # the server's own parser gave up
                return Reply(AssistantMessage(), problem=problem)
            except StreamBroken as error:
                self._record(events.ReplyDiscarded(reason=str(error)))
                broken_streams += 1
                if broken_streams == MOST_BROKEN_STREAMS:
                    raise
                await asyncio.sleep(0.25 * broken_streams)

    def _accept(self, reply: Reply, seconds: float) -> None:
        content, shown = reply.message.content, "".join(self._shown).strip()
        if not reply.message.tool_calls:
            if not content.startswith(shown):
                self._record(events.ReplyDiscarded(reason="the text so far was not the answer"))
            if rest := content[len("".join(self._shown).lstrip()) :]:
                self._record(events.TextDelta(text=rest))
        replied = events.ModelReplied(
            message=reply.message, raw=reply.raw, usage=reply.usage, cut_off=reply.cut_off, seconds=seconds
        )
        self._record(replied)

    def _reject(self, reply: Reply) -> str:
        """Tell the model what was wrong. Broken arguments stay out of the history: servers refuse them."""
        problem = reply.problem or UnreadableReply("Your reply was empty. Call a tool, or give the answer.")
        self._record(events.ReplyDiscarded(reason=str(problem), raw=reply.raw, usage=reply.usage))
        if problem.tool_name:
            call = ToolCall(name=problem.tool_name)
            self._record(events.MessageAdded(message=AssistantMessage(tool_calls=[call])))
            self._record(events.MessageAdded(message=failed_call(call.id, call.name, {}, problem)))
        else:
            self._record(events.MessageAdded(message=UserMessage(content=str(problem))))
        return str(problem)

    async def _run_calls(self, calls: Sequence[ToolCall]) -> None:
        facts = self._facts()
        for batch in _batches(calls, facts):
            tasks = [asyncio.create_task(self._run_call(call, facts)) for call in batch]
            try:
                await asyncio.gather(*tasks)
            finally:
                for task in tasks:
                    task.cancel()

    async def _run_call(self, call: ToolCall, facts: Facts) -> None:
        async def core(call: ToolCall) -> ToolMessage:
            ask = partial(seek_approval, approve=self._setup.approve, record=self._record)
            message = await execute(call.id, call.name, call.args, facts, ask=ask, cache=self._setup.cache)
            for media in message.media:
                if media.kind not in self._setup.model.accepts:
                    raise UnsupportedFormat(media.refusal)
            return message

        self._record(events.ToolStarted(call=call))
        try:
            message = await wrap(core, [extension.around_tool for extension in self._setup.extensions])(call)
        except ToolError as error:
            message = failed_call(call.id, call.name, call.args, error)
        self._record(events.ToolFinished(message=message.model_copy(update={"tool_call_id": call.id})))

    def _extended(self, complete: Complete) -> Complete:
        async def extended(request: Request, on_text: OnText) -> Completion:
            layers = [extension.around_model for extension in self._setup.extensions]
            return await wrap(lambda changed: complete(changed, on_text), layers)(request)

        return extended

    def _facts(self) -> Facts:
        return Facts(self._workspace, self._setup.strategy.tools, tuple(self._state.messages))

    def _begin(self, prompt: str) -> None:
        setup = self._setup
        started = events.RunStarted(
            run_id=self._journal.run_id,
            started_at=datetime.now(timezone.utc),
            model=setup.model.name,
            live=setup.model.live,
            calling=setup.calling,
            workspace=str(setup.workspace.root),
            tools=list(setup.strategy.tools),
            max_steps=setup.max_steps,
            messages=[SystemMessage(content=setup.strategy.system_prompt), UserMessage(content=prompt)],
        )
        self._record(started)

    def _end(self, ending: Ending) -> None:
        status, answer, error = ending
        seconds = round(time.perf_counter() - self._started, 3)
        try:
            self._record(events.RunEnded(status=status, answer=answer, error=error, seconds=seconds))
        except StorageError as failure:
            self._record(
                events.RunEnded(status="storage_error", answer=answer, error=str(failure), seconds=seconds)
            )

    def _record(self, event: events.Event) -> None:
        """The journal comes first: nothing takes effect that it does not hold."""
        if isinstance(event, events.TextDelta):
            self._shown.append(event.text)
        else:
            self._shown.clear()
            self._journal.append(event)
            self._state.apply(event)
        if self._listener:
            self._listener(event)


def _batches(calls: Sequence[ToolCall], facts: Facts) -> Iterator[list[ToolCall]]:
    """Neighbouring read-only calls run together. One that changes things or asks the user runs alone."""

    def may_overlap(call: ToolCall) -> bool:
        options = facts.tools[call.name].options
        return options.read_only and not options.approval

    for together, group in groupby(calls, key=may_overlap):
        neighbours = list(group)
        yield from [neighbours] if together else ([call] for call in neighbours)
