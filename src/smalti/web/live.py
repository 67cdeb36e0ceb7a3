"""The runs that this server is driving. Each goes on by itself, and any number of clients may follow it."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from typing import Any

from smalti.agent import RunResult
from smalti.agent.extension import Listener
from smalti.errors import SmaltiError
from smalti.events import Event
from smalti.web.failures import Busy, Conflict, Unavailable
from smalti.web.limits import MAX_RUNS_AT_ONCE

log = logging.getLogger(__name__)

Work = Callable[[Listener], Coroutine[Any, Any, RunResult]]


class LiveRun:
    def __init__(self, work: Work, earlier: Iterable[Event]) -> None:
        self._events = list(earlier)
        self._earlier = len(self._events)
        self.result = RunResult.from_events(self._events)
        self._changed = asyncio.Event()
        self.task = asyncio.create_task(work(self._add))
        self.task.add_done_callback(self._finish)

    async def begun(self) -> None:
        """Returns once the journal has the run, or raises what kept it from starting."""
        while len(self._events) == self._earlier and not self.task.done():
            await self._changed.wait()
        if len(self._events) == self._earlier:
            if self.task.cancelled():
                raise Unavailable("The run was stopped before it began.")
            self.task.result()

    async def follow(self, patience: float) -> AsyncIterator[list[Event]]:
        """All events from the first, as they come. After `patience` seconds of silence, an empty list."""
        seen = 0
        while seen < len(self._events) or not self.task.done():
            if seen == len(self._events):
                timer = asyncio.get_running_loop().call_later(patience, self._wake)
                await self._changed.wait()
                timer.cancel()
            new, seen = self._events[seen:], len(self._events)
            if new or not self.task.done():
                yield new

    async def ended(self) -> None:
        await asyncio.wait([self.task])

    def _add(self, event: Event) -> None:
        self._events.append(event)
        self.result.apply(event)
        self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed.clear()

    def _finish(self, task: "asyncio.Task[RunResult]") -> None:
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, SmaltiError):
            log.error("Run %s failed.", self.result.run_id, exc_info=error)
        self._wake()


class LiveRuns:
    def __init__(self) -> None:
        self._runs: dict[str, LiveRun] = {}
        self._is_closed = False

    @property
    def ids(self) -> list[str]:
        return [run_id for run_id, run in list(self._runs.items()) if not run.task.done()]

    def get(self, run_id: str) -> LiveRun | None:
        return run if (run := self._runs.get(run_id)) and not run.task.done() else None

    def start(self, run_id: str, work: Work, earlier: Iterable[Event] = ()) -> LiveRun:
        if self._is_closed:
            raise Unavailable("The server is shutting down.")
        if run_id in self._runs:
            raise Conflict(f"Run {run_id} is still going.")
        if len(self._runs) >= MAX_RUNS_AT_ONCE:
            raise Busy(
                f"{MAX_RUNS_AT_ONCE} runs are going or waiting, which is the limit. Try again shortly."
            )
        run = self._runs[run_id] = LiveRun(work, earlier)
        run.task.add_done_callback(lambda _: self._runs.pop(run_id))
        return run

    async def close(self) -> None:
        """Each run records that it was interrupted, and can be resumed."""
        self._is_closed = True
        for run in (runs := list(self._runs.values())):
            run.task.cancel()
        await asyncio.gather(*(run.ended() for run in runs))
