"""Seconds and memory of a query over a million rows and a briefing over 10,000 files.

No language model runs. Each measurement is a process of its own, and the embedder is the default one.
"""

import multiprocessing
import os
import random
import resource
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from large_files import FILES, write_table

from smalti.messages import UserMessage
from smalti.models.engine import running_engines
from smalti.search.files import index_all
from smalti.search.multilingual import MultilingualEmbedder
from smalti.specialists.briefing import write_briefing
from smalti.specialists.schema import describe
from smalti.tables.database import Database
from smalti.tables.sources import sources_in
from smalti.tools import Facts, Workspace

TABLE_BYTES = 41_000_000
SQL = "SELECT city, month(date), sum(units * price) FROM t WHERE price > 500 GROUP BY ALL"
TOPICS = ["ferry", "harbour", "rent", "boiler", "invoice", "会议", "报销", "仓库"]


def query(folder: Path) -> None:
    """All that the table specialist does but ask the model."""
    with closing(Database(sources_in(folder / "t.csv"))) as database:
        describe(database, "What did Oslo sell?")
        database.query(SQL)


def index(folder: Path) -> None:
    index_all(Workspace(folder), MultilingualEmbedder())


def brief(folder: Path) -> None:
    request = UserMessage(content="When is the boiler of house 4711 serviced?")
    assert "note-4711.md" in write_briefing(Facts(Workspace(folder), {}, [request]), MultilingualEmbedder())


def timed(label: str, work: Callable[[Path], None], folder: Path) -> None:
    started = time.perf_counter()
    work(folder)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"{label:<44}{time.perf_counter() - started:7.2f} s, {megabytes:4.0f} MB", flush=True)


def measure(label: str, work: Callable[[Path], None], folder: Path) -> None:
    process = multiprocessing.get_context("spawn").Process(target=timed, args=(label, work, folder))
    process.start()
    process.join()


def main() -> None:
    models, chance = MultilingualEmbedder().fetch().parent, random.Random(1)
    with tempfile.TemporaryDirectory() as top:
        os.environ["SMALTI_HOME"] = top
        Path(top, "models").symlink_to(models)
        (tables := Path(top, "sheets")).mkdir()
        rows = write_table(tables / "t.csv", TABLE_BYTES, chance)
        for turn in ("first", "second", "third"):
            measure(f"{rows:,} rows: {turn} query", query, tables)
        for number in range(FILES):
            path = Path(top, "notes", f"box-{number // 100}", f"note-{number}.md")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"House {number}: {' '.join(chance.sample(TOPICS, 3))}.\n", encoding="utf-8")
        measure(f"{FILES:,} files: indexing", index, Path(top, "notes"))
        for turn in ("first", "second", "third"):
            measure(f"{FILES:,} files: {turn} briefing", brief, Path(top, "notes"))
        for engine in running_engines():
            engine.stop()


if __name__ == "__main__":
    main()
