"""`smalti stats`"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from smalti.cli import options
from smalti.errors import StorageError

if TYPE_CHECKING:
    from smalti.messages import ToolMessage


def stats(
    limit: Annotated[
        int, typer.Option("--limit", "-n", min=1, metavar="N", help="How many runs to cover.")
    ] = 200,
    as_json: options.Json = False,
) -> None:
    """Count the tool calls of the latest runs: failures, repairs, cache hits and time.

    Example: smalti stats -n 50
    """
    from smalti.cli.terminal import print_json, print_table
    from smalti.tools.statistics import call_statistics

    report = call_statistics(_results(limit))
    if as_json:
        print_json(report)
        return
    counts = ("total_calls", "error_count", "recovered_count", "cache_hit_count")
    rows = [
        [
            name,
            *(figures[key] for key in counts),
            f"{figures['avg_latency_ms']:.1f}",
            f"{figures['max_latency_ms']:.1f}",
        ]
        for name, figures in [*report["by_tool"].items(), ("All", report["overall"])]
    ]
    print_table(["Tool", "Calls", "Failed", "Repaired", "Cached", "Mean ms", "Most ms"], rows[:-1], rows[-1:])


def _results(runs: int) -> Iterator["ToolMessage"]:
    from smalti.agent.journal import journal_paths, read_journal
    from smalti.cli.terminal import note

    for path in journal_paths(sub_runs=True)[:runs]:
        try:
            yield from (event.message for event in read_journal(path) if event.type == "tool_finished")
        except StorageError as error:
            note(f"Warning: {error}", "yellow")
