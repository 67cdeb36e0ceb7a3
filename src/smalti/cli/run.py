"""`smalti run`"""

import contextlib
import os
import select
import stat
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from smalti.cli import options
from smalti.cli.failures import FAILED, INTERRUPTED, WAITING
from smalti.errors import SmaltiError, StorageError, ToolError, UsageError

_PIPE_WAIT_SECONDS = 3


def run(
    prompt: Annotated[
        list[str] | None, typer.Argument(metavar="PROMPT", help="Piped text is added to it.")
    ] = None,
    model: Annotated[
        str | None, typer.Option("--model", "-m", metavar="MODEL", help=options.MODEL_HELP)
    ] = None,
    base_url: options.BaseUrl = None,
    workspace: options.WorkspaceFolder = Path(),
    toolset: options.Toolset = "default",
    functions: options.Functions = None,
    mcp: options.McpFiles = None,
    calling: Annotated[options.CallingChoice | None, typer.Option(help="How the model calls tools.")] = None,
    max_steps: options.MaxSteps = 20,
    no_memory: Annotated[
        bool, typer.Option("--no-memory", help="Use no notes from other runs. None are kept yet.")
    ] = False,
    no_cache: Annotated[
        bool, typer.Option("--no-cache", help="Neither use nor keep tools' outputs.")
    ] = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Answer a request, using tools on your files.

    Example: smalti run "What is the highest price in stock.csv?"
    """
    from smalti.agent import allow_all
    from smalti.agent.agent import Agent, check_prompt
    from smalti.cli.asking import ask_user
    from smalti.cli.display import Display
    from smalti.cli.terminal import print_json
    from smalti.cli.toolbox import chosen_tools, configured_servers, servers_in
    from smalti.models import choose_model
    from smalti.tools import ToolCache, Workspace

    request = _with_piped_text(" ".join(prompt or ()))
    check_prompt(request)
    folder = Workspace(workspace)
    display = Display(None if as_json else sys.stdout)
    result = display.result
    try:
        with (
            contextlib.redirect_stdout(sys.stderr),  # what the user's functions print is not the answer
            chosen_tools(
                toolset, functions, [*configured_servers(folder.root), *servers_in(mcp)], folder.root
            ) as tools,
        ):
            chosen = choose_model(model, base_url)
            agent = Agent(
                chosen,
                tools,
                max_steps=max_steps,
                workspace=folder,
                calling=calling.value if calling else None,
                approve=allow_all if yes else partial(ask_user, folder.root),
                cache=None if no_cache else ToolCache(),
            )
            agent.run(request, on_event=display.show)
    except UsageError:
        raise
    except SmaltiError as error:
        result.status = "storage_error" if isinstance(error, StorageError) else "not_started"
        result.error, result.model = str(error), model or ""
    except KeyboardInterrupt:
        result.status, result.error = "interrupted", "The run was stopped."
    if as_json:
        print_json(result.to_dict())
    display.show_ending()
    if result.status != "success":
        raise typer.Exit(
            {"interrupted": INTERRUPTED, "waiting_for_approval": WAITING}.get(result.status, FAILED)
        )


def _with_piped_text(prompt: str) -> str:
    from smalti.agent.agent import MAX_PROMPT_CHARS
    from smalti.files.text import open_bytes_as_text

    if sys.stdin is None or sys.stdin.isatty() or (prompt and _is_silent_pipe()):
        return prompt
    data = sys.stdin.buffer.read(4 * MAX_PROMPT_CHARS + 4)
    try:
        piped = open_bytes_as_text(data, "The piped input").read() if data else ""
    except ToolError as error:
        raise UsageError(str(error)) from error
    return f"{prompt}\n\n{piped.strip()}".strip()


def _is_silent_pipe() -> bool:
    """Schedulers and editors often leave stdin open with nothing to say, and reading it would never end."""
    from smalti.cli.terminal import note

    if sys.platform == "win32" or select.select([sys.stdin], [], [], 0.2)[0]:
        return False
    if not stat.S_ISFIFO(os.fstat(sys.stdin.fileno()).st_mode):
        return True
    if not select.select([sys.stdin], [], [], _PIPE_WAIT_SECONDS)[0]:
        note("Waiting for the piped text. If there is none, add </dev/null to the command.")
    return False
