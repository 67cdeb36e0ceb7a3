"""Whether a fact told in one run is used in a later one: python benchmarks/remembering.py PAIRS.jsonl MODEL

All facts are told, then asked for, then corrected, then asked for again. Each is a `smalti run` of its own,
with default settings, in one empty workspace with one memory.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from smalti.memory import Memory
from smalti.text.language import language_of


def main(file: Path, model: str) -> None:
    pairs = [json.loads(line) for line in file.read_bytes().splitlines()]
    counts: Counter[tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory() as workspace, tempfile.TemporaryDirectory() as notes:

        def answer_to(request: str) -> str:
            flags = ["-m", model, "-w", workspace, "--memory", notes, "--json"]
            done = subprocess.run(
                [sys.executable, "-m", "smalti", "run", request, *flags], input=b"", capture_output=True
            )
            result = json.loads(done.stdout)
            calls = [(c["name"], c["args"]) for m in result["messages"] for c in m.get("tool_calls", ())]
            print(f"{request} {calls} → {result['answer'] or result['status']}", file=sys.stderr)
            return result["answer"]

        for pair in pairs:
            answer_to(pair["tell"])
        for pair in pairs:
            counts["used", language_of(pair["ask"])] += has(answer_to(pair["ask"]), pair["answer"])
        for pair in pairs:
            answer_to(pair["correct"])
        for pair in pairs:
            answer, language = answer_to(pair["ask"]), language_of(pair["ask"])
            counts["corrected", language] += has(answer, pair["corrected"]) and not has(
                answer, pair["answer"]
            )
            lines = [line for note in Memory(notes).notes() for line in note.text.splitlines()]
            is_stale = any(has(line, pair["answer"]) and not has(line, pair["corrected"]) for line in lines)
            counts["replaced in the notes", language] += (
                has("\n".join(lines), pair["corrected"]) and not is_stale
            )
            counts["pairs", language] += 1
        print(*(note.text.strip() for note in Memory(notes).notes()), sep="\n", file=sys.stderr)
    for (what, language), count in sorted(counts.items()):
        print(f"{what}, {language}: {count}")


def has(text: str, pattern: str) -> bool:
    return bool(re.search(rf"(?<!\d)(?:{pattern})(?!\d)", text, re.IGNORECASE))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
