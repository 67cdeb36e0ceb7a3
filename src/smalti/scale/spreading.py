"""Hands jobs to model servers as their slots come free. Only the jobs in hand are in memory."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Generic

from smalti.errors import ModelError
from smalti.scale.workers import Done, Job, Pool
from smalti.system.concurrency import next_from

log = logging.getLogger(__name__)

MOST_FAILURES_IN_A_ROW = 20


@dataclass(eq=False)
class _Try(Generic[Job, Done]):
    job: Job
    failed_on: dict[int, Done] = field(default_factory=dict)


def spread(
    jobs: Iterable[Job], crew: Pool[Job, Done], fault_of: Callable[[Done], str | None] = lambda done: None
) -> Iterator[Done]:
    """What each job gave, as it finishes. `fault_of` tells when the server may be to blame.

    Such a job goes to each other server in turn, and a server that fails many in a row is given up.
    """
    new = (_Try[Job, Done](job) for job in jobs)
    again: list[_Try[Job, Done]] = []
    free, failures, in_hand = dict(enumerate(crew.slots)), Counter[int](), 0
    finished: SimpleQueue[tuple[_Try[Job, Done], int, Future[Done]]] = SimpleQueue()

    def next_for(server: int) -> _Try[Job, Done] | None:
        if retry := next((waiting for waiting in again if server not in waiting.failed_on), None):
            again.remove(retry)
            return retry
        return next(new, None) if len(again) < sum(crew.slots) else None

    def begin(attempt: _Try[Job, Done], server: int) -> None:
        crew.submit(attempt.job, server).add_done_callback(lambda done: finished.put((attempt, server, done)))

    fault = None
    while True:
        # One job to each server in turn, so that a short batch is spread too.
        while ready := [(attempt, s) for s, slots in free.items() if slots and (attempt := next_for(s))]:
            for attempt, server in ready:
                begin(attempt, server)
                free[server] -= 1
                in_hand += 1
        if not in_hand:
            break
        attempt, server, future = next_from(finished)
        in_hand -= 1
        if server in free:
            free[server] += 1
        if not (reason := fault_of(done := future.result())):
            failures[server] = 0
            yield done
            continue
        attempt.failed_on[server], fault = done, reason
        again.append(attempt)
        failures[server] += 1
        if failures[server] >= MOST_FAILURES_IN_A_ROW and free.pop(server, None) is not None and free:
            log.warning("One server is left out, after %d failures in a row. %s", failures[server], fault)
        for hopeless in [waiting for waiting in again if free.keys() <= waiting.failed_on.keys()]:
            again.remove(hopeless)
            yield hopeless.failed_on.popitem()[1]
    if not free and next(new, None):
        raise ModelError(
            f"{MOST_FAILURES_IN_A_ROW} requests in a row failed. {fault} The same command goes on from here."
        )
