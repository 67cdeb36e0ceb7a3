"""200 streaming runs at once through `smalti serve`: python benchmarks/many_streams.py

A scripted server stands in for the model. It holds every run until all have arrived. Each then calls the
calculator on a number of its own, and streams the result back 100 times.
"""

import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from typing import Any

import httpx
import psutil
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import StreamingResponse
from starlette.routing import Route

RUNS, WORDS, TOKEN = 200, 100, "benchmark"


def scripted_model() -> Starlette:
    arrived, all_here = [], asyncio.Event()

    def chunk(reason: str | None = None, **delta: Any) -> str:
        return f"data: {json.dumps({'choices': [{'delta': delta, 'finish_reason': reason}]})}\n\n"

    async def reply(last: dict[str, str]) -> AsyncIterator[str]:
        if last["role"] == "user":
            arrived.append(last)
            if len(arrived) == RUNS:
                all_here.set()
            await all_here.wait()
            function = {"name": "calculator", "arguments": json.dumps({"expression": last["content"]})}
            yield chunk("tool_calls", tool_calls=[{"index": 0, "id": "a", "function": function}])
            return
        for _ in range(WORDS):
            yield chunk(content=f"{last['content']} ")
            await asyncio.sleep(0.05)
        yield chunk("stop")

    async def complete(request: Request) -> StreamingResponse:
        return StreamingResponse(
            reply((await request.json())["messages"][-1]), media_type="text/event-stream"
        )

    return Starlette(routes=[Route("/v1/chat/completions", complete, methods=["POST"])])


async def is_answered_rightly(client: httpx.AsyncClient, number: int) -> bool:
    asked = {"model": "smalti", "stream": True, "messages": [{"role": "user", "content": f"{number} * 1000"}]}
    lines = (await client.post("/v1/chat/completions", json=asked)).raise_for_status().text.splitlines()
    chunks = [json.loads(line[6:]) for line in lines if line.startswith("data: {")]
    text = "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks)
    return text.split() == [str(number * 1000)] * WORDS


async def main(folder: str) -> None:
    listening = socket.create_server(("127.0.0.1", 0))
    model = uvicorn.Server(uvicorn.Config(scripted_model(), log_level="error"))
    serving = asyncio.create_task(model.serve([listening]))
    flags = ["--port", "0", "-w", folder, "--base-url", f"http://127.0.0.1:{listening.getsockname()[1]}/v1"]
    server = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "smalti", "serve", *flags),
        stdout=subprocess.PIPE,
        env=os.environ | {"SMALTI_HOME": f"{folder}/.home", "SMALTI_TOKEN": TOKEN},
    )
    assert server.stdout
    await server.stdout.readline()
    url = (await server.stdout.readline()).decode().partition("/?")[0]
    options: dict[str, Any] = {
        "timeout": 300,
        "limits": httpx.Limits(max_connections=None),
        "trust_env": False,
    }
    async with httpx.AsyncClient(
        base_url=url, headers={"Authorization": f"Bearer {TOKEN}"}, **options
    ) as client:
        started, peak = time.perf_counter(), 0
        runs = asyncio.gather(*(is_answered_rightly(client, number) for number in range(1, RUNS + 1)))
        try:
            while not runs.done():
                peak = max(peak, psutil.Process(server.pid).memory_info().rss)
                await asyncio.sleep(0.05)
        finally:
            server.terminate()
    seconds = time.perf_counter() - started
    print(
        f"{sum(runs.result())} of {RUNS} right, in {seconds:.1f} s. The server's peak: {peak / 1e6:.0f} MB."
    )
    model.should_exit = True
    await asyncio.gather(serving, server.wait())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(temporary))
