"""Many jobs at once: over several model servers, and in this process or on a Ray cluster."""

from contextlib import AbstractContextManager

from smalti._compat.moved import keep_old_paths
from smalti.scale.cluster import on_a_cluster
from smalti.scale.spreading import spread
from smalti.scale.workers import Done, Job, Pool, Setup, Worker, in_this_process

__all__ = ["Pool", "Setup", "Worker", "open_pool", "spread"]


def open_pool(setup: Setup[Job, Done], ray_address: str | None) -> AbstractContextManager[Pool[Job, Done]]:
    return in_this_process(setup) if ray_address is None else on_a_cluster(setup, ray_address)


keep_old_paths(__name__)
