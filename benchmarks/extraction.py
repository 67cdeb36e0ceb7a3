"""Scores `smalti extract` on labelled scans: extraction.py FOLDER LABELS.json [flags of the command]

The labels give each file's `company`, `date` and `total`, with the day first in a date.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from smalti.files.documents import read_document
from smalti.specialists.extraction.values import dates_in

FIELDS = ("company", "date:date", "total:number")


def is_right(name: str, found: object, label: object) -> bool:
    if name == "company":
        return re.sub(r"\W", "", str(found).casefold()) == re.sub(r"\W", "", str(label).casefold())
    return found == (dates_in(str(label))[0].value if name == "date" else label)


def seconds_to_read(file: Path) -> float:
    started = time.perf_counter()
    pages = read_document(file).counts["page_count"]
    return (time.perf_counter() - started) / pages


def main(folder: str, labels_file: str, *flags: str) -> None:
    labels, counts = json.loads(Path(labels_file).read_bytes()), Counter[tuple[str, str]]()
    seconds = [seconds_to_read(Path(folder, name)) for name in labels]
    print(f"Recognition: {statistics.median(seconds):.1f} s a page, at most {max(seconds):.1f}")
    with tempfile.TemporaryDirectory() as scratch:
        out, started = Path(scratch, "out.jsonl"), time.perf_counter()
        fields = [f"--field={field}" for field in FIELDS]
        subprocess.run(
            [sys.executable, "-m", "smalti", "extract", folder, *fields, "-o", out, *flags], check=True
        )
        print(f"The model: {(time.perf_counter() - started) / len(labels):.1f} s a file")
        rows = [json.loads(line) for line in out.read_text("utf-8").splitlines()]
    for row, name in ((row, field.partition(":")[0]) for row in rows for field in FIELDS):
        verdict = "right" if is_right(name, row[name], label := labels[row["file"]][name]) else "wrong"
        counts[name, f"{verdict} and flagged" if name in row["doubts"] else verdict] += 1
        if verdict == "wrong":
            print(f"  {row['file']}, {name}: {row[name]}, not {label}. {row['doubts'].get(name, '')}")
    for (name, verdict), count in sorted(counts.items()):
        print(f"{name}: {count} {verdict}")


if __name__ == "__main__":
    main(*sys.argv[1:])
