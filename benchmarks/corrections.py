"""What a new fact does to an old one: python benchmarks/corrections.py PAIRS.jsonl [MODEL]

Half of the pairs are corrections. In the others both facts hold, so one that is replaced is lost.
"""

import asyncio
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from smalti.agent.memory.corrections import chance_outdated
from smalti.memory import Memory
from smalti.models import Model, choose_model


async def chances_by(model: Model, old: list[str], new: str) -> dict[str, float]:
    async with model.connect() as complete:
        return {
            rival: await chance_outdated(lambda _, request: complete(request, lambda text: None), rival, new)
            for rival in old
        }


async def main(lines: list[bytes], model: Model | None) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for pair in map(json.loads, lines):
        with tempfile.TemporaryDirectory() as folder:
            memory = Memory(folder)
            memory.remember(pair["old"])
            judged = await chances_by(model, memory.rivals(pair["new"]), pair["new"]) if model else {}
            update = memory.remember(pair["new"], judged=judged)
        outcome = "replaced" if update.replaced else "shown as a conflict" if update.conflicts else "kept"
        counts["corrections" if pair["corrects"] else "both hold", outcome] += 1
        print(pair["corrects"], outcome, pair["old"], pair["new"], *judged.values(), file=sys.stderr)
    for (kind, outcome), count in sorted(counts.items()):
        print(f"{kind}, {outcome}: {count}")


if __name__ == "__main__":
    lines = Path(sys.argv[1]).read_bytes().splitlines()
    asyncio.run(main(lines, choose_model(sys.argv[2]) if sys.argv[2:] else None))
