"""How long after the engine's own first token a terminal shows it: first_token.py MODEL

Both get the very same request, already cached, and the time is to the first character of the answer.
"""

import json
import os
import shlex
import statistics
import sys
import tempfile
import time
from pathlib import Path

import httpx
import pexpect

from smalti.agent.extensions.prompt_record import requests_in
from smalti.agent.journal import journal_paths, read_journal
from smalti.models.chat_wire import encode_messages
from smalti.models.engine import running_engines

REQUEST = "What is the capital of Italy?"


def through_the_shell(model: str, folder: str) -> float:
    """With no tools, a run is one request. Only the answer goes to the terminal, whatever its words."""
    smalti = str(Path(sys.executable).with_name("smalti"))
    words = [smalti, "run", REQUEST, "-m", model, "-w", folder, "--toolset", "none", "--no-memory"]
    started = time.perf_counter()
    command = pexpect.spawn("sh", ["-c", f"exec {shlex.join(words)} 2>/dev/null"])
    command.expect(r"\S", timeout=600)
    seconds = time.perf_counter() - started
    command.expect(pexpect.EOF, timeout=600)
    return seconds


def from_the_engine(client: httpx.Client) -> float:
    (engine,), request = running_engines(), next(requests_in(read_journal(journal_paths()[0])))
    body = {
        "messages": encode_messages(request.messages),
        "max_tokens": 8,
        "temperature": 0,
        "stream": True,
    }
    url, headers = f"{engine.url}/v1/chat/completions", {"Authorization": f"Bearer {engine.key}"}
    started = time.perf_counter()
    with client.stream("POST", url, content=json.dumps(body), headers=headers) as response:
        arrivals = [time.perf_counter() for line in response.iter_lines() if '"content":"' in line]
    return arrivals[0] - started


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, httpx.Client(trust_env=False, timeout=600) as http:
        os.environ |= {"SMALTI_HOME": f"{home}/.home", "SMALTI_EMBEDDER": "none"}
        try:
            rounds = [(through_the_shell(sys.argv[1], home), from_the_engine(http)) for _ in range(10)][1:]
        finally:
            for running in running_engines():
                running.stop()
    shell, own = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"First token: {shell:.2f} s from the shell, {own:.2f} s from the engine, {shell - own:.2f} s apart"
    )
