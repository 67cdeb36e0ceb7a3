"""`smalti runs`"""

from typing import Annotated, Any

import typer

from smalti.cli import options
from smalti.errors import StorageError


def runs(
    run_id: Annotated[
        str | None, typer.Argument(metavar="[RUN_ID]", help="Any unique part of it will do.")
    ] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="How many to list.")] = 20,
    as_json: options.Json = False,
) -> None:
    """List the latest runs, or show every step of one.

    Example: smalti runs -n 5
    """
    if run_id:
        _show_run(run_id, as_json)
    else:
        _list_runs(limit, as_json)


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
        prompt = next((message.content for message in result.messages if message.role == "user"), "")
        facts = {"status": result.status, "model": result.model, "seconds": result.seconds, "prompt": prompt}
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


def _show_run(run_id: str, as_json: bool) -> None:
    from smalti import events
    from smalti.agent import RunResult
    from smalti.agent.journal import find_journal, read_journal
    from smalti.cli.display import describe_result
    from smalti.cli.terminal import print_json, printable

    path = find_journal(run_id)
    if as_json:
        print_json(RunResult.from_events(read_journal(path)).to_dict())
        return
    for event in read_journal(path):
        match event:
            case events.RunStarted():
                when = f"{event.started_at.astimezone():%Y-%m-%d %H:%M}"
                text = f"{when} · {event.model} · {event.calling} · {path}\n\n{event.messages[-1].content}\n"
            case events.ReplyDiscarded():
                text = f"↻ {event.reason}" + (f": {event.raw}" if event.raw else "")
            case events.ToolStarted():
                text = f"→ {event.call}"
            case events.ApprovalRequested():
                text = f"? {event.preview}"
            case events.ApprovalDecided():
                text = "  allowed" if event.allowed else "  refused"
            case events.ToolFinished():
                text = describe_result(event.message)
            case events.RunEnded():
                text = f"\n{event.answer or event.error}\n\n{event.status} after {event.seconds:.1f} s"
            case _:
                continue
        print(printable(text))
