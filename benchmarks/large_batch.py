"""The memory of `smalti batch` over many requests to two scripted servers: large_batch.py [COUNT]"""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import psutil
from scripted_server import Json, serving


def main(total: int, folder: Path) -> None:
    asks, numbers = folder / "asks.jsonl", count(1)
    asks.write_text("".join(f'{{"prompt": "Say {number}."}}\n' for number in range(total)))

    def delta_for(messages: list[Json]) -> Json:
        if (number := next(numbers)) % (total // 5) == 0 or number == 1000:
            print(f"At request {number:,}: {process.memory_info().rss / 1e6:.1f} MB", flush=True)
        return {"content": messages[-1]["content"]}

    with serving(delta_for) as one, serving(delta_for) as other:
        started = time.perf_counter()
        flags = ["--base-url", one, "--base-url", other, "-w", folder, "--toolset", "none"]
        process = psutil.Popen(
            [sys.executable, "-m", "smalti", "batch", asks, *flags],
            env=os.environ | {"SMALTI_HOME": str(folder / ".home")},
            stderr=subprocess.DEVNULL,
        )
        process.wait()
    seconds = time.perf_counter() - started
    with (folder / "asks.results.jsonl").open() as lines:
        right = sum(json.loads(line)["answer"] == f"Say {number}." for number, line in enumerate(lines))
    print(f"{right:,} of {total:,} right and in order, in {seconds:.0f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(int(sys.argv[1]) if sys.argv[1:] else 100_000, Path(temporary))
