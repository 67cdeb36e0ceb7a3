"""Smalti's own costs against a scripted server: the time to its first request, and the CPU of a step."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

from scripted_server import Json, serving

PROGRAM = '''
import sys, time
from smalti import Agent
from smalti.models import OpenAICompatible

def count(n: int) -> int:
    """Says the number."""
    print(time.process_time())
    return n

Agent(OpenAICompatible(sys.argv[1]), [count], max_steps=1000).run("Count.")
'''


def run(steps: int) -> tuple[float, list[float]]:
    """The seconds until the first request, and the processor time at each call."""
    arrivals: list[float] = []

    def delta_for(messages: list[Json]) -> Json:
        arrivals.append(time.perf_counter())
        call = {"index": 0, "function": {"name": "count", "arguments": json.dumps({"n": len(arrivals)})}}
        return {"tool_calls": [call]} if len(arrivals) <= steps else {"content": "Done."}

    with serving(delta_for) as url, tempfile.TemporaryDirectory() as home:
        started = time.perf_counter()
        printed = subprocess.check_output(
            [sys.executable, "-c", PROGRAM, url], env=os.environ | {"SMALTI_HOME": home}
        )
    return arrivals[0] - started, list(map(float, printed.split()))


if __name__ == "__main__":
    print(f"Cold start: {statistics.median([run(1)[0] for _ in range(8)][1:]):.2f} s")
    for length in (50, 500):
        marks = run(length)[1]
        print(f"{length} steps: {(marks[-1] - marks[0]) / (length - 1) * 1000:.1f} ms of CPU a step")
