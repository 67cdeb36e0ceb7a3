"""`smalti runs`"""

from typing import Annotated, Any

import typer

from smalti.cli import options
from smalti.errors import StorageError, UsageError


def runs(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[show [RUN_ID]]", help="By default, the latest. Any unique part of an id will do."
        ),
    ] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="How many to list.")] = 20,
    as_json: options.Json = False,
) -> None:
    """List the latest runs, or show every step of one.

    Example: smalti runs show
    """
    if not words or words == ["list"]:
        _list_runs(limit, as_json)
        return
    from smalti.cli.showing import show_run

    ids = words[1:] if words[0] == "show" else words
    if len(ids) > 1:
        raise UsageError("Name one run: smalti runs show RUN_ID.")
    show_run(ids[0] if ids else None, as_json)


def _list_runs(limit: int, as_json: bool) -> None:
    from smalti.agent import RunResult
    from smalti.agent.journal import journal_paths, read_journal
    from smalti.cli.terminal import note, one_line, print_json, print_table

    listed: list[dict[str, Any]] = []
    for path in journal_paths()[:limit]:
        try:
            result = RunResult.from_events(read_journal(path))
        except StorageError as error:
            note(f"Warning: {error}", "yellow")
            continue
        facts = {
            "status": result.status,
            "model": result.model,
            "seconds": result.seconds,
            "prompt": result.request,
        }
        listed.append({"run_id": path.stem, **facts})
    if as_json:
        print_json(listed)
    elif listed:
        rows = [
            (r["run_id"], r["status"], r["model"], f"{r['seconds']:.1f}", one_line(r["prompt"], 60))
            for r in listed
        ]
        print_table(["Run", "Status", "Model", "Seconds", "Request"], rows)
    else:
        note("There are no runs yet.")
