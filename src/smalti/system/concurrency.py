"""Bridges between blocking code and the async core."""

import asyncio
import contextlib
import contextvars
import math
import queue
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeVar

T = TypeVar("T")

# Python acts on Ctrl-C only when the main thread wakes, and the system may hand the signal to another thread.
_WAKE_SECONDS = 0.2


def wait_for_any(*futures: Future[Any], seconds: float = math.inf) -> None:
    """Until one is done or the time is up, without missing Ctrl-C."""
    deadline = time.monotonic() + seconds
    while not any(future.done() for future in futures) and (left := deadline - time.monotonic()) > 0:
        wait(futures, min(left, _WAKE_SECONDS), FIRST_COMPLETED)


class _Outcome(Future[T]):
    def result(self, timeout: float | None = None) -> T:
        wait_for_any(self, seconds=math.inf if timeout is None else timeout)
        return super().result(0)


def next_from(inbox: queue.SimpleQueue[T]) -> T:
    """Wait for an item, without missing Ctrl-C."""
    while True:
        with contextlib.suppress(queue.Empty):
            return inbox.get(timeout=_WAKE_SECONDS)


def _start_thread(work: Callable[[], T]) -> Future[T]:
    # A daemon rather than an executor's thread, which Python joins at exit: Ctrl-C must not wait for a tool.
    outcome: Future[T] = _Outcome()
    outcome.set_running_or_notify_cancel()

    def settle() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(settle,), daemon=True).start()
    return outcome


async def off_loop(work: Callable[[], T]) -> T:
    """Run blocking work without holding up the event loop."""
    return await asyncio.wrap_future(_start_thread(work))


@contextlib.contextmanager
def in_background(coroutine: Coroutine[Any, Any, T]) -> Iterator[Future[T]]:
    """Run a coroutine on a loop of its own, so this also works where one is running, as in a notebook.

    Leaving the block early, through Ctrl-C too, cancels the coroutine and waits for its clean-up.
    """
    started: Future[asyncio.Task[T]] = Future()

    async def main() -> T:
        task = asyncio.create_task(coroutine)
        started.set_result(task)
        return await task

    outcome = _start_thread(lambda: asyncio.run(main()))
    try:
        yield outcome
    finally:
        if not outcome.done():
            task = started.result()
            with contextlib.suppress(RuntimeError):  # the loop closed just now
                task.get_loop().call_soon_threadsafe(task.cancel)
            wait_for_any(outcome)
