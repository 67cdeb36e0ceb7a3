"""`smalti undo`"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from smalti.cli import options
from smalti.cli.failures import FAILED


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
    from smalti.cli.terminal import one_line, print_json, printable
    from smalti.files import undo as undoing

    done = undoing.undo(run_id, workspace=workspace and workspace.expanduser().resolve(), force=force)
    lines = [
        *(f"Restored {path}" for path in done.restored),
        *(f"Removed {path}" for path in done.removed),
        *(f"Left {path} as it is: {reason}." for path, reason in done.left.items()),
        *(
            f"Cannot reverse {one_line(call, 200)}: its effects are unknown."
            for call in dict.fromkeys(done.lasting)
        ),
    ]
    if as_json:
        print_json(asdict(done))
    else:
        print(
            printable(
                "\n".join([f"Run {done.run_id} in {done.workspace}", *(lines or ["All is as it was."])])
            )
        )
    if done.left:
        raise typer.Exit(FAILED)
