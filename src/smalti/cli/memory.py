"""`smalti memory`: reading and writing notes. `memory_versions.py` has the commands that look back."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from smalti.cli import options
from smalti.errors import SmaltiError, UsageError

if TYPE_CHECKING:
    from smalti.memory import Memory, Note, Update

app = typer.Typer(
    help="Read, change and roll back what Smalti remembers.\n\nExample: smalti memory list",
    no_args_is_help=True,
)

NoteId = Annotated[str, typer.Argument(metavar="ID", help="A note's id, as `smalti memory list` shows it.")]
Words = Annotated[list[str] | None, typer.Argument(metavar="TEXT", help="Or pipe it in.")]
OfWorkspace = Annotated[Path, typer.Option("--workspace", "-w", metavar="FOLDER", help="Whose notes.")]
Scope = Annotated[str | None, typer.Option(metavar="NAME", help="A scope, in place of the workspace's.")]
Everything = Annotated[bool, typer.Option("--all", help="The notes of every workspace and scope.")]
Embedder = Annotated[
    str | None, typer.Option(metavar="MODEL", help="Also search by meaning. By default, SMALTI_EMBEDDER.")
]


def open_memory(folder: Path | str | None, embedder: str | None = None) -> "Memory":
    from smalti import settings
    from smalti.memory import Memory

    return Memory(folder, embedder or settings.text("EMBEDDER"))


def own_scope(workspace: Path, scope: str | None) -> str:
    from smalti.files.workspace import Workspace
    from smalti.memory import scope_of

    return scope_of(Workspace(workspace).root) if scope is None else scope


def visible_scopes(workspace: Path, scope: str | None, everything: bool) -> list[str] | None:
    from smalti.memory import SHARED

    return None if everything else [own_scope(workspace, scope), SHARED]


@app.command("list")
def list_notes(
    workspace: OfWorkspace = Path(),
    scope: Scope = None,
    everything: Everything = False,
    most: Annotated[int, typer.Option("-n", min=1, metavar="N", help="How many to show.")] = 50,
    memory: options.MemoryFolder = None,
    as_json: options.Json = False,
) -> None:
    """Show the latest notes of this workspace, and the shared ones.

    Example: smalti memory list --all
    """
    from smalti.cli.terminal import note, print_json, print_table

    opened = open_memory(memory)
    notes = opened.notes(visible_scopes(workspace, scope, everything))
    if as_json:
        print_json([_as_json(found) for found in notes[:most]])
    elif notes:
        rows = ((n.id, f"{n.updated:%Y-%m-%d}", n.scope or "shared", n.title) for n in notes[:most])
        print_table(["Id", "Date", "Scope", "Note"], rows)
    note(f"{min(most, len(notes))} of {len(notes)} notes, in {opened.folder}.")
    if waiting := len(opened.proposals()):
        note(f"Waiting for `smalti memory review`: {waiting}.", "yellow")


@app.command()
def search(
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="The words to look for.")],
    most: Annotated[int, typer.Option("-k", "-n", min=1, metavar="N", help="How many to show.")] = 5,
    workspace: OfWorkspace = Path(),
    scope: Scope = None,
    everything: Everything = False,
    embedder: Embedder = None,
    memory: options.MemoryFolder = None,
    as_json: options.Json = False,
) -> None:
    """Find notes, the best first.

    Example: smalti memory search oven service
    """
    from smalti.cli.terminal import note, one_line, print_json, print_table

    scopes = visible_scopes(workspace, scope, everything)
    hits = open_memory(memory, embedder).search(" ".join(query), most, scopes)
    if as_json:
        print_json(
            [_as_json(hit.note) | {"score": round(hit.score, 3), "passage": hit.passage} for hit in hits]
        )
    elif hits:
        print_table(
            ["Id", "Date", "Passage"], ((h.id, f"{h.date:%Y-%m-%d}", one_line(h.passage, 300)) for h in hits)
        )
    else:
        note("No note matches.")


@app.command()
def show(
    note_id: NoteId,
    version: Annotated[int | None, typer.Option(metavar="N", help="An earlier version.")] = None,
    memory: options.MemoryFolder = None,
    as_json: options.Json = False,
) -> None:
    """Print a note.

    Example: smalti memory show oven --version 1
    """
    from smalti.cli.terminal import note, print_json, printable

    opened = open_memory(memory)
    if not (found := opened.get(note_id) if version is None else opened.version(note_id, version).note):
        raise SmaltiError(f"In version {version} the note was removed.")
    if as_json:
        print_json(_as_json(found))
    else:
        note(f"{opened.folder / found.path} · {found.updated:%Y-%m-%d %H:%M} · {found.scope or 'shared'}")
        print(printable(found.text.rstrip("\n")))


@app.command()
def add(
    words: Words = None,
    note_id: Annotated[str | None, typer.Option("--id", metavar="ID", help="By default, a new one.")] = None,
    merge: Annotated[
        bool, typer.Option("--merge", help="Merge it with a related note, or correct one.")
    ] = False,
    shared: Annotated[bool, typer.Option("--shared", help="For every workspace.")] = False,
    workspace: OfWorkspace = Path(),
    scope: Scope = None,
    memory: options.MemoryFolder = None,
) -> None:
    """Store a note as it is, and print its id.

    Example: smalti memory add "The oven is serviced in March."
    """
    if (merge and note_id) or (shared and scope):
        raise UsageError("Give --id or --merge, and --shared or --scope, not both.")
    opened, text, scope = (
        open_memory(memory),
        _text_from(words),
        "" if shared else own_scope(workspace, scope),
    )
    if merge:
        show_update(opened.remember(text, scope))
    else:
        print(opened.add(text, note_id, scope).id)


@app.command()
def edit(note_id: NoteId, words: Words = None, memory: options.MemoryFolder = None) -> None:
    """Give a note new text, or open it in $EDITOR.

    Example: smalti memory edit oven "The oven is serviced in May."
    """
    from smalti.cli.editor import edited
    from smalti.cli.terminal import printable

    opened = open_memory(memory)
    before = opened.get(note_id).text
    piped = "" if words or sys.stdin.isatty() else _text_from(None)
    text = " ".join(words) if words else piped or edited(before)
    if opened.get(note_id).text != before:
        print(printable(text))
        raise SmaltiError(
            "The note was changed meanwhile, so your text, above, was not saved. Edit it again."
        )
    if opened.add(text, note_id).text != before:
        print(printable(opened.diff(note_id)))


@app.command()
def save(
    run_id: Annotated[str | None, typer.Argument(metavar="[RUN_ID]", help="By default, the latest.")] = None,
    by_model: Annotated[bool, typer.Option("--by-model", help="Have a model shorten it, not rules.")] = False,
    model: options.ModelName = None,
    base_url: options.BaseUrl = None,
    memory: options.MemoryFolder = None,
) -> None:
    """Keep a run's conversation as a note of its workspace, shortened if it is long.

    Example: smalti memory save
    """
    from smalti.agent.journal import find_journal
    from smalti.agent.journal.resuming import read_progress, readable_runs
    from smalti.agent.memory.saving import save_run
    from smalti.agent.routing import open_model
    from smalti.memory import scope_of

    progress = read_progress(find_journal(run_id)) if run_id else next(readable_runs(), None)
    if not progress or not progress.started:
        raise SmaltiError("There is no conversation to save. `smalti runs` lists the runs.")
    recipe = progress.started.recipe or {}
    if by_model and not (model or base_url):
        model, base_url = recipe.get("model"), recipe.get("base_url")
    writer = open_model(model, base_url) if by_model or model or base_url else None
    opened = open_memory(memory or recipe.get("memory_folder"))
    print(save_run(opened, progress.result, scope_of(progress.started.workspace), model=writer).id)


@app.command()
def reindex(embedder: Embedder = None, memory: options.MemoryFolder = None) -> None:
    """Read every note again, and name those that are damaged.

    Example: smalti memory reindex
    """
    print(f"Notes indexed: {open_memory(memory, embedder).reindex()}")


def show_update(update: "Update") -> None:
    from smalti.cli.terminal import note, printable

    print(printable(update.note.id))
    note(f"It replaces: {update.replaced}" if update.replaced else f"The fact is {update.action}.")
    for conflict in update.conflicts:
        note(f"It may conflict with: {conflict.outdated} Settle that with `smalti memory review`.", "yellow")


def _text_from(words: list[str] | None) -> str:
    from smalti.memory.scanning import MAX_NOTE_BYTES
    from smalti.text.decoding import open_bytes_as_text

    if words or sys.stdin.isatty():
        return " ".join(words or ())
    data = sys.stdin.buffer.read(MAX_NOTE_BYTES + 1)
    return open_bytes_as_text(data, "The piped text").read() if data else ""


def _as_json(note: "Note") -> dict[str, Any]:
    plain = {name: getattr(note, name) for name in ("id", "title", "scope", "kind", "path", "text")}
    return plain | {"created": note.created.isoformat(), "updated": note.updated.isoformat()}
