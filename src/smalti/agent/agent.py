"""The public face of the loop."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from datetime import datetime, timezone
from types import UnionType
from typing import TYPE_CHECKING, Any, Generic, _SpecialForm, overload

from smalti import events, settings
from smalti.agent.approvals import Approver, Decision, having_decided
from smalti.agent.extension import Extension, Listener
from smalti.agent.extensions.briefing import briefing_for
from smalti.agent.extensions.guidance import Guidance
from smalti.agent.extensions.stack import extensions_for
from smalti.agent.extensions.structured_output import StructuredOutput
from smalti.agent.journal import SUB_RUN_MARK, Journal, remove_lock
from smalti.agent.journal.resuming import read_progress, run_to_resume, with_calls_closed
from smalti.agent.loop import Run
from smalti.agent.progress import Progress
from smalti.agent.result import Output, RunResult
from smalti.agent.routing import Router, open_model
from smalti.agent.streaming import EventStream
from smalti.calling import STRATEGIES, check_strategy
from smalti.calling.strategy import ROLE
from smalti.errors import UsageError
from smalti.messages import Calling, Message, SystemMessage, UserMessage, new_run_id
from smalti.models import Model
from smalti.system.concurrency import in_background
from smalti.tools import Tool, ToolCache, ToolSource, Workspace
from smalti.tools.injection import as_deps

if TYPE_CHECKING:
    from smalti.agent.memory.remembering import Remembering
    from smalti.memory import Memory

log = logging.getLogger(__name__)

MAX_PROMPT_CHARS = 4_000_000
MAX_STEPS = 20
TOOL_SECONDS = 120


class Agent(Generic[Output]):
    """A model and its tools. An agent holds no state, so many runs may share one, even at the same time.

    Args:
        model: A catalogue name, a path, `auto` or a `Model`. By default, the best that this machine can get.
        tools: Plain functions. `smalti.skills.toolset()` gives the built-in ones.
        system_prompt: Who the model is and how it should answer. How to call tools is added to it.
        max_steps: The most replies that the model may give in one run.
        workspace: The folder that file tools are confined to. By default, the current one.
        calling: `guided`, `native` or `prompted`. By default, the one that suits the model.
        extensions: Code to run around each reply, request and tool call, outermost first.
        approve: Decides on each call that needs approval. Without it, such a call stops the run.
        cache: Keeps the outputs of tools that only read.
        output_type: A type that pydantic can validate, or a JSON Schema. The result's `output` meets it.
        tool_timeout: How many seconds a call may take, unless its tool says otherwise.
        guidance: Whether to follow `AGENTS.md` and offer skills. By default, if `workspace` is given.
        memory: A `Memory`, its folder, or `Remembering`. By default, nothing is kept from run to run.
        recipe: Kept in each journal, so that a front end can build this agent again.
        deps: An object of your own, or a list of them, for the tools' `Injected` parameters.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Model | None = None,
        tools: Iterable[ToolSource] | None = None,
        system_prompt: str | None = None,
        max_steps: int = MAX_STEPS,
        *,
        workspace: str | os.PathLike[str] | Workspace | None = None,
        calling: Calling | None = None,
        extensions: Iterable[Extension] = (),
        approve: Approver | None = None,
        cache: ToolCache | None = None,
        output_type: type[Output] | UnionType | _SpecialForm | Mapping[str, Any] | None = None,
        tool_timeout: float = TOOL_SECONDS,
        guidance: bool | None = None,
        memory: "str | os.PathLike[str] | Memory | Remembering | None" = None,
        recipe: Mapping[str, Any] | None = None,
        deps: object = (),
    ) -> None:
        if max_steps < 1:
            raise UsageError(f"max_steps must be 1 or more, not {max_steps}.")
        if not tool_timeout > 0:
            raise UsageError(f"tool_timeout must be more than 0 seconds, not {tool_timeout}.")
        check_strategy(calling)
        self.tools = _distinct_tools(tools or ())
        self.system_prompt = system_prompt
        self.max_steps = max_steps
        self.workspace = workspace if isinstance(workspace, Workspace) else Workspace(workspace or ".")
        self.calling = calling
        self.extensions = tuple(extensions)
        self.approve = approve
        self.cache = cache
        self.output_type: Any = output_type
        self.tool_timeout = tool_timeout
        self.guidance = workspace is not None if guidance is None else guidance
        self.memory = None if memory is None else _remembering(memory)
        self.recipe = None if recipe is None else dict(recipe)
        self.deps = as_deps(deps)
        self._output = None if output_type is None else StructuredOutput(output_type)
        self.model = model if isinstance(model, Model) else open_model(model)  # last: it may be a download

    @overload
    def replace(self, *, output_type: Any, **changes: Any) -> "Agent[Any]": ...
    @overload
    def replace(self, **changes: Any) -> "Agent[Output]": ...
    def replace(self, **changes: Any) -> "Agent[Any]":
        """The same agent but for these arguments, such as another `system_prompt` for the next turn."""
        return Agent(**{name: value for name, value in vars(self).items() if name[0] != "_"} | changes)

    async def arun(
        self, prompt: str, *, history: Sequence[Message] = (), on_event: Listener | None = None
    ) -> RunResult[Output]:
        """Run to the end. Once a run has begun, a failure is its `status`, not an exception.

        `history` is the conversation so far, such as the last result's `history`.
        """
        check_prompt(prompt)
        return await self.drive(new_run_id(), prompt, history, on_event)

    def run(
        self, prompt: str, *, history: Sequence[Message] = (), on_event: Listener | None = None
    ) -> RunResult[Output]:
        """`arun` for code that is not async. It also works in a notebook."""
        with in_background(self.arun(prompt, history=history, on_event=on_event)) as outcome:
            return outcome.result()

    def stream(self, prompt: str, *, history: Sequence[Message] = ()) -> EventStream[Output]:
        """The run's events as they happen. The last is `RunEnded`."""
        check_prompt(prompt)
        return EventStream(lambda listener: self.arun(prompt, history=history, on_event=listener))

    async def aresume(
        self,
        run_id: str | None = None,
        *,
        decision: Decision | bool | None = None,
        on_event: Listener | None = None,
    ) -> RunResult[Output]:
        """Go on with a run, by default the latest unfinished one. `decision` is on the call that waits."""
        started, _ = run_to_resume(run_id)
        agent = self
        if started.workspace != str(self.workspace.root):
            agent = self.replace(workspace=started.workspace)
        return await agent.drive(started.run_id, on_event=on_event, decision=decision)

    def resume(
        self,
        run_id: str | None = None,
        *,
        decision: Decision | bool | None = None,
        on_event: Listener | None = None,
    ) -> RunResult[Output]:
        """`aresume` for code that is not async."""
        with in_background(self.aresume(run_id, decision=decision, on_event=on_event)) as outcome:
            return outcome.result()

    async def drive(
        self,
        run_id: str,
        prompt: str = "",
        history: Sequence[Message] = (),
        on_event: Listener | None = None,
        decision: Decision | bool | None = None,
        *,
        steps: Sequence[Message] = (),
    ) -> RunResult[Output]:
        """Take the run of this id to its end: from its journal if it has one, or else from the prompt.

        `steps` are calls that were already made for the prompt, with their results.
        """
        for tool in self.tools:
            for dependency in tool.dependencies:
                dependency.among(self.deps)  # a missing one is the program's fault, not the model's
        secrets = {*self.model.secrets, *filter(None, [settings.text("API_KEY")])}
        with closing(Journal(run_id, secrets)) as journal:
            progress = read_progress(journal.path, secrets)
            result, agent = progress.result, self
            if decision is not None and result.pending:
                agent = self.replace(approve=having_decided(result.pending, decision, self.approve))
            if result.status != "success":
                await agent._go_on(journal, progress, prompt, history, steps, on_event)
        if result.status == "success":
            remove_lock(run_id)
            result.output = self._output.read(result.answer) if self._output else None
        return result

    async def _go_on(
        self,
        journal: Journal,
        progress: Progress,
        prompt: str,
        history: Sequence[Message],
        steps: Sequence[Message],
        on_event: Listener | None,
    ) -> None:
        """Settles the model, the tools and the instructions, and hands over to the loop."""
        started, model, route = progress.started, self.model, None
        if isinstance(model, Router):
            route = started.route if started else await model.label(prompt)
            model = await model.model_for(route)
        if model.warning:
            log.warning("%s", model.warning)
        journal.secrets = {*journal.secrets, *model.secrets}
        guidance = Guidance(self.workspace) if self.guidance else None
        own = [extension for extension in (guidance, self._output) if extension]
        remembering = self.memory.within(self.workspace) if self.memory else None
        # A sub-run's request is a model's words, which must not be remembered as the user's.
        may_remember = remembering and remembering.tools and SUB_RUN_MARK not in journal.run_id
        offered = [
            *(guidance.tools if guidance else ()),
            *(_memory_tools(remembering) if remembering and may_remember else ()),
        ]
        tools = {tool.name: tool for tool in (*offered, *self.tools)}
        instructions = "\n\n".join(filter(None, [self.system_prompt or ROLE, *(e.instructions for e in own)]))
        calling = await model.find_calling(started.calling if started else self.calling)
        calling = started.calling if started else calling  # its history is written for that one
        strategy = STRATEGIES[calling](tools, instructions)
        now = datetime.now(timezone.utc)
        opening: events.Stored
        if started:
            if missing := [name for name in started.tools if name not in tools]:
                raise UsageError(
                    f"Run {started.run_id} needs tools that this agent lacks: {', '.join(missing)}."
                )
            opening = events.RunResumed(resumed_at=now, model=model.name, live=model.live)
        else:
            system = SystemMessage(content=strategy.system_prompt)
            briefing = await briefing_for(prompt, self.tools, self.workspace, model)
            request = UserMessage(content=prompt, briefing=briefing)
            earlier = with_calls_closed(history)
            for extension in filter(None, [*self.extensions, remembering]):
                earlier += await extension.before_request(prompt, earlier)
            opening = events.RunStarted(
                run_id=journal.run_id,
                started_at=now,
                model=model.name,
                live=model.live,
                calling=calling,
                workspace=str(self.workspace.root),
                tools=list(tools),
                max_steps=self.max_steps,
                messages=[system, *earlier, request, *steps],
                route=route,
                recipe=self.recipe,
            )
        run = Run(self, model, strategy, journal, progress)
        run.listeners += [on_event] if on_event else []
        await run.drive(opening, extensions_for(run, journal, [*self.extensions, *own], instructions))


def check_prompt(prompt: str) -> None:
    if not isinstance(prompt, str) or not prompt.strip():
        raise UsageError("The prompt is empty. Say in words what you want done.")
    if len(prompt) > MAX_PROMPT_CHARS:
        raise UsageError(
            f"The prompt is over the limit of {MAX_PROMPT_CHARS:,} characters. Save it as a file."
        )


def _remembering(source: "str | os.PathLike[str] | Memory | Remembering") -> "Remembering":
    from smalti.agent.memory.remembering import Remembering
    from smalti.memory import Memory

    memory = Memory(source) if isinstance(source, str | os.PathLike) else source
    return Remembering(memory) if isinstance(memory, Memory) else memory


def _memory_tools(remembering: "Remembering") -> list[Tool]:
    from smalti.agent.memory.tools import memory_tools

    return memory_tools(remembering)


def _distinct_tools(functions: Iterable[ToolSource]) -> list[Tool]:
    tools: dict[str, Tool] = {}
    for tool in map(Tool.of, functions):
        if tools.setdefault(tool.name, tool).function is not tool.function:
            raise UsageError(f"Two tools are named {tool.name}. Rename one.")
    return list(tools.values())
