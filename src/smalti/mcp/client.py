"""Connects to servers, on a loop of their own so that they outlast any one run."""

import asyncio
import os
import re
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import AsyncExitStack, ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TextIO, cast

from smalti.errors import SmaltiError
from smalti.files.limits import MIB
from smalti.mcp.config import Server, leave_out
from smalti.mcp.remote_tool import CALL_SECONDS, RemoteTool, short_name
from smalti.system.concurrency import in_background, wait_for_any
from smalti.system.loopback import may_use_proxy
from smalti.tools import Tool

if TYPE_CHECKING:
    import httpx2
    from mcp import Client, types

START_SECONDS = 60
_MOST_PAGES = 100
_MOST_EVENT_BYTES = 64 * MIB  # the SDK's own limit, 1 MiB, is less than a screenshot
_CLOSED = (-32000, "Connection closed")  # servers use the code too, and on Python 3.10 the SDK has no class


@contextmanager
def server_tools(servers: Iterable[Server], folder: str | os.PathLike[str] = ".") -> Iterator[list[Tool]]:
    """The servers' tools, each named `server_tool`. Programs start in `folder`, and end with the block.

    A server that does not start is left out with a warning, unless none does.
    """
    with ExitStack() as stack:
        starting, faults = [], []
        for server in servers:
            try:
                expanded = server.expanded(folder)
            except SmaltiError as fault:
                faults.append(fault)
                continue
            log = cast("TextIO", stack.enter_context(tempfile.TemporaryFile("w+", errors="replace")))
            ready: Future[list[Tool]] = Future()
            ended = stack.enter_context(in_background(_hold_open(server, expanded, folder, log, ready)))
            starting.append((server, log, ready, ended))
        tools: dict[str, Tool] = {}
        deadline = time.monotonic() + START_SECONDS
        for server, log, ready, ended in starting:
            wait_for_any(ready, ended, seconds=deadline - time.monotonic())
            if not ready.done():
                faults.append(_not_started(server, log, ended))
            for tool in ready.result() if ready.done() else ():
                while tool.name in tools:  # to a server, `a-b`, `a.b` and `a_b` are three names
                    tool.name = short_name(f"{tool.name}_")
                tools[tool.name] = tool
        leave_out(faults, has_others=any(ready.done() for _, _, ready, _ in starting))
        yield list(tools.values())


def _not_started(server: Server, log: TextIO, ended: Future[None]) -> SmaltiError:
    cause = _cause(ended.exception()) if ended.done() else f"no answer in {START_SECONDS} s"
    log.seek(0)
    said = "".join(f" It said: {line[:300]}" for line in log.read().strip().splitlines()[-1:])
    return SmaltiError(f"The MCP server {server.name} did not start ({cause}).{said}")


async def _hold_open(
    written: Server, server: Server, folder: str | os.PathLike[str], log: TextIO, ready: Future[list[Tool]]
) -> None:
    connection, loop = _Connection(server, folder, log), asyncio.get_running_loop()

    async def call(name: str, arguments: dict[str, Any]) -> Any:
        if not loop.is_running():
            raise ConnectionError(f"The MCP server {server.name} has stopped.")
        sent = asyncio.run_coroutine_threadsafe(connection.call(name, arguments), loop)
        return await asyncio.wrap_future(sent)

    listed = await _listed(await connection.client())
    prefix = re.sub(r"^(?=\d)|\W", "_", server.name)
    ready.set_result([RemoteTool(prefix, written.scope, described, call) for described in listed])
    await asyncio.Future()  # until the block ends, and with it every task on this loop


async def _listed(client: "Client") -> list["types.Tool"]:
    if client.server_capabilities.tools is None:  # it offers only resources or prompts
        return []
    listed: dict[str, types.Tool] = {}
    cursors: list[str | None] = [None]
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursors[-1])
        listed |= {tool.name: tool for tool in page.tools}
        if page.next_cursor in cursors:  # only None is the end: an empty string is a cursor
            break
        cursors.append(page.next_cursor)
    return list(listed.values())


class _Connection:
    """Opens again when next needed: programs die, networks fail, and servers drop idle sessions."""

    def __init__(self, server: Server, folder: str | os.PathLike[str], log: TextIO) -> None:
        self._server, self._folder, self._log = server, folder, log
        self._open()

    async def client(self) -> "Client":
        if self._expired or self._holder.done():
            self._holder.cancel()
            self._open()
        return await asyncio.shield(self._opened)

    async def call(self, name: str, arguments: dict[str, Any]) -> Any:
        from mcp import MCPError

        try:
            client = await self.client()
        except Exception as error:
            message = f"Cannot reach the MCP server {self._server.name} ({_cause(error)})."
            raise ConnectionError(message) from error
        holder = self._holder
        try:
            return await client.call_tool(name, arguments)
        except MCPError as error:
            # The holder ends only some time after a network error, and never after a program's death.
            self._expired |= (error.code, error.message) == _CLOSED and holder is self._holder
            raise

    def _open(self) -> None:
        self._expired = False
        self._opened: asyncio.Future[Client] = asyncio.Future()
        self._holder = asyncio.create_task(self._hold(self._opened))

    async def _hold(self, opened: "asyncio.Future[Client]") -> None:
        try:
            async with AsyncExitStack() as stack:
                opened.set_result(await self._connect(stack))
                await asyncio.Future()
        except Exception as error:
            if not opened.done():  # later, the call that met the error reports it
                opened.set_exception(error)

    async def _note_refusal(self, response: "httpx2.Response") -> None:
        """The SDK's errors leave out the status."""
        if response.request.method == "POST" and response.status_code > 400:  # 400 answers a version probe
            print("HTTP", response.status_code, response.reason_phrase, file=self._log)
            self._expired |= response.status_code == 404 and "mcp-session-id" in response.request.headers

    async def _connect(self, stack: AsyncExitStack) -> "Client":
        import httpx2
        from mcp import Client, StdioServerParameters
        from mcp.client.stdio import stdio_client
        from mcp.client.streamable_http import streamable_http_client

        server = self._server
        if server.command:
            # The SDK hands on only a few harmless variables besides these.
            cwd = os.path.join(self._folder, server.cwd or "")  # noqa: PTH118
            program = StdioServerParameters(command=server.command, args=server.args, env=server.env, cwd=cwd)
            transport = stdio_client(program, self._log)
        else:
            url = httpx2.URL(server.url or "")
            proxied = may_use_proxy(url.host)
            http = httpx2.AsyncClient(headers=server.headers, timeout=CALL_SECONDS, trust_env=proxied)
            http.event_hooks["response"].append(self._note_refusal)
            await stack.enter_async_context(http)
            transport = streamable_http_client(
                str(url), http_client=http, max_sse_event_size=_MOST_EVENT_BYTES
            )
        return await stack.enter_async_context(Client(transport, read_timeout_seconds=CALL_SECONDS))


def _cause(error: BaseException | None) -> str:
    while members := getattr(error, "exceptions", None):
        error = members[0]
    return str(error) or type(error).__name__
