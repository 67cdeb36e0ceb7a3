"""The engine itself: llama.cpp's server on loopback, which exits when it has been idle."""

import contextlib
import os
import re
import secrets
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
import xllamacpp
from filelock import Timeout

from smalti.models.engine import (
    EMBEDDER_SUFFIX,
    PROMPT_CACHE_MIB,
    PROMPT_SUFFIX,
    Engine,
    life_lock,
    record_path,
)
from smalti.models.engine_client import TEMPLATE_ROUTE, dropped_thought
from smalti.models.families import family_of

_HEAD_BYTES = 65536
_CHECKPOINTS = 6
"""Of a hybrid's state, 50 MiB each for Qwen3.5 4B. A prefix leaves two, and a request up to three."""


def serve(folder: Path, model_path: str, name: str, threads: int, window: int, idle_seconds: int) -> None:
    key = secrets.token_urlsafe(32)
    server = xllamacpp.Server(_parameters(folder, model_path, key, threads or _usable_cores(), window))
    engine = Engine(str(folder), name, model_path, os.getpid(), time.time(), server.listening_address, key)
    if not model_path.endswith(EMBEDDER_SUFFIX):
        engine = _ready_to_chat(engine)
    engine.announce()
    _wait_until_idle(engine, idle_seconds)
    record_path(folder).unlink(missing_ok=True)
    os._exit(0)  # at once: a tidy shutdown would only keep the next engine waiting


def _ready_to_chat(engine: Engine) -> Engine:
    with contextlib.suppress(OSError):  # a template that refuses these turns is left as it is
        opening, thought = dropped_thought(lambda body: engine.ask(TEMPLATE_ROUTE, body)["prompt"])
        engine = replace(engine, reply_opening=opening, dropped_thought=thought)
    stamp = f"{Path(engine.model_path).stat().st_mtime_ns}-{xllamacpp.__version__}"
    for path in Path(engine.folder).glob(f"*{PROMPT_SUFFIX}"):
        if not path.name.startswith(f"{stamp}-"):
            path.unlink(missing_ok=True)
    return replace(engine, stamp=stamp, can_rewind=_can_rewind(engine.model_path))


def _can_rewind(model_path: str) -> bool:
    """Not with recurrent layers or a sliding window. The file's first keys tell, whatever its name."""
    with Path(model_path).open("rb") as file:
        return not re.search(rb"\.ssm\.|\.shortconv\.|\.attention\.sliding_window", file.read(_HEAD_BYTES))


def _parameters(folder: Path, model_path: str, key: str, threads: int, window: int) -> Any:
    params = xllamacpp.CommonParams()
    params.model.path = model_path
    params.hostnames, params.port, params.api_keys, params.ui = ["127.0.0.1"], 0, [key], False
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    params.n_ctx = window
    params.n_parallel = 1  # other requests wait in the server's queue
    params.cache_ram_mib, params.n_ctx_checkpoints = PROMPT_CACHE_MIB, _CHECKPOINTS
    params.slot_save_path = f"{folder}{os.sep}"
    if template := family_of(Path(model_path).name).template:
        params.chat_template = (Path(__file__).with_name("templates") / template).read_text("utf-8")
    if all(device["name"] == "CPU" for device in xllamacpp.get_device_info()):
        params.n_batch = params.n_ubatch = 128  # a cancelled request is noticed only between batches
    if model_path.endswith(EMBEDDER_SUFFIX):
        params.embedding, params.cache_ram_mib = True, 0
        params.n_ctx = params.n_batch = params.n_ubatch = 512  # a text must fit in one batch
    return params


def _usable_cores() -> int:
    physical = psutil.cpu_count(logical=False) or 1
    if sys.platform == "linux":
        return min(physical, len(os.sched_getaffinity(0)))
    return physical


def _wait_until_idle(engine: Engine, idle_seconds: int) -> None:
    """Also returns when the server has stopped or its folder is gone, since no one can reach it then."""
    last_task, last_active = None, time.monotonic()
    while time.monotonic() - last_active <= idle_seconds and record_path(Path(engine.folder)).exists():
        time.sleep(1)
        try:
            slot = engine.slot()
        except OSError:
            return
        if slot["is_processing"] or slot.get("id_task") != last_task:
            last_task, last_active = slot.get("id_task"), time.monotonic()


if __name__ == "__main__":
    engine_folder = Path(sys.argv[1])
    try:
        with life_lock(engine_folder).acquire(timeout=2):
            serve(engine_folder, sys.argv[2], sys.argv[3], *map(int, sys.argv[4:]))
    except Timeout:
        sys.exit("EngineError: another engine already serves this model")
