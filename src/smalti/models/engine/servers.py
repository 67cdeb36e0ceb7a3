"""Starts llama.cpp's server for an engine, with the same options whether it is bundled or a program."""

import ctypes
import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from smalti.models.engine.record import EMBEDDER_SUFFIX, LOG_NAME, PROMPT_CACHE_MIB
from smalti.models.families import family_of

_CHECKPOINTS = 6
"""Of a hybrid's state, 50 MiB each for Qwen3.5 4B. A prefix leaves two, and a request up to three."""
_BATCH_ON_A_CPU = 128
"""A cancelled request is noticed only between batches."""
_BATCH_OF_AN_EMBEDDER = 512
"""A text must fit in one batch."""
_HEAD_BYTES = 65536
_TRACE = 4
_PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class Options:
    folder: Path
    model_path: str
    key: str
    threads: int
    window: int
    slots: int
    draft_tokens: int
    on_trial: bool

    @property
    def can_rewind(self) -> bool:
        """Not with recurrent layers or a sliding window. The file's first keys tell, whatever its name."""
        with Path(self.model_path).open("rb") as file:
            head = file.read(_HEAD_BYTES)
        return not re.search(rb"\.ssm\.|\.shortconv\.|\.attention\.sliding_window", head)

    @property
    def template(self) -> Path | None:
        name = family_of(Path(self.model_path).name).template
        return Path(__file__).parents[1] / "templates" / name if name else None


class Server(Protocol):
    url: str
    gpus: list[str]

    def exit_code(self, wait: float) -> int | None:
        """None if it still runs after `wait` seconds."""

    def stop(self) -> None: ...


class BundledServer:
    """Runs on threads of this process."""

    def __init__(self, options: Options) -> None:
        import xllamacpp

        self.gpus = [found["description"] for found in xllamacpp.get_device_info() if found["name"] != "CPU"]
        print("system_info:", xllamacpp.get_system_info(), flush=True)
        self._server = xllamacpp.Server(self._parameters(xllamacpp.CommonParams(), options))
        self.url: str = self._server.listening_address

    def _parameters(self, params: Any, options: Options) -> Any:
        params.model.path = options.model_path
        params.hostnames, params.port, params.api_keys, params.ui = ["127.0.0.1"], 0, [options.key], False
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = options.threads
        params.n_ctx = options.window * options.slots
        params.n_parallel = options.slots  # other requests wait in the server's queue
        params.cache_ram_mib, params.n_ctx_checkpoints = PROMPT_CACHE_MIB, _CHECKPOINTS
        params.slot_save_path = f"{options.folder}{os.sep}"
        if options.template:
            params.chat_template = options.template.read_text("utf-8")
        if not self.gpus:
            params.n_batch = params.n_ubatch = _BATCH_ON_A_CPU
        if options.model_path.endswith(EMBEDDER_SUFFIX):
            params.embedding, params.cache_ram_mib = True, 0
            params.n_ctx = params.n_batch = params.n_ubatch = _BATCH_OF_AN_EMBEDDER
        return params

    def exit_code(self, wait: float) -> int | None:
        time.sleep(wait)
        return None

    def stop(self) -> None:
        """It ends with this process."""


class ProgramServer:
    """Runs as a child process, which writes to the same log."""

    def __init__(self, program: Path, options: Options) -> None:
        self._program = program
        # Such variables could open it to the network, or give it tools.
        self._environment = {name: v for name, v in os.environ.items() if not name.startswith("LLAMA_ARG_")}
        devices = self._output_of("--list-devices")
        self.gpus: list[str] = re.findall(r"^ +\w+: (.+) \([1-9]\d* MiB", devices, re.MULTILINE)
        self._process = subprocess.Popen(
            [program, *self._arguments(options)],
            env=self._environment | {"LLAMA_API_KEY": options.key},  # other users can read a command line
            preexec_fn=_end_with_parent if sys.platform == "linux" else None,
        )
        log = options.folder / LOG_NAME
        while not (found := re.search(rb"listening on (http://127\.0\.0\.1:[1-9]\d*)\s", log.read_bytes())):
            if self._process.poll() is not None:
                sys.exit(f"EngineError: {program.name} ended with code {self._process.returncode}")
            time.sleep(0.02)
        self.url: str = found[1].decode()

    def _arguments(self, options: Options) -> list[str]:
        values = {
            "--model": options.model_path,
            "--host": "127.0.0.1",
            "--port": 0,
            "--threads": options.threads,
            "--ctx-size": options.window * options.slots,
            "--parallel": options.slots,
            "--cache-ram": PROMPT_CACHE_MIB,
            "--ctx-checkpoints": _CHECKPOINTS,
            "--slot-save-path": options.folder,
            "--chat-template-file": options.template,
            "--batch-size": None if self.gpus else _BATCH_ON_A_CPU,
            "--verbosity": _TRACE if options.on_trial else None,
            **self._drafting(options),
        }
        pairs = [str(word) for pair in values.items() if pair[1] is not None for word in pair]
        return ["--jinja", "--no-webui", *pairs]

    def _drafting(self, options: Options) -> dict[str, object]:
        """Guesses the next tokens from what followed the last two in the prompt, and checks them in one pass.

        Answers copy much. It pays only where reading is far faster than writing, and a wrong guess can be
        taken back. Several slots fill a pass already, and a trial is to show the plain speed.
        """
        flags = {
            "--spec-type": "ngram-simple",
            "--spec-ngram-simple-size-n": 2,
            "--spec-ngram-simple-size-m": options.draft_tokens,
        }
        pays = options.draft_tokens and options.slots == 1 and options.can_rewind and not options.on_trial
        known = self._output_of("--help") if pays else ""
        return flags if all(flag in known for flag in flags) else {}

    def _output_of(self, flag: str) -> str:
        return subprocess.run(
            [self._program, flag],
            env=self._environment,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            preexec_fn=_end_with_parent if sys.platform == "linux" else None,
        ).stdout

    def exit_code(self, wait: float) -> int | None:
        try:
            return self._process.wait(wait)
        except subprocess.TimeoutExpired:
            return None

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


def _end_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
