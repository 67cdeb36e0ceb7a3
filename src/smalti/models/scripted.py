"""A model that replies from a script, for Smalti's tests and for yours."""

import re
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager

from smalti.errors import ModelError
from smalti.messages import ToolCall, to_json
from smalti.models.base import Complete, Completion, Model, OnText, Request, WrittenCall

ScriptedReply = str | ToolCall | Sequence[ToolCall] | Completion | Exception


class ScriptedModel(Model):
    """A model for tests.

    Gives its replies in order, from the start in each run. The tools that it calls really run.

    A reply is text (read like any model's), one or several `ToolCall`s, an exception to raise, or a
    function from the `Request` to one of these. `requests` keeps all that the model was sent.
    """

    name = "scripted"
    live = False
    provider = "scripted"

    def __init__(
        self,
        replies: Iterable[ScriptedReply | Callable[[Request], ScriptedReply]],
        *,
        window: int | None = None,
    ) -> None:
        self.window = window
        self.replies = list(replies)
        self.requests: list[Request] = []

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Complete]:
        remaining = iter(self.replies)

        async def complete(request: Request, on_text: OnText) -> Completion:
            self.requests.append(request)
            reply = next(remaining, ModelError(f"The script ran out after {len(self.replies)} replies."))
            completion = _as_completion(reply(request) if callable(reply) else reply)
            for word in re.findall(r"\s+|\S+", completion.text):
                on_text(word)
            return completion

        yield complete


def _as_completion(reply: ScriptedReply) -> Completion:
    if isinstance(reply, Exception):
        raise reply
    if isinstance(reply, Completion):
        return reply
    if isinstance(reply, str):
        return Completion(text=reply)
    calls = [reply] if isinstance(reply, ToolCall) else reply
    return Completion(calls=[WrittenCall(call.name, to_json(call.args)) for call in calls])
