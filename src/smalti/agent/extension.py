"""The places where a run can be changed, and what an extension may know about the run."""

from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from smalti.agent.approvals import Approver
from smalti.agent.progress import Progress
from smalti.agent.result import RunResult
from smalti.calling import Reply
from smalti.checks import Check
from smalti.events import Event
from smalti.messages import Message, ToolCall, ToolMessage
from smalti.models.base import Completion, Model, Request
from smalti.tools import Facts, Tool, ToolCache, Workspace

In = TypeVar("In")
Out = TypeVar("Out")
Proceed = Callable[[In], Awaitable[Out]]
"""The rest of the work, which an `around_` method awaits to let the run go on."""
Listener = Callable[[Event], None]


class AgentSettings(Protocol):
    """The arguments of `Agent` that a run goes by."""

    workspace: Workspace
    max_steps: int
    approve: Approver | None
    cache: ToolCache | None
    output_type: Any
    tool_timeout: float
    deps: tuple[object, ...]


class RunContext(Protocol):
    """A run in progress, as an extension sees it. `Extension.for_run` is given one."""

    run_id: str
    agent: AgentSettings
    model: Model
    tools: dict[str, Tool]
    result: RunResult
    """The run so far."""
    progress: Progress
    """Its steps, and the calls that have no result yet."""
    listeners: list[Listener]
    """Each is told of every event."""
    asks_model: bool
    """An extension that writes every reply itself turns this off, so that no result is shortened."""

    @property
    def can_consult(self) -> bool:
        """Whether a real model is here and follows a grammar, so that a one-word reply can be relied on."""

    def facts(self) -> Facts:
        """The conversation, the tools and the files, as they are now."""

    def record(self, event: Event) -> None:
        """Writes the event to the journal, and then tells the listeners."""

    async def consult(self, purpose: str, request: Request) -> Completion:
        """Asks the model apart from the conversation. The reply is journalled and counted like any other."""


current_call: ContextVar[tuple[RunContext, ToolCall]] = ContextVar("current_call")
"""Inside a tool, the run and the call that it serves."""


class Extension:
    """Code that runs around each reply, request and tool call. Override the methods that you need.

    An `around_` method may change what goes in, change what comes out, or not proceed at all. It may raise
    `StopRun` to end the run.
    """

    checks: Sequence[Check] = ()
    """Each is shown every answer with its evidence, and may object to it."""

    def for_run(self, run: RunContext) -> "Extension":
        """The extension that serves this run. One that keeps state, or needs the run, gives a new object."""
        return self

    async def before_request(self, request: str, history: Sequence[Message]) -> Sequence[Message]:
        """What joins the conversation just before a new request. It is asked once, before the run begins."""
        return ()

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        """From the conversation to what the model meant, which may take several requests."""
        return await proceed(facts)

    async def around_model(self, request: Request, proceed: Proceed[Request, Completion]) -> Completion:
        """One request, as the backend gets it."""
        return await proceed(request)

    async def around_tool(self, call: ToolCall, proceed: Proceed[ToolCall, ToolMessage]) -> ToolMessage:
        """A `ToolError` raised here becomes the call's result."""
        return await proceed(call)


def wrap(
    core: Proceed[In, Out], layers: Sequence[Callable[[In, Proceed[In, Out]], Awaitable[Out]]]
) -> Proceed[In, Out]:
    """The first layer is the outermost."""
    if not layers:
        return core
    return lambda value: layers[0](value, wrap(core, layers[1:]))
