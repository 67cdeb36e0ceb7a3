"""Offers tools to an MCP client. Each call takes the same way as a model's does in a run."""

import contextlib
import json
import sys
from collections.abc import Collection, Iterable, Mapping
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from smalti.errors import unknown_tool_message
from smalti.messages import Media, ToolMessage, new_call_id, new_run_id
from smalti.tools import Facts, Tool, Workspace, execute
from smalti.tools.executor import Ask


async def serve_tools(
    tools: Iterable[Tool],
    workspace: Workspace,
    ask: Ask,
    timeout: float,
    output_schemas: Mapping[str, dict[str, Any]] | None = None,
    local: Collection[str] = (),
) -> None:
    """Over stdio, until the client closes it. `local` names the tools that reach nothing outside."""
    offered = {tool.name: tool for tool in tools}

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        schemas = output_schemas or {}
        return types.ListToolsResult(
            tools=[_described(t, schemas.get(n), n in local) for n, t in offered.items()]
        )

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in offered:
            raise MCPError(types.INVALID_PARAMS, unknown_tool_message(params.name, list(offered)))
        facts = Facts(workspace.for_run(new_run_id()), offered)  # so that each call is undone by itself
        return _result(
            await execute(new_call_id(), params.name, params.arguments or {}, facts, ask=ask, timeout=timeout)
        )

    server = Server(
        "smalti",
        version=version("smalti"),
        instructions=f"Paths are relative to {workspace.root}, and cannot leave it.",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (incoming, outgoing):
        with contextlib.redirect_stdout(sys.stderr):
            await server.run(incoming, outgoing, server.create_initialization_options())


def _described(tool: Tool, output_schema: dict[str, Any] | None, is_local: bool) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=tool.options.read_only, open_world_hint=not is_local)
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.parameters,
        output_schema=output_schema,
        annotations=hints,
    )


def _result(message: ToolMessage) -> types.CallToolResult:
    # The SDK cannot write a lone surrogate, which a file's name may hold.
    text = types.TextContent(text=message.view.encode(errors="replace").decode())
    output = json.loads(json.dumps(message.result.output, ensure_ascii=False).encode(errors="replace"))
    return types.CallToolResult(
        content=[text, *map(_part, message.media)],
        structured_content=output,
        is_error=message.status == "error",
    )


def _part(media: Media) -> types.ImageContent | types.AudioContent:
    kind = types.ImageContent if media.kind == "image" else types.AudioContent
    return kind(data=media.data, mime_type=media.mime_type)
