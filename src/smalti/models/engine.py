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
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from smalti import settings
from smalti.errors import ModelError, StorageError
from smalti.models.base import DEFAULT_WINDOW

log = logging.getLogger(__name__)

PROMPT_SUFFIX = ".prompt"
EMBEDDER_SUFFIX = ".embedder.gguf"
"""The engine of such a file gives vectors, not text."""
PROMPT_CACHE_MIB = 1024
"""For prompts that are not in use. llama.cpp's default, 8 GiB, is too much for a laptop."""
_LOG_NAME = "engine.log"
_DEFAULTS = {"THREADS": 0, "CONTEXT": DEFAULT_WINDOW, "IDLE_SECONDS": 900}
if sys.platform == "win32":  # which ignores `start_new_session`
    _APART_ON_WINDOWS = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
else:
    _APART_ON_WINDOWS = 0
_BRIEF_SPINNING = {"OMP_WAIT_POLICY": "passive", "GOMP_SPINCOUNT": "300"}
"""Threads that sleep at once write a third slower. Ones that spin for long crawl beside a busy process."""
_SHARE_OF_MEMORY = 0.7
_GB_BESIDE_THE_WEIGHTS = 2
"""Roughly, for the window, the prompt cache, the checkpoints and the buffers."""


@dataclass(frozen=True)
class Engine:
    folder: str
    name: str
    model_path: str
    pid: int
    started_at: float
    url: str
    key: str
    reply_opening: str = ""
    dropped_thought: str = ""
    """What its chat template takes out of earlier replies, after their opening."""
    stamp: str = ""
    """Tells which weights and which build a saved prefix fits."""
    can_rewind: bool = True
    """False where the model's state cannot give back its last tokens, but only return to a checkpoint."""

    @property
    def log(self) -> Path:
        return Path(self.folder, _LOG_NAME)

    def announce(self) -> None:
        """Publish the address. Only the user can read the key."""
        draft = Path(self.folder, "engine.tmp")
        draft.touch(mode=0o600)
        draft.write_text(json.dumps(asdict(self)), encoding="utf-8")
        draft.replace(record_path(Path(self.folder)))

    def ask(self, route: str, body: dict[str, Any] | None = None) -> Any:
        """Raises `OSError` if it refuses, or has gone."""
        import urllib.request

        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + route, data, {"Authorization": f"Bearer {self.key}"})
        with opener.open(request) as response:
            return json.load(response)

    def slot(self) -> dict[str, Any]:
        """What it is working on."""
        return dict(self.ask("/slots")[0])

    def stop(self) -> None:
        import psutil

        with contextlib.suppress(psutil.NoSuchProcess):
            psutil.Process(self.pid).kill()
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
            if engine:
                return engine
            with FileLock(settings.home() / "locks" / "memory.lock"):
                _make_room(model_path)
                return _start(folder, model_path, name)
    except OSError as error:
        raise StorageError.writing(f"the engine's files in {folder}", error) from error


def _make_room(model_path: Path) -> None:
    """Stops the oldest engines until the new one fits, each once it has finished its reply.

    Free memory is no guide: the system counts mapped weights as cache, and would let them be read from disk.
    """
    import psutil

    def gigabytes(path: Path) -> float:
        beside = 0.2 if path.name.endswith(EMBEDDER_SUFFIX) else _GB_BESIDE_THE_WEIGHTS
        return (path.stat().st_size / 1e9 if path.exists() else 0) + beside

    allowed = settings.whole_number("MEMORY_GB") or psutil.virtual_memory().total / 1e9 * _SHARE_OF_MEMORY
    others = sorted(running_engines(), key=lambda engine: engine.started_at)
    while others and sum(map(gigabytes, [model_path, *(Path(e.model_path) for e in others)])) > allowed:
        oldest = others.pop(0)
        log.info("Unloading %s to make room", oldest.name)
        with contextlib.suppress(OSError):
            while oldest.slot()["is_processing"]:
                time.sleep(0.1)
        oldest.stop()


def _is_alive(folder: Path) -> bool:
    try:
        with life_lock(folder).acquire(blocking=False):
            return False
    except Timeout:
        return True


def _ready_engine(folder: Path) -> Engine | None:
    try:
        record = json.loads(record_path(folder).read_text(encoding="utf-8"))
    except (FileNotFoundError, NotADirectoryError):
        return None
    # Another version of Smalti may have started it.
    engine = Engine(**{field.name: record[field.name] for field in fields(Engine) if field.name in record})
    return engine if _is_alive(folder) else None


def _start(folder: Path, model_path: Path, name: str) -> Engine:
    limits = [str(settings.whole_number(setting, default)) for setting, default in _DEFAULTS.items()]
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
            env={**({} if "OMP_WAIT_POLICY" in os.environ else _BRIEF_SPINNING), **os.environ},
            start_new_session=True,  # Ctrl-C stops the command, not the engine
            creationflags=_APART_ON_WINDOWS,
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


def _first_error(engine_log: Path, exit_code: int) -> str:
    found = re.search(
        r"^(?:[\d.]+ E |\w+Error: )(.+)", engine_log.read_text("utf-8", "replace"), re.MULTILINE
    )
    return (
        " ".join(found[1].split()) if found else f"it ended with code {exit_code}, perhaps for lack of memory"
    )
