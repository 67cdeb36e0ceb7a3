"""The places where a run can be changed."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from smalti.calling import Reply
from smalti.checks import Check
from smalti.messages import Message, ToolCall, ToolMessage
from smalti.models.base import Completion, Request
from smalti.tools import Facts

if TYPE_CHECKING:
    from smalti.agent.loop import Run

In = TypeVar("In")
Out = TypeVar("Out")
Proceed = Callable[[In], Awaitable[Out]]


class Extension:
    """Each `around_` method may change what goes in, change what comes out, or not proceed at all.

    Any of them may raise `StopRun` to end the run.
    """

    checks: Sequence[Check] = ()
    """Each is shown every answer with its evidence, and may object to it."""

    def for_run(self, run: "Run") -> "Extension":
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
