"""Times a large memory: python benchmarks/large_memory.py

Half the notes are English-like and half Chinese-like, with words as unevenly common as in real text. A query
is five words of one note. Opening is timed in new processes, as what a memory adds to a scripted run.
"""

import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import accumulate
from statistics import median, quantiles

from smalti.memory import Memory

CHANCE = random.Random(0)
LATIN = ["".join(CHANCE.choices("abcdefghijklmnop", k=CHANCE.randint(4, 9))) for _ in range(20_000)]
CHINESE = ["".join(chr(0x4E00 + CHANCE.randrange(3000)) for _ in range(2)) for _ in range(20_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, 20_001)))
RUN = """
import sys, time
from smalti import Agent
from smalti.models import ScriptedModel
started = time.perf_counter()
Agent(ScriptedModel(["Done."]), memory=sys.argv[1] or None).run(sys.argv[2])
print((time.perf_counter() - started) * 1000)
"""


def words_of_note(number: int) -> list[str]:
    return random.Random(number).choices(CHINESE if number % 2 else LATIN, cum_weights=ZIPF, k=25)


def as_text(number: int, words: list[str]) -> str:
    return ("" if number % 2 else " ").join(words)


def timed(work: Callable[[int], object], numbers: list[int]) -> str:
    times = []
    for number in numbers:
        started = time.perf_counter()
        work(number)
        times.append((time.perf_counter() - started) * 1000)
    return f"median {median(times):.1f} ms, 95th percentile {quantiles(times, n=20)[-1]:.1f} ms"


def main(folder: str) -> None:
    memory, found = Memory(folder), []

    def add(number: int) -> None:
        memory.add(as_text(number, words_of_note(number)), str(number), f"scope {number % 3}")

    def search(number: int) -> None:
        query = as_text(number, words_of_note(number)[:5])
        found.append(str(number) in [hit.id for hit in memory.search(query, scope=f"scope {number % 3}")])

    def run(notes: str) -> float:
        command = [sys.executable, "-c", RUN, notes, as_text(0, words_of_note(0)[:5])]
        return float(subprocess.run(command, capture_output=True, check=True).stdout)

    for start, size in ((0, 10_000), (10_000, 100_000)):
        for number in range(start, size - 300):
            add(number)
        print(f"{size:,} notes\n  add: {timed(add, list(range(size - 300, size)))}")
        print(f"  search: {timed(search, CHANCE.sample(range(size), 300))}; {sum(found[-300:])} of 300 found")
        memory.add(as_text(0, words_of_note(0)), "shared")
        print(f"  added to a run: {median(run(folder) - run('') for _ in range(7)):.0f} ms", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(temporary)
