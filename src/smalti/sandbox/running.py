"""Chooses the walls for Python code and for shell commands."""

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple

from smalti import settings
from smalti.errors import NotAllowed, UsageError
from smalti.files.limits import MIB
from smalti.files.text import open_text
from smalti.sandbox import bubblewrap, landlock
from smalti.sandbox.base import Limits, Outcome, Value
from smalti.sandbox.copies import Copy
from smalti.sandbox.process import chosen_environment, supervise, within_limits
from smalti.sandbox.walls import Walls

_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_KINDS = {"bubblewrap": bubblewrap, "Landlock": landlock}
_AS_A_SCRIPT = """import os, runpy, sys
sys.argv = {!r}
sys.path.insert(0, os.path.dirname(os.path.abspath(sys.argv[0])))
runpy.run_path(sys.argv[0], run_name="__main__")"""


class Choice(NamedTuple):
    name: str
    walls: Walls | None
    """None for Monty."""
    why: str
    """What stands in the way of the better ones."""


def chosen() -> Choice:
    wanted, why = (settings.text("SANDBOX") or "").lower(), list[str]()
    if wanted not in ("", "monty", *map(str.lower, _KINDS)):
        raise UsageError(f"SMALTI_SANDBOX must be bubblewrap, landlock or monty, not {wanted!r}.")
    for name, kind in _KINDS.items():
        obstacle = kind.obstacle() if wanted in ("", name.lower()) else f"SMALTI_SANDBOX is {wanted}."
        if not obstacle:
            return Choice(name, kind.walls, " ".join(why))
        why += [] if obstacle in why else [obstacle]
    return Choice("Monty", None, " ".join(why))


async def run_python(
    code: str, workspace: Path, limits: Limits, expressions: Sequence[str] = (), *, copy: Copy | None = None
) -> Outcome:
    """Runs Python code in the sandbox.

    The workspace is read-only. With a copy, the code's changes go there, except in Monty.

    The expressions are evaluated after the code.
    """
    if not (walls := chosen().walls):
        from smalti.sandbox.monty import run_in_monty

        return await run_in_monty(code, expressions, workspace, limits)
    orders: dict[str, object] = {"code": code, "expressions": list(expressions)}
    if copy:
        orders["overlay"] = [_source("overlay.py"), *map(str, (workspace, copy.files, copy.removals))]
    with tempfile.TemporaryFile() as job, tempfile.TemporaryFile() as report:
        job.write(json.dumps(orders).encode())
        job.seek(0)
        flags = ("-I", "-B", "-u", "-X", "utf8")
        command = [sys.executable, *flags, "-c", _source("inside.py"), str(report.fileno())]
        writable = copy.folder if copy else None
        outcome = await _behind(walls, command, workspace, writable, limits, job, [report.fileno()])
        report.seek(0)
        with contextlib.suppress(ValueError, TypeError, RecursionError):  # it ended early, or wrote there
            outcome.values = [Value(**value) for value in json.loads(report.read(4 * MIB))]
    return outcome


async def run_script(
    script: Path, arguments: Sequence[str], workspace: Path, limits: Limits, *, copy: Copy | None = None
) -> Outcome:
    """A Python file of the workspace, as `python` would run it. Monty gets its text alone."""
    if not (walls := chosen().walls):
        with open_text(script) as text:
            return await run_python(text.read(), workspace, limits)
    words = [str(script.relative_to(workspace)), *arguments]
    if copy:
        return await run_python(_AS_A_SCRIPT.format(words), workspace, limits, copy=copy)
    return await _behind(
        walls, [sys.executable, "-B", "-u", "-X", "utf8", "--", *words], workspace, None, limits
    )


def runs_unisolated() -> bool:
    """Whether a command would run with no walls. Raises where it may not run at all."""
    _, walls, why = chosen()
    if not walls and not settings.is_on("UNISOLATED"):
        raise NotAllowed(
            f"Commands need a sandbox. {why} To run them with no isolation, set SMALTI_UNISOLATED=1."
        )
    return not walls


async def run_command(command: str, workspace: Path, limits: Limits) -> Outcome:
    """Runs a shell command in the sandbox. The command may write in the workspace."""
    bash = next(filter(os.path.exists, ("/bin/bash", "/usr/bin/bash")), "/bin/sh")
    shell = ["cmd", "/c", command] if sys.platform == "win32" else [bash, "-c", command]
    if not runs_unisolated() and (walls := chosen().walls):
        return await _behind(walls, shell, workspace, workspace, limits)
    environment = chosen_environment(os.environ.get("PATH", os.defpath), str(Path.home()))
    return await supervise(within_limits(shell, limits, isolated=False), limits, workspace, environment)


def _source(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


async def _behind(
    walls: Walls,
    command: Sequence[str],
    workspace: Path,
    writable: Path | None,
    limits: Limits,
    stdin: IO[bytes] | None = None,
    inherited: Sequence[int] = (),
) -> Outcome:
    with walls(workspace, writable, limits) as entrance:
        # bubblewrap itself gets the chosen environment, since its own can be read from inside.
        environment = chosen_environment(_SYSTEM_PATH, entrance.temporary) | {"TMPDIR": entrance.temporary}
        limited = within_limits(command, limits, isolated=True, counted_apart=entrance.has_own_processes)
        descriptors = [*entrance.inherited, *inherited]
        return await supervise(
            [*entrance.command, *limited], limits, entrance.folder, environment, stdin, descriptors
        )
