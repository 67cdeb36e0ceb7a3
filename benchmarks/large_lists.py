"""Times each list and search of the web app, over 10,000 runs and 10,000 files: large_lists.py [COUNT]"""

import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from smalti import Agent
from smalti.agent.journal import journal_path
from smalti.models import ScriptedModel

WORDS = ["rye", "flour", "oven", "mill", "van", "butter", "yeast", "salt", "invoice", "rent", "黄油", "面粉"]
ROUNDS = 5


def fill(workspace: Path, count: int) -> None:
    """The runs are copies of a real journal, in conversations of four turns."""
    chance = random.Random(1)
    pattern = Agent(ScriptedModel(["ANSWER"]), workspace=workspace).run("REQUEST").run_id
    journal = journal_path(pattern).read_text("utf-8")
    journal_path(pattern).unlink()
    for number in range(count):
        request, answer, text = (" ".join(chance.choices(WORDS, k=length)) for length in (10, 80, 150))
        run_id = f"20260101-{number:06}-{number // 4:012x}-{number % 4 + 1}"
        own = journal.replace("REQUEST", f"{request} needle{number}").replace("ANSWER", answer)
        journal_path(run_id).write_text(own.replace(pattern, run_id), "utf-8")
        (workspace / f"note-{number}.txt").write_text(f"{text} needle{number}", "utf-8")


def main(count: int, workspace: Path) -> None:
    fill(workspace, count)
    command = [sys.executable, "-m", "smalti", "serve", "--port", "0", "-w", str(workspace)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url, token = next(
                filter(None, map(re.compile(r"(http\S+)/\?token=(\S+)").match, server.stdout))
            ).groups()
            headers = {"Authorization": f"Bearer {token}"}
            measure(httpx.Client(base_url=f"{url}/api", headers=headers, timeout=600, trust_env=False))
        finally:
            server.terminate()


def measure(http: httpx.Client) -> None:
    def timed(path: str, **query: object) -> float:
        started = time.perf_counter()
        http.get(path, params=query).raise_for_status()
        return time.perf_counter() - started

    listing, searching = timed("runs"), timed("runs", query="needle0")
    print(f"With no index yet: {listing:.2f} s to list runs, {searching:.1f} s to search them all")
    started = time.perf_counter()
    http.post("files/index")
    while http.get("files/index").json()["is_going"]:
        time.sleep(0.5)
    print(f"Indexing the files in the background: {time.perf_counter() - started:.0f} s")
    for path in ("runs", "conversations", "files/browse"):
        far = http.get(path, params={"limit": 2000}).json()[-1]["cursor"]
        queries = [{}, {"after": far}, {"query": "rye"}, {"query": "面粉"}, {"query": "needle0"}]
        for query in [*queries, *([{"status": "max_steps"}] if path == "runs" else ())]:
            seconds = [timed(path, **query) for _ in range(ROUNDS)]
            print(f"{path} {query}: {statistics.median(seconds):.2f} s, at most {max(seconds):.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["SMALTI_HOME"] = str(Path(temporary, "home"))
        (folder := Path(temporary, "workspace").resolve()).mkdir()
        main(int(sys.argv[1]) if sys.argv[1:] else 10_000, folder)
