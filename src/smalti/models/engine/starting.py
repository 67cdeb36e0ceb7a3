"""Starts an engine's process, and waits until it is ready."""

import math
import os
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

from smalti import settings
from smalti.errors import ModelError
from smalti.models.base import DEFAULT_WINDOW
from smalti.models.engine.programs import Program
from smalti.models.engine.record import LOG_NAME, Engine, kill_with_children, ready_engine, record_path

_DEFAULTS = {"THREADS": 0, "CONTEXT": DEFAULT_WINDOW, "IDLE_SECONDS": 900, "DRAFT_TOKENS": 3}
if sys.platform == "win32":  # which ignores `start_new_session`
    _APART_ON_WINDOWS = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
else:
    _APART_ON_WINDOWS = 0
_BRIEF_SPINNING = {"OMP_WAIT_POLICY": "passive", "GOMP_SPINCOUNT": "300"}
"""Threads that sleep at once write a third slower. Ones that spin for long crawl beside a busy process."""


class NotLoaded(ModelError):
    def __init__(self, model_path: Path, cause: str, log_path: Path) -> None:
        super().__init__(
            f"The engine could not load {model_path}: {cause}. "
            f"If the file is corrupt or incomplete, download it again. The log is {log_path}."
        )
        self.cause = cause


def start(
    folder: Path,
    model_path: Path,
    name: str,
    program: Program,
    *,
    slots: int = 1,
    on_trial: bool = False,
    seconds: float = math.inf,
) -> Engine:
    """On trial, it logs which instructions it uses."""
    limits = [str(settings.whole_number(setting, default)) for setting, default in _DEFAULTS.items()]
    arguments = [folder, model_path, name, program.name, program.path or "", slots, int(on_trial), *limits]
    record_path(folder).unlink(missing_ok=True)
    log_path, deadline = folder / LOG_NAME, time.monotonic() + seconds
    with log_path.open("wb") as engine_log:
        process = subprocess.Popen(
            [sys.executable, "-m", "smalti.models.engine.process", *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=engine_log,
            stderr=engine_log,
            cwd=folder,  # `-m` imports from the working folder, which must not be the user's
            env={**({} if "OMP_WAIT_POLICY" in os.environ else _BRIEF_SPINNING), **os.environ},
            start_new_session=True,  # Ctrl-C stops the command, not the engine
            creationflags=_APART_ON_WINDOWS,
        )
    threading.Thread(target=process.wait, daemon=True).start()
    while not (engine := ready_engine(folder)):
        if process.returncode is not None:
            raise NotLoaded(model_path, _first_error(log_path, process.returncode), log_path)
        if time.monotonic() > deadline:
            kill_with_children(process.pid)
            raise NotLoaded(model_path, f"it was not ready after {seconds:.0f} s", log_path)
        time.sleep(0.02)
    return engine


def _first_error(engine_log: Path, exit_code: int) -> str:
    found = re.search(
        r"^(?:[\d.]+ E |\w+Error: |error: )(.+)", engine_log.read_text("utf-8", "replace"), re.MULTILINE
    )
    return (
        " ".join(found[1].split()) if found else f"it ended with code {exit_code}, perhaps for lack of memory"
    )
