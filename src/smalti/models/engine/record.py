"""A running engine, as other processes know it.

An engine's folder holds its address and key (`engine.json`), its log, and `alive.lock`. The process keeps
that lock for as long as it lives, so a dead engine is never mistaken for a live one with a reused pid.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from smalti import settings

PROMPT_SUFFIX = ".prompt"
EMBEDDER_SUFFIX = ".embedder.gguf"
"""The engine of such a file gives vectors, not text."""
PROMPT_CACHE_MIB = 1024
"""For prompts that are not in use. llama.cpp's default, 8 GiB, is too much for a laptop."""
LOG_NAME = "engine.log"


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
    program: str = "bundled"
    """The name of the build of llama.cpp that it runs."""
    gpus: Sequence[str] = ()
    slots: int = 1
    """How many requests it works on at once, each in a window of its own."""

    @property
    def log(self) -> Path:
        return Path(self.folder, LOG_NAME)

    def announce(self) -> None:
        """Publish the address. Only the user can read the key."""
        draft = Path(self.folder, "engine.tmp")
        draft.touch(mode=0o600)
        draft.write_text(json.dumps(asdict(self)), encoding="utf-8")
        draft.replace(record_path(Path(self.folder)))

    def ask(self, route: str, body: dict[str, Any] | None = None, timeout: float | None = None) -> Any:
        """Raises `OSError` if it refuses, or has gone."""
        import urllib.request

        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + route, data, {"Authorization": f"Bearer {self.key}"})
        with opener.open(request, timeout=timeout) as response:
            return json.load(response)

    def slot(self) -> dict[str, Any]:
        """What it is working on. Of several slots, a busy one, or else the one that was given work last."""
        return dict(
            max(self.ask("/slots"), key=lambda slot: (slot["is_processing"], slot.get("id_task", -1)))
        )

    def wait_if_ending(self) -> None:
        """Its server may have died a moment before the engine knows."""
        with contextlib.suppress(Timeout), life_lock(Path(self.folder)).acquire(timeout=1):
            pass

    def stop(self) -> None:
        kill_with_children(self.pid)
        with life_lock(Path(self.folder)):
            record_path(Path(self.folder)).unlink(missing_ok=True)


def kill_with_children(pid: int) -> None:
    import psutil

    with contextlib.suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


def engine_folder(model_path: Path) -> Path:
    return settings.home() / "engines" / hashlib.sha256(os.fsencode(model_path)).hexdigest()[:16]


def record_path(folder: Path) -> Path:
    return folder / "engine.json"


def life_lock(folder: Path) -> FileLock:
    return FileLock(folder / "alive.lock")


def running_engines() -> list[Engine]:
    folders = sorted((settings.home() / "engines").glob("*/"))
    return [engine for folder in folders if (engine := ready_engine(folder))]


def is_alive(folder: Path) -> bool:
    try:
        with life_lock(folder).acquire(blocking=False):
            return False
    except Timeout:
        return True


def ready_engine(folder: Path) -> Engine | None:
    try:
        record = json.loads(record_path(folder).read_text(encoding="utf-8"))
    except (FileNotFoundError, NotADirectoryError):
        return None
    # Another version of Smalti may have started it.
    engine = Engine(**{field.name: record[field.name] for field in fields(Engine) if field.name in record})
    return engine if is_alive(folder) else None
