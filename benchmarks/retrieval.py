"""Recall of memory search on a labelled set: python benchmarks/retrieval.py FOLDER [EMBEDDER]

The folder has `docs.jsonl` (id, scope, text) and `queries.jsonl` (scope, query, relevant ids).
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean
from typing import Any

from smalti.memory import Memory


def rows_in(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def report(label: str, found: list[list[bool]]) -> None:
    first, five = mean(any(hits[:1]) for hits in found), mean(any(hits) for hits in found)
    print(f"  {label}: {len(found)} queries, R@1 {first:.3f}, R@5 {five:.4f}")


def main(folder: Path, embedder: str | None) -> None:
    queries = rows_in(folder / "queries.jsonl")
    tuning = sorted({query["scope"] for query in queries})[::2]
    with tempfile.TemporaryDirectory() as store:
        for doc in rows_in(folder / "docs.jsonl"):
            Memory(store).add(doc["text"], id=doc["id"], scope=doc["scope"])
        for memory in [Memory(store), *([Memory(store, embedder)] if embedder else ())]:
            memory.reindex()
            started = time.perf_counter()
            found = [
                [hit.id in query["relevant"] for hit in memory.search(query["query"], 5, query["scope"])]
                for query in queries
            ]
            each = (time.perf_counter() - started) / len(queries) * 1000
            print(f"{'hybrid' if memory.embedder else 'keywords'}, {each:.0f} ms a query")
            report("all", found)
            for label, is_tuned in (("tuning half", True), ("other half", False)):
                half = [f for f, q in zip(found, queries, strict=True) if (q["scope"] in tuning) == is_tuned]
                if 0 < len(half) < len(found):
                    report(label, half)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else None)
