"""Seconds and memory of `smalti tool` on a large table and on many files, at full size and at a tenth.

Each call is a process of its own. The files are made in a temporary folder.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TABLE_BYTES = 100_000_000
FILES = 10_000
CITIES = ["Oslo", "Lima", "北京", "成都", "Perth", "Quito"]


def measure(label: str, folder: Path, tool: str, **arguments: object) -> None:
    command = [sys.executable, "-m", "smalti", "tool", tool, json.dumps(arguments), "-w", str(folder)]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        printed = process.stdout.read() if process.stdout else b""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{label} failed")
    whole, own = time.perf_counter() - started, json.loads(printed)["latency_ms"] / 1000
    print(f"{label:<44}{own:6.2f} s, {whole:6.2f} s with start-up, {usage.ru_maxrss / 1000:4.0f} MB")


def write_table(path: Path, size: int, chance: random.Random) -> int:
    rows = 0
    with path.open("wb") as file:
        file.write(b"id,date,city,customer,units,price\n")
        while file.tell() < size:
            rows += 1
            date = f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
            amounts = f"{chance.randint(1, 500)},{chance.uniform(1, 999):.2f}"
            file.write(
                f"{rows},{date},{chance.choice(CITIES)},C{chance.randrange(50_000)},{amounts}\n".encode()
            )
    return rows


def write_notes(folder: Path, count: int, chance: random.Random) -> None:
    english = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(3, 9))) for _ in range(5000)]
    for number in range(count):
        chinese = "".join(chr(chance.randint(0x4E00, 0x57FF)) for _ in range(200))
        text = f"A note on the harbour.\n{' '.join(chance.choices(english, k=200))}\n{chinese}\n"
        path = folder / f"box-{number // 100}" / f"note-{number}.md"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text + "The lighthouse 灯塔 is white.\n" * (number % 500 == 0), encoding="utf-8")


def main() -> None:
    for part in (10, 1):
        with tempfile.TemporaryDirectory() as top:
            os.environ["SMALTI_HOME"] = str(Path(top, "home"))
            (folder := Path(top, "workspace")).mkdir()
            rows = write_table(folder / "t.csv", TABLE_BYTES // part, random.Random(1))
            table = f"{TABLE_BYTES // part // 10**6} MB, {rows:,} rows"
            measure(f"{table}: summary", folder, "table_analyzer", path="t.csv")
            question = {"where": "city = 北京 and price > 500", "group_by": "month", "sort_by": "units"}
            measure(f"{table}: filter, group, sort", folder, "table_analyzer", path="t.csv", **question)
            (folder / "t.csv").unlink()
            write_notes(folder, FILES // part, random.Random(1))
            for turn, query in (("first", "lighthouse"), ("second", "white harbour 灯塔")):
                measure(f"{FILES // part:,} files: {turn} search", folder, "local_file_search", query=query)


if __name__ == "__main__":
    main()
