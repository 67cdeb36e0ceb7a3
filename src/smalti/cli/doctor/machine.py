"""Checks of the machine itself."""

import asyncio
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from smalti import settings
from smalti.cli.doctor.findings import Remarks
from smalti.errors import StorageError
from smalti.models.catalogue import CATALOGUE
from smalti.sandbox import Limits, run_python
from smalti.sandbox.running import chosen

_LITTLE_SPACE_GB = 1
_DESCRIBE_ENGINE = (
    "import xllamacpp as x; print(x.__version__, 'on', ', '.join(d['name'] for d in x.get_device_info()))"
)


def check_disk() -> Remarks:
    home = settings.home()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home).close()
    except OSError as error:
        raise StorageError.writing(f"in {home}", error) from error
    free = shutil.disk_usage(home).free / 1e9
    if free < _LITTLE_SPACE_GB:
        yield "warning", f"{home} has only {free:.1f} GB free. Free some, or set SMALTI_HOME to another disk."
    else:
        yield "ok", f"{home} can be written, and has {free:.0f} GB free."


def check_ram() -> Remarks:
    total = psutil.virtual_memory().total / 1e9
    fitting = [entry.name for entry in CATALOGUE.values() if entry.automatic and entry.memory_gb <= total]
    if fitting:
        yield "ok", f"{total:.1f} GB, enough for {', '.join(fitting)}."
    else:
        yield "warning", f"{total:.1f} GB is too little for a useful model. Use a server, with --base-url."


def check_engine() -> Remarks:
    """In a process of its own, since a build that does not suit the processor crashes."""
    with tempfile.TemporaryDirectory() as empty:  # `-c` imports from the working folder
        done = subprocess.run(
            [sys.executable, "-c", _DESCRIBE_ENGINE], cwd=empty, capture_output=True, errors="replace"
        )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"it ended with code {done.returncode}"
        fix = "Run `pip install --force-reinstall xllamacpp`, or use a server, with --base-url."
        yield "fault", f"llama.cpp does not load ({cause}). {fix}"
    else:
        yield "ok", f"llama.cpp through xllamacpp {done.stdout.strip().splitlines()[-1]}."


def check_sandbox() -> Remarks:
    with tempfile.TemporaryDirectory() as folder:
        outcome = asyncio.run(run_python("print(6 * 7)", Path(folder), Limits()))
    name, walls, why = chosen()
    if outcome.stdout.strip() != "42":
        yield "fault", f"Python does not run in {name} ({outcome.stderr.strip()}). Reinstall Smalti."
    elif walls:
        yield "ok", f"Python and shell commands run in {name}{f', since {why}' if why else '.'}"
    else:
        commands = "run with no isolation" if settings.is_on("UNISOLATED") else "are refused"
        yield "warning", f"Python runs in Monty, and shell commands {commands}: {why}"
