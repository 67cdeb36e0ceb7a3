"""`smalti undo`"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from smalti.cli import options
from smalti.cli.failures import FAILED

if TYPE_CHECKING:
    from smalti.files.undo import Undoing


def undo(
    run_id: Annotated[
        str | None, typer.Argument(metavar="[RUN_ID]", help="By default, the latest that is not yet undone.")
    ] = None,
    workspace: Annotated[
        Path | None, typer.Option("--workspace", "-w", metavar="FOLDER", help="Only a run in this folder.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Also files that were changed after the run.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Reverse what a run changed through the file tools.

    Example: smalti undo
    """
    from smalti.cli.terminal import print_json, printable
    from smalti.files import undo as undoing

    done = undoing.undo(run_id, workspace=workspace and workspace.expanduser().resolve(), force=force)
    if as_json:
        print_json(asdict(done))
    else:
        print(printable(describe_undoing(done)))
    if done.left:
        raise typer.Exit(FAILED)


def describe_undoing(done: "Undoing") -> str:
    from smalti.cli.terminal import one_line

    lines = [
        *(f"Restored {path}" for path in done.restored),
        *(f"Removed {path}" for path in done.removed),
        *(f"Left {path} as it is: {reason}." for path, reason in done.left.items()),
        *(f"What {path} held is kept as {copy}" for path, copy in done.kept.items()),
        *done.warnings,
        *(
            f"Cannot reverse {one_line(call, 200)}: its effects are unknown."
            for call in dict.fromkeys(done.lasting)
        ),
    ]
    return "\n".join([f"Run {done.run_id} in {done.workspace}", *(lines or ["All is as it was."])])
