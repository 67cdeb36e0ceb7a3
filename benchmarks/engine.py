"""The engine's speed: engine.py MODEL [speed] [restart] [slots]

`speed` sets each build of llama.cpp, used through Smalti, beside a bare server of the last of them.
`restart` times the first answer after the engine has stopped. `slots` times a batch with 1 and 4 slots.
"""

import asyncio
import os
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import httpx

from smalti import Agent
from smalti.messages import UserMessage
from smalti.models import EmbeddedModel, Request
from smalti.models.engine import ensure_engine
from smalti.models.engine.programs import Program, programs
from smalti.models.machine import memory_bandwidth, usable_cores
from smalti.skills import toolset

TASKS = Path(__file__).with_name("tasks")
PASSAGE = "The keeper climbed the stairs at dusk, trimmed the wick, and noted the wind in her book. " * 10
ROUNDS, WRITTEN = 9, 16
Ask = Callable[[str, int], tuple[int, int]]
"""From a prompt and a number of tokens to write, to the tokens that were read and written."""


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def ask_of(model: EmbeddedModel, prompt: str, tokens: int) -> tuple[int, int]:
    async def complete() -> tuple[int, int]:
        request = Request([UserMessage(content=prompt)], sampling={"max_tokens": tokens, "ignore_eos": True})
        async with model.connect() as connected:
            usage = (await connected(request, lambda text: None)).usage
        return usage.prompt_tokens - usage.cached_tokens, usage.completion_tokens

    return asyncio.run(complete())


@contextmanager
def through_smalti(path: Path, program: Program) -> Iterator[Ask]:
    with tempfile.TemporaryDirectory() as home:
        named = str(program.path or program.name)
        # Drafts would flatter it, since the passage repeats itself.
        its_own = patch.dict(os.environ, SMALTI_HOME=home, SMALTI_ENGINE=named, SMALTI_DRAFT_TOKENS="0")
        with its_own:
            engine = ensure_engine(path, path.stem)
        try:
            yield its_own(lambda prompt, tokens: ask_of(EmbeddedModel(path), prompt, tokens))
        finally:
            engine.stop()


@contextmanager
def bare(path: Path, program: Path) -> Iterator[Ask]:
    def ask(prompt: str, tokens: int) -> tuple[int, int]:
        body = {"prompt": prompt, "n_predict": tokens, "ignore_eos": True, "temperature": 0}
        timings = http.post("/completion", json=body).json()["timings"]
        return timings["prompt_n"], timings["predicted_n"]

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = ["-m", path, "--port", port, "-t", usable_cores(), "-c", 8192, "-np", 1]
    with (
        subprocess.Popen([program, *map(str, flags)], stderr=subprocess.PIPE) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=600) as http,
    ):
        try:
            next(line for line in server.stderr if b"listening on" in line)
            yield ask
        finally:
            server.kill()


def one_round(ask: Ask) -> tuple[float, float]:
    """Tokens a second. The second request finds its prompt cached."""
    prompt, started = f"{secrets.token_hex(2)} {PASSAGE}", time.perf_counter()
    reading = ask(prompt, 1)[0] / (time.perf_counter() - started)
    return reading, WRITTEN / timed(partial(ask, prompt, WRITTEN))


def speed(path: Path) -> None:
    limit, builds = memory_bandwidth() * 1e9 / path.stat().st_size, programs()
    with ExitStack() as stack:
        asks = {f"Smalti, {p.name}": stack.enter_context(through_smalti(path, p)) for p in builds}
        if builds[-1].path:
            asks[f"A bare server, {builds[-1].name}"] = stack.enter_context(bare(path, builds[-1].path))
        # In turns, so that a change in the machine's load touches all alike.
        rounds = [[one_round(ask) for ask in asks.values()] for _ in range(ROUNDS)]
    for name, own in zip(asks, zip(*rounds, strict=True), strict=True):
        reading, writing = map(statistics.median, zip(*own, strict=True))
        print(f"{name}: reads {reading:.1f}, writes {writing:.1f} ({writing / limit:.0%} of {limit:.1f})")


def restart(path: Path) -> None:
    """The warm answer follows another request, so that it too finds only its prefixes cached."""
    agent, rounds = Agent(EmbeddedModel(path), toolset(), workspace=TASKS / "workspace"), []
    asked, other = "What is 4871 * 326 + 5?", "What is 17 * 23?"
    for _ in range(3):
        ensure_engine(path, path.stem).stop()
        load, first = timed(partial(ensure_engine, path, path.stem)), timed(partial(agent.run, asked))
        ensure_engine(path, path.stem).stop()
        agent.run(other)
        rounds.append((load, first, timed(partial(agent.run, asked))))
    load, first, warm = map(statistics.median, zip(*rounds[1:], strict=True))
    print(f"After a restart: {load:.1f} s to load and {first:.1f} s to answer. Warm: {warm:.1f} s")


def slots(path: Path) -> None:
    """Slots share each pass over the weights, which helps writing. Reading already fills the processor."""
    batches = {
        "mostly writing": ("Tell a story.", 32),
        "mostly reading": (PASSAGE[: len(PASSAGE) * 3 // 4], 4),
    }
    for count in (1, 4):
        ensure_engine(path, path.stem).stop()
        engine, model = ensure_engine(path, path.stem, count), EmbeddedModel(path, slots=count)
        for name, (text, tokens) in batches.items():
            prompts = [f"{secrets.token_hex(2)} {text}" for _ in range(8)]
            with ThreadPoolExecutor(count) as pool:
                seconds = timed(partial(list, pool.map(partial(ask_of, model, tokens=tokens), prompts)))
            print(f"8 requests that are {name}, with {count} slot(s): {seconds:.0f} s")
        engine.stop()


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, restart, slots)}
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]).resolve())
