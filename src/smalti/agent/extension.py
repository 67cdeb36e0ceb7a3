"""The two places where a run can be changed."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from smalti.messages import ToolCall, ToolMessage
from smalti.models.base import Completion, Request

In = TypeVar("In")
Out = TypeVar("Out")
Proceed = Callable[[In], Awaitable[Out]]


class Extension:
    """Override either method. Each may change what goes in, change what comes out, or not proceed at all."""

    async def around_model(self, request: Request, proceed: Proceed[Request, Completion]) -> Completion:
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
