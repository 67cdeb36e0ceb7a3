"""Finds, starts and stops engines: one background process of llama.cpp for each model file."""

import contextlib
import logging
import time
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from smalti import settings
from smalti.errors import StorageError
from smalti.models.engine.programs import BUNDLED
from smalti.models.engine.record import (
    EMBEDDER_SUFFIX,
    Engine,
    engine_folder,
    is_alive,
    life_lock,
    ready_engine,
    record_path,
    running_engines,
)
from smalti.models.engine.starting import start
from smalti.models.engine.trials import Trial, Trials

__all__ = ["EMBEDDER_SUFFIX", "Engine", "ensure_engine", "life_lock", "measure_programs", "running_engines"]

log = logging.getLogger(__name__)

_SHARE_OF_MEMORY = 0.7
_GB_BESIDE_THE_WEIGHTS = 2
"""Roughly, for the window, the prompt cache, the checkpoints and the buffers."""
_GB_FOR_A_SLOT = 0.7


def ensure_engine(model_path: Path, name: str, slots: int = 1) -> Engine:
    """The engine for this file, started if need be. Commands that start together get the same one."""
    with _in_charge_of(model_path) as folder:
        engine = ready_engine(folder)
        if engine and model_path.exists() and engine.started_at < model_path.stat().st_mtime < time.time():
            engine.stop()  # the file was replaced
        elif engine and engine.slots < slots:
            _stop_when_idle(engine)
        elif engine:
            return engine
        with _room_for(model_path, slots):
            log.info("Loading %s", name)
            if model_path.name.endswith(EMBEDDER_SUFFIX):  # stored vectors must all come from the same sums
                return start(folder, model_path, name, BUNDLED)
            return Trials(folder, model_path, name).start_fastest(slots)


def measure_programs(model_path: Path, name: str) -> list[Trial]:
    """Tries each build of llama.cpp afresh, and leaves none running. The one to be used comes first."""
    with _in_charge_of(model_path) as folder:
        if engine := ready_engine(folder):
            _stop_when_idle(engine)
        with _room_for(model_path):
            return Trials(folder, model_path, name).measure_all()


@contextlib.contextmanager
def _in_charge_of(model_path: Path) -> Iterator[Path]:
    folder = engine_folder(model_path)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder / "start.lock"):
            while is_alive(folder) and not record_path(folder).exists():
                time.sleep(0.05)  # still loading, for a command that has since been stopped
            yield folder
    except OSError as error:
        raise StorageError.writing(f"the engine's files in {folder}", error) from error


@contextlib.contextmanager
def _room_for(model_path: Path, slots: int = 1) -> Iterator[None]:
    with FileLock(settings.home() / "locks" / "memory.lock"):
        _make_room(model_path, slots)
        yield


def _make_room(model_path: Path, slots: int) -> None:
    """Stops the oldest engines until the new one fits, each once it has finished its reply.

    Free memory is no guide: the system counts mapped weights as cache, and would let them be read from disk.
    """
    import psutil

    def gigabytes(path: Path, slots: int) -> float:
        beside = 0.2 if path.name.endswith(EMBEDDER_SUFFIX) else _GB_BESIDE_THE_WEIGHTS
        return (path.stat().st_size / 1e9 if path.exists() else 0) + beside + (slots - 1) * _GB_FOR_A_SLOT

    allowed = settings.whole_number("MEMORY_GB") or psutil.virtual_memory().total / 1e9 * _SHARE_OF_MEMORY
    others = sorted(running_engines(), key=lambda engine: engine.started_at)
    allowed -= gigabytes(model_path, slots)
    while others and sum(gigabytes(Path(other.model_path), other.slots) for other in others) > allowed:
        oldest = others.pop(0)
        log.info("Unloading %s to make room", oldest.name)
        _stop_when_idle(oldest)


def _stop_when_idle(engine: Engine) -> None:
    with contextlib.suppress(OSError):
        while engine.slot()["is_processing"]:
            time.sleep(0.1)
    engine.stop()
