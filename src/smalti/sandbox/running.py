"""Chooses the walls for Python code and for shell commands."""

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from smalti import settings
from smalti.errors import NotAllowed
from smalti.files.limits import MIB
from smalti.files.text import open_text
from smalti.sandbox import bubblewrap
from smalti.sandbox.base import Limits, Outcome, Value
from smalti.sandbox.process import chosen_environment, supervise, within_limits

_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


async def run_python(code: str, workspace: Path, limits: Limits, expressions: Sequence[str] = ()) -> Outcome:
    """The code sees the workspace read-only. The expressions are evaluated after it."""
    if bubblewrap.obstacle():
        from smalti.sandbox.monty import run_in_monty

        return await run_in_monty(code, expressions, workspace, limits)
    runner = Path(__file__).with_name("inside.py").read_text(encoding="utf-8")
    with tempfile.TemporaryFile() as job, tempfile.TemporaryFile() as report:
        job.write(json.dumps({"code": code, "expressions": list(expressions)}).encode())
        job.seek(0)
        command = [sys.executable, "-I", "-B", "-u", "-X", "utf8", "-c", runner, str(report.fileno())]
        outcome = await _behind_walls(command, workspace, False, limits, job, [report.fileno()])
        report.seek(0)
        with contextlib.suppress(
            ValueError, TypeError, RecursionError
        ):  # the code ended early, or wrote there
            outcome.values = [Value(**value) for value in json.loads(report.read(4 * MIB))]
    return outcome


async def run_script(script: Path, arguments: Sequence[str], workspace: Path, limits: Limits) -> Outcome:
    """A Python file of the workspace, as `python` would run it. Monty gets its text alone."""
    if bubblewrap.obstacle():
        with open_text(script) as text:
            return await run_python(text.read(), workspace, limits)
    command = [sys.executable, "-B", "-u", "-X", "utf8", "--", str(script.relative_to(workspace)), *arguments]
    return await _behind_walls(command, workspace, False, limits)


def runs_unisolated() -> bool:
    """Whether a command would run with no walls. Raises where it may not run at all."""
    obstacle = bubblewrap.obstacle()
    if obstacle and not settings.is_on("UNISOLATED"):
        raise NotAllowed(
            f"Commands need a sandbox, and {obstacle} To run them with no isolation, set SMALTI_UNISOLATED=1."
        )
    return obstacle is not None


async def run_command(command: str, workspace: Path, limits: Limits) -> Outcome:
    """The command may write in the workspace."""
    bash = next(filter(os.path.exists, ("/bin/bash", "/usr/bin/bash")), "/bin/sh")
    shell = ["cmd", "/c", command] if sys.platform == "win32" else [bash, "-c", command]
    if not runs_unisolated():
        return await _behind_walls(shell, workspace, True, limits)
    environment = chosen_environment(os.environ.get("PATH", os.defpath), str(Path.home()))
    return await supervise(within_limits(shell, limits, isolated=False), limits, workspace, environment)


async def _behind_walls(
    command: Sequence[str],
    workspace: Path,
    writable: bool,
    limits: Limits,
    stdin: IO[bytes] | None = None,
    inherited: Sequence[int] = (),
) -> Outcome:
    with bubblewrap.walls(workspace, writable, limits) as (walls, rules):
        # bubblewrap itself gets the chosen environment, since its own can be read from inside.
        environment = chosen_environment(_SYSTEM_PATH, "/tmp")
        confined = [*walls, *within_limits(command, limits, isolated=True)]
        return await supervise(confined, limits, workspace, environment, stdin, [rules, *inherited])
