"""Keeps what the model was sent. A prompt mostly grows at its end, so only that end is stored."""

from collections.abc import Iterable, Iterator, Sequence

from smalti.agent.extension import Extension, Proceed, RunContext
from smalti.events import ModelAsked, Stored
from smalti.messages import Message, ToolMessage, UserMessage
from smalti.models.base import Completion, Request


class PromptRecord(Extension):
    def __init__(self, run: RunContext) -> None:
        self._run = run
        self._last = Request(())

    async def around_model(self, request: Request, proceed: Proceed[Request, Completion]) -> Completion:
        last, self._last = self._last, request
        kept = _shared_length(list(last.messages), list(request.messages))
        self._run.record(
            ModelAsked(
                kept=kept,
                added=[_without_bulk(message) for message in request.messages[kept:]],
                tools=None if kept and request.tools == last.tools else list(request.tools),
                grammar=None if kept and request.grammar == last.grammar else request.grammar or "",
            )
        )
        return await proceed(request)


def requests_in(recorded: Iterable[Stored]) -> Iterator[Request]:
    """Each request of a run, whole again."""
    request = Request(())
    for event in recorded:
        if isinstance(event, ModelAsked):
            yield (
                request := Request(
                    [*request.messages[: event.kept], *event.added],
                    request.tools if event.tools is None else event.tools,
                    request.grammar if event.grammar is None else event.grammar or None,
                )
            )


def _shared_length(old: Sequence[Message], new: Sequence[Message]) -> int:
    if new[: len(old)] == old:
        return len(old)
    return next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(new))


def _without_bulk(message: Message) -> Message:
    """The model reads no tool's output but through its view, and other events hold the pictures."""
    if isinstance(message, ToolMessage):
        result = message.result.model_copy(update={"input": {}, "output": None})
        message = message.model_copy(update={"result": result})
    if isinstance(message, UserMessage | ToolMessage) and message.media:
        return message.model_copy(
            update={"media": [m.model_copy(update={"data": ""}) for m in message.media]}
        )
    return message
