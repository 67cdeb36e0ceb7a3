"""Connects to servers, on a loop of their own so that they outlast any one run."""

import asyncio
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AsyncExitStack, ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TextIO

from smalti.concurrency import in_background
from smalti.errors import SmaltiError
from smalti.mcp.config import Server
from smalti.mcp.remote_tool import CALL_SECONDS, RemoteTool
from smalti.tools import Tool

if TYPE_CHECKING:
    from mcp import Client

START_SECONDS = 60
_MOST_PAGES = 100


@contextmanager
def server_tools(servers: Iterable[Server], folder: str | os.PathLike[str] = ".") -> Iterator[list[Tool]]:
    """The servers' tools, each named `server_tool`. Programs start in `folder`, and end with the block."""
    with ExitStack() as stack:
        starting = []
        for server in servers:
            log = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
            ready: Future[list[Tool]] = Future()
            ended = stack.enter_context(
                in_background(_hold_open(server, server.expanded(), folder, log, ready))
            )
            starting.append((server, log, ready, ended))
        tools = []
        for server, log, ready, ended in starting:
            either: list[Future[Any]] = [ready, ended]
            wait(either, START_SECONDS, FIRST_COMPLETED)
            if not ready.done():
                cause = _cause(ended.exception()) if ended.done() else f"no answer in {START_SECONDS} s"
                log.seek(0)
                said = "".join(f" It said: {line[:300]}" for line in log.read().strip().splitlines()[-1:])
                raise SmaltiError(f"The MCP server {server.name} did not start ({cause}).{said}")
            tools += ready.result()
        yield tools


async def _hold_open(
    written: Server, server: Server, folder: str | os.PathLike[str], log: TextIO, ready: Future[list[Tool]]
) -> None:
    async with AsyncExitStack() as stack:
        client = await _connect(server, folder, log, stack)
        loop, holder = asyncio.get_running_loop(), asyncio.current_task()

        async def call(name: str, arguments: dict[str, Any]) -> Any:
            if holder is None or holder.done():
                raise ConnectionError(f"The MCP server {server.name} has stopped.")
            return await asyncio.wrap_future(
                asyncio.run_coroutine_threadsafe(client.call_tool(name, arguments), loop)
            )

        listed, cursor = [], None
        for _ in range(_MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            listed += page.tools
            if not (cursor := page.next_cursor):
                break
        prefix = re.sub(r"^(?=\d)|\W", "_", server.name)
        ready.set_result([RemoteTool(prefix, written.scope, described, call) for described in listed])
        await asyncio.Future()  # until the block ends


async def _connect(
    server: Server, folder: str | os.PathLike[str], log: TextIO, stack: AsyncExitStack
) -> "Client":
    import httpx2
    from mcp import Client, StdioServerParameters
    from mcp.client.stdio import stdio_client
    from mcp.client.streamable_http import streamable_http_client

    if server.command:
        # The SDK hands on only a few harmless variables besides these.
        cwd = os.path.join(folder, server.cwd or "")  # noqa: PTH118
        program = StdioServerParameters(command=server.command, args=server.args, env=server.env, cwd=cwd)
        transport = stdio_client(program, log)
    else:
        url = httpx2.URL(server.url or "")
        local = url.host in ("127.0.0.1", "localhost", "::1")
        http = httpx2.AsyncClient(headers=server.headers, timeout=CALL_SECONDS, trust_env=not local)
        transport = streamable_http_client(str(url), http_client=await stack.enter_async_context(http))
    return await stack.enter_async_context(Client(transport, read_timeout_seconds=CALL_SECONDS))


def _cause(error: BaseException | None) -> str:
    while members := getattr(error, "exceptions", None):
        error = members[0]
    return str(error) or type(error).__name__
