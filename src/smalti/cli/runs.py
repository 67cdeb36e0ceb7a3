"""`smalti runs`"""

from datetime import datetime, timedelta
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from smalti.cli import options
from smalti.errors import Status, UsageError

if TYPE_CHECKING:
    from smalti.agent.journal.index import RunFilter

_STATUSES = (*get_args(Status), "unfinished")


def _day(help: str) -> Any:
    return typer.Option(formats=["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d"], metavar="YYYY-MM-DD", help=help)


def runs(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[show [RUN_ID]]", help="By default, the latest. Any unique part of an id will do."
        ),
    ] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="How many to list.")] = 20,
    search: Annotated[str, typer.Option(metavar="WORDS", help="Only those that hold these words.")] = "",
    status: Annotated[str, typer.Option(metavar="NAME", help="Only those that ended so.")] = "",
    model: Annotated[str, typer.Option("--model", "-m", metavar="NAME", help="Only this model's.")] = "",
    since: Annotated[datetime | None, _day("From this day on.")] = None,
    until: Annotated[datetime | None, _day("Up to this day, and with it.")] = None,
    as_json: options.Json = False,
) -> None:
    """List the latest runs, or show every step of one.

    Example: smalti runs show
    """
    if not words or words == ["list"]:
        from smalti.agent.journal.index import RunFilter

        if (status := status.lower()) not in ("", *_STATUSES):
            raise UsageError(f"There is no status {status!r}. They are: {', '.join(_STATUSES)}.")
        if any(day and not 1971 < day.year < 3000 for day in (since, until)):
            raise UsageError("Give a day between the years 1972 and 2999.")
        _list_runs(RunFilter(search, status, model, since, until and until + timedelta(1)), limit, as_json)
        return
    from smalti.cli.showing import show_run

    ids = words[1:] if words[0] == "show" else words
    if len(ids) > 1:
        raise UsageError("Name one run: smalti runs show RUN_ID.")
    show_run(ids[0] if ids else None, as_json)


def _list_runs(wanted: "RunFilter", limit: int, as_json: bool) -> None:
    from smalti.agent.journal import journal_path
    from smalti.agent.journal.index import DAMAGED, RunFilter, indexed_runs
    from smalti.agent.journal.resuming import read_progress
    from smalti.agent.journal.storage import run_cursors
    from smalti.cli.terminal import note, one_line, print_json, print_table

    listed: list[dict[str, Any]] = []
    for run in islice(wanted.admitted(indexed_runs(list(run_cursors()))), limit):
        if run.stored_status == DAMAGED:
            note(f"Warning: {run.summary.title}", "yellow")
            continue
        result = read_progress(journal_path(run.run_id)).result
        told = {name: getattr(result, name) for name in ("status", "model", "seconds")}
        listed.append({"run_id": run.run_id, **told, "prompt": result.request})
    if as_json:
        print_json(listed)
    elif listed:
        rows = [
            (r["run_id"], r["status"], r["model"], f"{r['seconds']:.1f}", one_line(r["prompt"], 60))
            for r in listed
        ]
        print_table(["Run", "Status", "Model", "Seconds", "Request"], rows)
    else:
        note("There are no runs yet." if wanted == RunFilter() else "No run matches.")
