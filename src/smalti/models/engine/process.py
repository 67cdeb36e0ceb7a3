"""The engine itself: llama.cpp's server on loopback, which exits when it has been idle."""

import contextlib
import os
import secrets
import signal
import sys
import time
from dataclasses import replace
from pathlib import Path

from filelock import Timeout

from smalti.models.engine.client import TEMPLATE_ROUTE, dropped_thought
from smalti.models.engine.programs import Program
from smalti.models.engine.record import EMBEDDER_SUFFIX, PROMPT_SUFFIX, Engine, life_lock, record_path
from smalti.models.engine.servers import BundledServer, Options, ProgramServer, Server
from smalti.models.engine.trials import note_crash
from smalti.models.machine import usable_cores

_ENDED_FROM_OUTSIDE = (0, -signal.SIGTERM, -9)
"""Exit codes. A kill comes from the user, or from a system that is short of memory."""


def serve(name: str, program: Program, options: Options, idle_seconds: int) -> None:
    folder, model_path, version = options.folder, options.model_path, program.version
    server: Server = ProgramServer(program.path, options) if program.path else BundledServer(options)
    engine = Engine(
        *(str(folder), name, model_path, os.getpid(), time.time(), server.url, options.key),
        program=program.name,
        gpus=server.gpus,
        slots=options.slots,
    )
    try:
        if not model_path.endswith(EMBEDDER_SUFFIX):
            engine = _ready_to_chat(engine, version, options)
        engine.announce()
        _wait_until_idle(engine, server, idle_seconds)
        if program.path and (code := server.exit_code(wait=0.5)) not in (None, *_ENDED_FROM_OUTSIDE):
            note_crash(folder, program, f"it crashed with code {code}")
        record_path(folder).unlink(missing_ok=True)
    finally:
        server.stop()
    os._exit(0)  # at once: a tidy shutdown would only keep the next engine waiting


def _ready_to_chat(engine: Engine, version: str, options: Options) -> Engine:
    with contextlib.suppress(OSError):  # a template that refuses these turns is left as it is
        opening, thought = dropped_thought(lambda body: engine.ask(TEMPLATE_ROUTE, body)["prompt"])
        engine = replace(engine, reply_opening=opening, dropped_thought=thought)
    stamp = f"{Path(engine.model_path).stat().st_mtime_ns}-{version}"
    for path in Path(engine.folder).glob(f"*{PROMPT_SUFFIX}"):
        if not (options.on_trial or path.name.startswith(f"{stamp}-")):
            path.unlink(missing_ok=True)
    return replace(engine, stamp=stamp, can_rewind=options.can_rewind)


def _wait_until_idle(engine: Engine, server: Server, idle_seconds: int) -> None:
    """Also returns when the server has stopped or its folder is gone, since no one can reach it then."""
    last_task, last_active = None, time.monotonic()
    while time.monotonic() - last_active <= idle_seconds and record_path(Path(engine.folder)).exists():
        if server.exit_code(wait=1) is not None:
            return
        try:
            slot = engine.slot()
        except OSError:
            return
        if slot["is_processing"] or slot.get("id_task") != last_task:
            last_task, last_active = slot.get("id_task"), time.monotonic()


def main(folder: str, model_path: str, name: str, program: str, path: str, *numbers: str) -> None:
    slots, on_trial, threads, window, idle_seconds, draft_tokens = map(int, numbers)
    key, threads = secrets.token_urlsafe(32), threads or usable_cores()
    options = Options(Path(folder), model_path, key, threads, window, slots, draft_tokens, bool(on_trial))
    try:
        with life_lock(options.folder).acquire(timeout=2):
            serve(name, Program(program, Path(path) if path else None), options, idle_seconds)
    except Timeout:
        sys.exit("EngineError: another engine already serves this model")


if __name__ == "__main__":
    main(*sys.argv[1:])
