"""A worker on each node of a Ray cluster. Ray restarts one that dies, and sends it its jobs again."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import cycle
from typing import Any, Generic

from smalti import settings
from smalti.errors import SmaltiError
from smalti.scale.workers import Done, Job, Pool, Setup, Worker

_MOST_RETRIES = 20
"""Until Ray declares a node dead, each try to reach it uses one up. Twenty last over a minute."""
_UNLIMITED = 100_000
"""Of jobs on one worker. The driver holds them to the slots."""


class _Actor(Generic[Job, Done]):
    def __init__(self, setup: Setup[Job, Done], environment: Mapping[str, str]) -> None:
        os.environ.update(environment)
        self._setup, self._open = setup, ExitStack()

    @cached_property
    def _worker(self) -> Worker[Job, Done]:
        """Not opened by the constructor, where an error would reach the driver only as a death."""
        return self._open.enter_context(self._setup())

    async def capacity(self) -> tuple[Sequence[int], bool]:
        return self._worker.slots, self._worker.has_own_model

    async def do(self, job: Job, server: int) -> Done:
        return await self._worker.do(job, server)


@contextmanager
def on_a_cluster(setup: Setup[Job, Done], address: str) -> Iterator[Pool[Job, Done]]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    # Under `uv run`, Ray would upload the current folder to the cluster.
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
    try:
        import ray
        from ray.exceptions import RayError, RayTaskError
    except ImportError:
        raise SmaltiError("A cluster needs Ray. Install it with: pip install 'smalti[ray]'") from None
    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, ValueError, RuntimeError, RayError) as error:  # RuntimeError: versions differ
        raise SmaltiError(f"Cannot join the Ray cluster at {address}: {error}") from error
    try:
        actors = [_actor_on(node["NodeID"], setup) for node in ray.nodes() if _takes_work(node)]
        if not actors:
            raise SmaltiError(f"No node of the Ray cluster at {address} has a CPU to work with.")
        slots, has_own_model = ray.get([actor.capacity.remote() for actor in actors])[0]
        yield Pool(
            _Scheduler(actors).submit, [count * (len(actors) if has_own_model else 1) for count in slots]
        )
    except RayTaskError as error:
        if isinstance(error.cause, SmaltiError):
            raise error.cause from None
        raise SmaltiError(f"A worker of the cluster failed: {error.cause!r}") from error
    except RayError as error:
        raise SmaltiError(f"The cluster failed. The same command goes on from here. {error}") from error
    finally:
        ray.shutdown()


class _Scheduler:
    """A job goes to the actor that came free last, so a slow node is given fewer."""

    def __init__(self, actors: Sequence[Any]) -> None:
        self._in_turn, self._freed = cycle(actors), list[Any]()

    def submit(self, job: Any, server: int) -> Future[Any]:
        actor = self._freed.pop() if self._freed else next(self._in_turn)
        outcome: Future[Any] = Future()

        def settle(remote: Future[Any]) -> None:
            self._freed.append(actor)  # first, or the job that this one makes room for would go elsewhere
            if error := remote.exception():
                outcome.set_exception(error)
            else:
                outcome.set_result(remote.result())

        outcome.set_running_or_notify_cancel()
        actor.do.remote(job, server).future().add_done_callback(settle)
        return outcome


def _takes_work(node: Mapping[str, Any]) -> bool:
    return bool(node["Alive"] and node["Resources"].get("CPU"))


def _actor_on(node_id: str, setup: Setup[Any, Any]) -> Any:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    return (
        ray.remote(_Actor)
        .options(
            num_cpus=0,  # so that it can move to a full node when its own dies
            memory=1,  # Ray puts an actor that asks for nothing on a random node, whatever its affinity
            scheduling_strategy=NodeAffinitySchedulingStrategy(node_id, soft=True),
            # Older releases hide the node's GPUs from an actor that reserves none.
            runtime_env={"env_vars": {"RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0"}},
            max_restarts=-1,
            max_task_retries=_MOST_RETRIES,
            max_concurrency=_UNLIMITED,
        )
        .remote(setup, settings.for_other_machines())
    )
