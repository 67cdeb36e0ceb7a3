"""Decides when a result is too long, and when old turns must give way."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from smalti.agent.context.compaction import READ_ON, compact
from smalti.agent.context.long_results import offloaded, read_result
from smalti.agent.context.tokens import size_of, tokens_in
from smalti.agent.extension import Extension, Proceed, RunContext
from smalti.calling import Reply
from smalti.calling.strategy import schemas_of
from smalti.errors import ContextOverflow
from smalti.messages import ToolCall, ToolMessage, to_json
from smalti.models.base import MAX_REPLY_TOKENS, Completion, Request
from smalti.system.concurrency import off_loop
from smalti.tools import Facts, Tool

_SMALLEST_WINDOW = 2048
"""What fits in this needs no question to the server."""
_WINDOW_IF_UNKNOWN = 16_384
"""For the size of one result only. Turns are kept until the server refuses them."""
_RESULT_SHARE = 1 / 4
_LONGEST_PREVIEW = 500
_SHARES_KEPT = (0.45, 0.2, 0.05)
"""Of the room that is spare, after the first compaction and after each further refusal.

Each compaction makes the model read the whole prompt again, so it frees a lot at once.
"""


class ContextBudget(Extension):
    def __init__(self, run: RunContext, secrets: Collection[str]) -> None:
        self._run, self._secrets = run, secrets
        self._window = run.model.window
        self._has_asked = False
        self._estimate = self._counted = 0
        self._correction = 0
        """How far the model's own count of its last prompt was from the estimate."""
        self._offer_reading_of_earlier()

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        if not self._run.asks_model:
            return await proceed(facts)
        shares = iter(_SHARES_KEPT)
        if self._used() > _room_in(_SMALLEST_WINDOW) or self._window:
            window = await self._known_window()
            if window and self._used() > _room_in(window):
                await self._compact(window, _SHARES_KEPT[0])
        while True:
            now = self._run.facts()
            try:
                return await proceed(
                    replace(facts, messages=now.messages, summarised_calls=now.summarised_calls)
                )
            except ContextOverflow as error:
                has_learnt = error.window is not None and error.window < (self._window or math.inf)
                self._window = window = error.window or min(self._window or self._used(), self._used())
                self._correction += max(window - self._used(), 0)
                # A small window may have refused only the length that the reply was allowed.
                may_fit = has_learnt and window < 4 * MAX_REPLY_TOKENS and self._estimate < _room_in(window)
                if not await self._compact_by_any(window, shares) and not may_fit:
                    raise

    async def around_model(self, request: Request, proceed: Proceed[Request, Completion]) -> Completion:
        if request.is_aside:
            return await proceed(request)
        if window := self._window:
            request = replace(request, room=max(window - self._used() * 5 // 4, window - _room_in(window)))
        completion = await proceed(request)
        # Some servers count only what they did not have in their cache.
        if (counted := completion.usage.prompt_tokens) > self._estimate / 2:
            self._correction = counted - self._estimate
        return completion

    async def around_tool(self, call: ToolCall, proceed: Proceed[ToolCall, ToolMessage]) -> ToolMessage:
        message = await proceed(call)
        if not self._run.asks_model or tokens_in(message.view) <= _SMALLEST_WINDOW * _RESULT_SHARE:
            return message
        limit = int((await self._known_window() or _WINDOW_IF_UNKNOWN) * _RESULT_SHARE)
        tool = self._run.tools.get(call.name)
        if tool and tool.options.read_only and (parameter := tool.options.length_parameter):
            length = len(message.view)
            while (size := tokens_in(message.view)) > limit and (
                length := length * limit * 4 // (size * 5)
            ) > 50:
                message = await proceed(call.model_copy(update={"args": call.args | {parameter: length}}))
        if tokens_in(message.view) <= limit:
            return message
        self._offer_reading()
        request, preview = self._run.facts().request, min(limit // 2, _LONGEST_PREVIEW)
        short = await off_loop(partial(offloaded, message, request, preview, self._secrets))
        # A pinned tool keeps its state in its output.
        return short.model_copy(update={"result": message.result}) if tool and tool.options.pinned else short

    def _used(self) -> int:
        result = self._run.result
        if not self._counted:
            self._offer_reading_of_earlier()
            self._estimate = self._size_of_tools() + size_of(result.context)
        else:
            self._estimate += size_of(result.messages[self._counted :])
        self._counted = len(result.messages)
        return self._estimate + self._correction

    def _size_of_tools(self) -> int:
        """Under the other strategies they stand in the system prompt, and are counted with it."""
        started = self._run.progress.started
        return (
            tokens_in(to_json(schemas_of(self._run.tools))) // 2
            if started and started.calling == "native"
            else 0
        )

    async def _known_window(self) -> int | None:
        if not self._window and not self._has_asked:
            self._has_asked = True
            self._window = await self._run.model.find_window()
        return self._window

    async def _compact_by_any(self, window: int, shares: Iterator[float]) -> bool:
        for share in shares:
            if await self._compact(window, share):
                return True
        return False

    async def _compact(self, window: int, share: float) -> bool:
        """Whether that freed enough to be worth a new reading of the prompt."""
        result, scale = self._run.result, max(self._used() / self._estimate, 1)
        earliest = result.compaction.first_kept if result.compaction else 1
        room = int(_room_in(window) / scale) - self._size_of_tools()
        event = await off_loop(partial(compact, result.messages, earliest, self._run.tools, room, share))
        kept = [result.messages[0], *event.opening, *result.messages[event.first_kept :]]
        if size_of(kept) > 0.9 * size_of(result.context):
            return False
        self._run.record(event)
        self._counted = self._correction = 0
        self._correction = int(self._used() * (scale - 1))
        return True

    def _offer_reading_of_earlier(self) -> None:
        messages = self._run.result.context
        if self._run.result.compaction or any(
            m.saved_to if isinstance(m, ToolMessage) else m.content.endswith(READ_ON) for m in messages
        ):
            self._offer_reading()

    def _offer_reading(self) -> None:
        """Only once there is something to read, since each tool costs tokens and invites mistakes."""
        if self._run.tools and read_result.__name__ not in self._run.tools:
            self._run.tools[read_result.__name__] = Tool(read_result)


def _room_in(window: int) -> int:
    return window - min(MAX_REPLY_TOKENS, window // 4)
