"""Where jobs are done. A station does them, and a crew is the stations that one command has."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from smalti.concurrency import in_background

Job = TypeVar("Job")
Done = TypeVar("Done")


@dataclass(frozen=True)
class Station(Generic[Job, Done]):
    do: Callable[[Job, int], Coroutine[Any, Any, Done]]
    """Does a job on the model server of that number."""
    slots: Sequence[int]
    """How many jobs each server takes at once."""
    has_own_model: bool = False
    """Whether the model runs on the station's machine, so that more stations mean more slots."""


Setup = Callable[[], AbstractContextManager[Station[Job, Done]]]
"""Opens a station. For a cluster it must pickle, since each node calls it."""


@dataclass(frozen=True)
class Crew(Generic[Job, Done]):
    submit: Callable[[Job, int], Future[Done]]
    slots: Sequence[int]


def crew_for(setup: Setup[Job, Done], ray_address: str | None) -> AbstractContextManager[Crew[Job, Done]]:
    if ray_address is None:
        return _in_this_process(setup)
    from smalti.scale.cluster import on_a_cluster

    return on_a_cluster(setup, ray_address)


@contextmanager
def _in_this_process(setup: Setup[Job, Done]) -> Iterator[Crew[Job, Done]]:
    loop: Future[asyncio.AbstractEventLoop] = Future()

    async def stay_open() -> None:
        loop.set_result(asyncio.get_running_loop())
        await asyncio.Event().wait()

    with setup() as station, in_background(stay_open()):
        yield Crew(
            lambda job, server: asyncio.run_coroutine_threadsafe(station.do(job, server), loop.result()),
            station.slots,
        )
