"""Finds, starts and stops engines: one background process for each model file.

An engine's folder holds its address and key (`engine.json`), its log, and `alive.lock`. The process keeps
that lock for as long as it lives, so a dead engine is never mistaken for a live one with a reused pid.
"""

import contextlib
import hashlib
import json
import logging
import os
import re
import subprocess
import sys
import threading
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from smalti import settings
from smalti.errors import ModelError, StorageError, UsageError

log = logging.getLogger(__name__)

_LOG_NAME = "engine.log"
_DEFAULTS = {"THREADS": 0, "CONTEXT": 8192, "IDLE_SECONDS": 900}


@dataclass(frozen=True)
class Engine:
    folder: str
    name: str
    model_path: str
    pid: int
    started_at: float
    url: str
    key: str

    @property
    def log(self) -> Path:
        return Path(self.folder, _LOG_NAME)

    def announce(self) -> None:
        """Publish the address. Only the user can read the key."""
        draft = Path(self.folder, "engine.tmp")
        draft.touch(mode=0o600)
        draft.write_text(json.dumps(asdict(self)), encoding="utf-8")
        draft.replace(record_path(Path(self.folder)))

    def stop(self) -> None:
        import psutil

        with contextlib.suppress(psutil.NoSuchProcess):
            psutil.Process(self.pid).kill()  # it has nothing to save
        with life_lock(Path(self.folder)):
            record_path(Path(self.folder)).unlink(missing_ok=True)


def record_path(folder: Path) -> Path:
    return folder / "engine.json"


def life_lock(folder: Path) -> FileLock:
    return FileLock(folder / "alive.lock")


def running_engines() -> list[Engine]:
    folders = sorted((settings.home() / "engines").glob("*/"))
    return [engine for folder in folders if (engine := _ready_engine(folder))]


def ensure_engine(model_path: Path, name: str) -> Engine:
    """The engine for this file, started if need be. Commands that start together get the same one."""
    folder = settings.home() / "engines" / hashlib.sha256(os.fsencode(model_path)).hexdigest()[:16]
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder / "start.lock"):
            while _is_alive(folder) and not record_path(folder).exists():
                time.sleep(0.05)  # still loading, for a command that has since been stopped
            engine = _ready_engine(folder)
            if (
                engine
                and model_path.exists()
                and engine.started_at < model_path.stat().st_mtime < time.time()
            ):
                engine.stop()  # the file was replaced
                engine = None
            return engine or _start(folder, model_path, name)
    except OSError as error:
        raise StorageError.writing(f"the engine's files in {folder}", error) from error


def _is_alive(folder: Path) -> bool:
    try:
        with life_lock(folder).acquire(blocking=False):
            return False
    except Timeout:
        return True


def _ready_engine(folder: Path) -> Engine | None:
    try:
        engine = Engine(**json.loads(record_path(folder).read_text(encoding="utf-8")))
    except (FileNotFoundError, NotADirectoryError):
        return None
    return engine if _is_alive(folder) else None


def _start(folder: Path, model_path: Path, name: str) -> Engine:
    limits = [str(_whole_number_setting(setting)) for setting in _DEFAULTS]
    log.info("Loading %s", name)
    record_path(folder).unlink(missing_ok=True)
    log_path = folder / _LOG_NAME
    with log_path.open("wb") as engine_log:
        process = subprocess.Popen(
            [sys.executable, "-m", "smalti.models.engine_process", folder, model_path, name, *limits],
            stdin=subprocess.DEVNULL,
            stdout=engine_log,
            stderr=engine_log,
            cwd=folder,  # `-m` imports from the working folder, which must not be the user's
            # Spinning threads halve the speed as soon as another program wants a core.
            env={"OMP_WAIT_POLICY": "passive", **os.environ},
            start_new_session=True,  # Ctrl-C stops the command, not the engine
        )
    threading.Thread(target=process.wait, daemon=True).start()
    while not (engine := _ready_engine(folder)):
        if process.returncode is not None:
            raise ModelError(
                f"The engine could not load {model_path}: {_first_error(log_path, process.returncode)}. "
                f"If the file is corrupt or incomplete, download it again. The log is {log_path}."
            )
        time.sleep(0.02)
    return engine


def _whole_number_setting(name: str) -> int:
    value = settings.text(name)
    if value and not value.isdecimal():
        raise UsageError(f"SMALTI_{name} must be a whole number, not {value!r}.")
    return int(value) if value else _DEFAULTS[name]


def _first_error(engine_log: Path, exit_code: int) -> str:
    found = re.search(
        r"^(?:[\d.]+ E |\w+Error: )(.+)", engine_log.read_text("utf-8", "replace"), re.MULTILINE
    )
    return (
        " ".join(found[1].split()) if found else f"it ended with code {exit_code}, perhaps for lack of memory"
    )
