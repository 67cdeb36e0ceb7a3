"""`smalti stats`"""

from typing import Annotated

import typer

from smalti.cli import options


def stats(
    limit: Annotated[
        int, typer.Option("--limit", "-n", min=1, metavar="N", help="How many runs to cover.")
    ] = 200,
    as_json: options.Json = False,
) -> None:
    """Count the tool calls of the latest runs: failures, repairs, cache hits and time.

    Example: smalti stats -n 50
    """
    from smalti.agent.journal import latest_tool_results
    from smalti.cli.terminal import print_json, print_table
    from smalti.tools.statistics import call_statistics

    report = call_statistics(latest_tool_results(limit))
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
