"""The `smalti` command. Each subcommand imports the library only when it runs, so `--help` is quick."""

import gc
import os
import signal
import sys
from typing import Annotated

import typer

from smalti.cli import (
    approvals,
    batch,
    chat,
    doctor,
    engine,
    evaluate,
    extract,
    index,
    memory,
    memory_versions,
    models,
    plan,
    run,
    runs,
    serve,
    stats,
    tool,
    undo,
)
from smalti.cli.failures import reporting_errors

app = typer.Typer(
    help="Makes small local models dependable agents.\n\nExample: smalti run 'What is in notes.md?'",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("run")(run.run)
app.command("resume")(run.resume)
app.command("chat")(chat.chat)
app.command("serve")(serve.serve)
app.command("mcp")(serve.mcp)
app.command("index")(index.index)
app.command("tool")(tool.tool)
app.command("runs")(runs.runs)
app.command("undo")(undo.undo)
app.command("stats")(stats.stats)
app.command("approvals")(approvals.approvals)
app.command("trust")(approvals.trust)
app.command("batch")(batch.batch)
app.command("extract")(extract.extract)
app.command("eval")(evaluate.evaluate)
app.command("doctor")(doctor.doctor)
app.add_typer(plan.app, name="plan")
memory.app.add_typer(memory_versions.app)
app.add_typer(memory.app, name="memory")
app.add_typer(models.app, name="models")
app.add_typer(engine.app, name="engine")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"smalti {version('smalti')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    from smalti.cli.terminal import show_library_notices

    show_library_notices()


def main() -> None:
    gc.set_threshold(100_000)  # by default, it would look for garbage hundreds of times while loading
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]  # its own command is slow to load
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            # A terminal that lacks a character must not lose the answer.
            reconfigure(errors="backslashreplace")
            if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ:
                reconfigure(
                    encoding="utf-8", errors="backslashreplace"
                )  # a pipe would get the ANSI code page
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with reporting_errors():
        at_a_terminal = all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
        app(sys.argv[1:] or (["chat"] if at_a_terminal else []), prog_name="smalti")
