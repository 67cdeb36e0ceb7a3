"""A run's events, as they happen."""

import asyncio
import queue
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from typing import Any, Generic

from smalti.agent.extension import Listener
from smalti.agent.result import Output, RunResult
from smalti.events import Event
from smalti.system.concurrency import in_background, next_from


class EventStream(Generic[Output]):
    """A run's events. Iterating, with `for` or `async for`, starts the run, and leaving early stops it."""

    def __init__(self, start: Callable[[Listener], Coroutine[Any, Any, RunResult[Output]]]) -> None:
        self._start = start
        self.result: RunResult[Output] = RunResult()
        """The run as far as it has been iterated. Its `output` is set once the last event has been taken."""

    def __iter__(self) -> Iterator[Event]:
        waiting: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        with in_background(self._start(waiting.put)) as outcome:
            outcome.add_done_callback(lambda _: waiting.put(None))
            while event := next_from(waiting):
                self.result.apply(event)
                yield event
            self.result.output = outcome.result().output

    async def __aiter__(self) -> AsyncIterator[Event]:
        waiting: asyncio.Queue[Event | None] = asyncio.Queue()
        task = asyncio.create_task(self._start(waiting.put_nowait))
        task.add_done_callback(lambda _: waiting.put_nowait(None))
        try:
            while event := await waiting.get():
                self.result.apply(event)
                yield event
            self.result.output = task.result().output
        finally:
            task.cancel()
            await asyncio.wait([task])
