"""Kills `smalti run` half way through a job over four files, resumes it, and reports what came of it."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

TASKS = Path(__file__).parent / "tasks"
SMALTI = [sys.executable, "-m", "smalti"]
RESULTS_BEFORE_THE_KILL = 3


def main() -> None:
    flags = argparse.ArgumentParser(description=f"{__doc__} Flags are passed on.").parse_known_args()[1]
    tasks = map(json.loads, (TASKS / "tasks.jsonl").read_bytes().splitlines())
    task = next(task for task in tasks if task["kind"] == "gather_and_save")
    with tempfile.TemporaryDirectory() as top:
        workspace = shutil.copytree(TASKS / "workspace" / task["folder"], Path(top, "workspace"))
        command = [*SMALTI, "run", task["prompt"], "-w", str(workspace), *flags]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, encoding="utf-8"
        ) as first:
            before = []
            for line in first.stderr or ():
                before.append(line.strip())
                if sum(line.startswith("←") for line in before) == RESULTS_BEFORE_THE_KILL:
                    break
            first.kill()
        resumed = subprocess.run([*SMALTI, "resume"], capture_output=True, encoding="utf-8", check=False)
        after = [line.strip() for line in resumed.stderr.splitlines()]
        print(*before, "[killed]", *after, resumed.stdout.strip(), sep="\n")
        results = Counter(line for line in (*before, *after) if line.startswith("←"))
        saved = workspace / task["expect"]["file"]
        print(f"{results.total()} calls finished, {results.total() - len(results)} of them twice")
        print(f"{saved.name}: {saved.read_text(encoding='utf-8').strip() if saved.exists() else 'missing'}")


if __name__ == "__main__":
    main()
