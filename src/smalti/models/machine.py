"""What this machine's processor and memory can do for a model."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

_BYTES_TO_READ = 512 * 2**20
"""More than a processor's caches hold."""


def usable_cores() -> int:
    import psutil

    physical = psutil.cpu_count(logical=False) or 1
    if sys.platform == "linux":
        return min(physical, len(os.sched_getaffinity(0)))
    return physical


def has_avx512() -> bool:
    """Known only on Linux."""
    description = Path("/proc/cpuinfo")
    return description.exists() and " avx512f " in description.read_text("utf-8", "replace")


@cache
def memory_bandwidth() -> float:
    """In GB a second. A model on a processor reads all its weights for each token that it writes."""
    import numpy as np

    cores, seconds = usable_cores(), []
    parts = np.array_split(np.ones(_BYTES_TO_READ // 4, np.int32), cores)
    with ThreadPoolExecutor(cores) as pool:
        for _ in range(7):  # the best counts, since other programs come and go
            began = time.perf_counter()
            list(pool.map(np.max, parts))
            seconds.append(time.perf_counter() - began)
    return _BYTES_TO_READ / 1e9 / min(seconds)
