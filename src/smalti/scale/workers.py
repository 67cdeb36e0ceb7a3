"""A worker does jobs on one machine. A pool is all the workers that one command has."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from smalti.system.concurrency import in_background

Job = TypeVar("Job")
Done = TypeVar("Done")


@dataclass(frozen=True)
class Worker(Generic[Job, Done]):
    do: Callable[[Job, int], Coroutine[Any, Any, Done]]
    """Does a job on the model server of that number."""
    slots: Sequence[int]
    """How many jobs each server takes at once."""
    has_own_model: bool = False
    """Whether the model runs on the worker's machine, so that more workers mean more slots."""


Setup = Callable[[], AbstractContextManager[Worker[Job, Done]]]
"""Opens a worker. For a cluster it must pickle, since each node calls it."""


@dataclass(frozen=True)
class Pool(Generic[Job, Done]):
    submit: Callable[[Job, int], Future[Done]]
    slots: Sequence[int]


@contextmanager
def in_this_process(setup: Setup[Job, Done]) -> Iterator[Pool[Job, Done]]:
    loop: Future[asyncio.AbstractEventLoop] = Future()

    async def stay_open() -> None:
        loop.set_result(asyncio.get_running_loop())
        await asyncio.Event().wait()

    with setup() as worker, in_background(stay_open()):
        yield Pool(
            lambda job, server: asyncio.run_coroutine_threadsafe(worker.do(job, server), loop.result()),
            worker.slots,
        )
