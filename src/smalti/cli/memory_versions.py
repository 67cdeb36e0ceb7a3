"""`smalti memory`: history, rollback, review and forgetting."""

from dataclasses import asdict
from typing import Annotated

import typer

from smalti.cli import options
from smalti.cli.memory import NoteId, open_memory, show_update

app = typer.Typer()


@app.command()
def history(note_id: NoteId, memory: options.MemoryFolder = None, as_json: options.Json = False) -> None:
    """List a note's versions.

    Example: smalti memory history oven
    """
    from smalti.cli.terminal import one_line, print_json, print_table

    versions = open_memory(memory).history(note_id)
    rows = [(v.number, v.at.isoformat(), v.change, v.note and v.note.text) for v in versions]
    if as_json:
        print_json([dict(zip(("version", "at", "change", "text"), row, strict=True)) for row in rows])
    else:
        shown = (
            (n, at[:16].replace("T", " "), change, one_line(text or "", 70)) for n, at, change, text in rows
        )
        print_table(["Version", "When", "Change", "Note"], shown)


@app.command()
def diff(
    note_id: NoteId,
    old: Annotated[int | None, typer.Argument(help="By default, the version before NEW.")] = None,
    new: Annotated[int | None, typer.Argument(help="By default, the latest.")] = None,
    memory: options.MemoryFolder = None,
) -> None:
    """Compare two versions of a note.

    Example: smalti memory diff oven 1 2
    """
    from smalti.cli.terminal import printable

    print(printable(open_memory(memory).diff(note_id, old, new)))


@app.command()
def rollback(
    note_id: NoteId,
    version: Annotated[int | None, typer.Argument(help="By default, the one before the latest.")] = None,
    memory: options.MemoryFolder = None,
) -> None:
    """Bring back an earlier version, or a forgotten note, as a new version.

    Example: smalti memory rollback oven 1
    """
    from smalti.cli.terminal import printable

    opened = open_memory(memory)
    opened.rollback(note_id, version)
    print(printable(opened.diff(note_id)))


@app.command()
def forget(
    note_id: NoteId,
    erase: Annotated[bool, typer.Option("--erase", help="Also erase its history, for good.")] = False,
    memory: options.MemoryFolder = None,
) -> None:
    """Remove a note.

    Example: smalti memory forget oven --erase
    """
    from smalti.cli.terminal import note

    open_memory(memory).forget(note_id, erase=erase)
    note(
        "The note and its history are erased. The journals of runs that told or recalled it are not."
        if erase
        else f"Forgotten. `smalti memory rollback {note_id}` brings it back."
    )


@app.command()
def review(
    accept: Annotated[list[str] | None, typer.Option(metavar="ID", help="Accept this proposal.")] = None,
    reject: Annotated[list[str] | None, typer.Option(metavar="ID", help="Reject this proposal.")] = None,
    memory: options.MemoryFolder = None,
    as_json: options.Json = False,
) -> None:
    """Accept or reject what the model proposed. At a terminal, it asks about each.

    Example: smalti memory review
    """
    from smalti.cli.asking import read_answer
    from smalti.cli.terminal import note, print_json, printable

    opened = open_memory(memory)

    def decide(proposal_id: str, accepted: bool) -> None:
        if (update := opened.review(proposal_id, accept=accepted)) and not as_json:
            show_update(update)
        note(f"{'Accepted' if accepted else 'Rejected'} {proposal_id}.")

    for proposal_id in (*(reject or ()), *(accept or ())):
        decide(proposal_id, proposal_id not in (reject or ()))
    if as_json:
        print_json([{"id": proposal.id, **asdict(proposal)} for proposal in opened.proposals()])
    elif not (accept or reject):
        for proposal in (waiting := opened.proposals()):
            change = f"Remember: {proposal.fact}"
            if proposal.note_id:
                whose = opened.get(proposal.note_id).scope or "shared by every workspace"
                change = f"Strike from {proposal.note_id} ({whose}): {proposal.outdated}"
                change += f"\n  Since: {proposal.fact}"
            print(
                printable(f"{proposal.id}  {proposal.at[:10]}  {proposal.scope or 'shared'}\n  {change}"),
                flush=True,
            )
            answer = (read_answer("Accept? [y] yes, [n] no, or Enter for later: ") or "").lower()
            if answer in ("y", "yes", "n", "no"):
                decide(proposal.id, answer.startswith("y"))
        if not waiting:
            note("Nothing waits for review.")
