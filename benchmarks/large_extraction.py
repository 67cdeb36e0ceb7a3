"""`smalti extract` over many files with a scripted model, killed half way: large_extraction.py [COUNT]"""

import json
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import psutil
from scripted_server import Json, serving


def main(total: int, folder: Path) -> None:
    (bills := folder / "bills").mkdir()
    for number in range(total):
        (bills / f"{number:06}.txt").write_text(f"Bill\nTo pay: {number}.50\n")
    asked: list[str] = []

    def delta_for(messages: list[Json]) -> Json:
        if not (found := re.search(r"<document>\nBill\nTo pay: (\S+)", messages[-1]["content"])):
            return {"content": "yes"}
        asked.append(found[1])
        if len(asked) % (total // 10) == 0:
            print(f"At file {len(asked):,}: {process.memory_info().rss / 1e6:.0f} MB", flush=True)
        if len(asked) == total // 2:
            process.kill()
        return {"content": f"total: {found[1]}"}

    out, started = folder / "bills.jsonl", time.perf_counter()
    with serving(delta_for) as url:
        for _ in range(2):
            command = [
                "-m",
                "smalti",
                "extract",
                bills,
                "--field",
                "total:number",
                "-o",
                out,
                "--base-url",
                url,
            ]
            process = psutil.Popen(
                [sys.executable, *command], env=os.environ | {"SMALTI_HOME": str(folder / "home")}
            )
            process.wait()
    found = [json.loads(line)["total"] for line in out.read_text().splitlines()]
    right = sum(value == number + 0.5 for number, value in enumerate(found))
    print(f"{len(found):,} rows, {right:,} right and in order, in {time.perf_counter() - started:.0f} s")
    print(f"{len(asked) - total} file(s) were in hand at the kill, and were read again")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(int(sys.argv[1]) if sys.argv[1:] else 10_000, Path(temporary))
