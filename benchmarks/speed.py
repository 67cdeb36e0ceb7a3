"""Tokens written per second through Smalti, and by a bare llama.cpp server that has the same file.

Both get the same messages, already cached. Smalti's time is that of a whole `Agent.run`, with its grammar,
streaming and journal. The server's is that of one plain request.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import httpx

from smalti import Agent, Extension
from smalti.agent.extension import Proceed
from smalti.models import Completion, EmbeddedModel, Request
from smalti.models.chat_wire import encode_messages
from smalti.skills import toolset

REQUEST = "Tell me a long story about a lighthouse keeper."
FIXED_LENGTH = {"max_tokens": 200, "ignore_eos": True, "temperature": 0}


class Recorder(Extension):
    messages: list[dict[str, Any]]

    async def around_model(self, request: Request, proceed: Proceed[Request, Completion]) -> Completion:
        self.messages = encode_messages(request.messages)
        return await proceed(request)


def tokens_per_second(write: Callable[[], int]) -> float:
    started = time.perf_counter()
    return write() / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default=os.environ.get("SMALTI_TEST_MODEL"), help="a GGUF file")
    parser.add_argument("--reference", metavar="URL", help="the bare server's base URL")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    if not args.model:
        parser.error("give a GGUF file, or set SMALTI_TEST_MODEL")

    recorder = Recorder()
    model = EmbeddedModel(args.model, options=FIXED_LENGTH)
    agent = Agent(model, toolset(), max_steps=1, extensions=[recorder])

    def ask_smalti() -> int:
        return agent.run(REQUEST).usage.completion_tokens

    def ask_reference() -> int:
        body = {"messages": recorder.messages, **FIXED_LENGTH}
        response = httpx.post(f"{args.reference}/chat/completions", json=body, timeout=600, trust_env=False)
        return int(response.raise_for_status().json()["usage"]["completion_tokens"])

    writers = {"smalti": ask_smalti} | ({"reference": ask_reference} if args.reference else {})
    for name, write in writers.items():
        print(f"{name}: {write()} tokens to warm up")
    # In turns, so that a change in the machine's load touches both alike.
    rounds = [[tokens_per_second(write) for write in writers.values()] for _ in range(args.rounds)]
    for name, speeds in zip(writers, zip(*rounds, strict=True), strict=True):
        print(f"{name}: {statistics.median(speeds):.1f} tokens/s ({min(speeds):.1f} to {max(speeds):.1f})")


if __name__ == "__main__":
    main()
