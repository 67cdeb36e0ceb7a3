"""`smalti serve` and `smalti mcp`"""

from pathlib import Path
from typing import Annotated

import typer

from smalti.cli import options
from smalti.cli.recipe import Recipe, with_agent_flags

PORT = 8765


@with_agent_flags
def serve(
    recipe: Recipe,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 is any free one.")] = PORT,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another name to answer to. May be repeated.")
    ] = None,
    new_token: Annotated[
        bool, typer.Option("--new-token", help="Replace the token, which signs all out.")
    ] = False,
) -> None:
    """Start the web app, the HTTP API and an OpenAI-compatible server.

    Example: smalti serve -w ~/papers --port 8765
    """
    from smalti.cli.building import own_tools_of, with_settings
    from smalti.cli.site import RecipeSite
    from smalti.web.serving import serve

    recipe = with_settings(recipe)
    with own_tools_of(recipe) as own:
        serve(RecipeSite(recipe, own), host, port, allow_host or (), new_token=new_token)


def mcp(
    workspace: options.WorkspaceFolder = Path(),
    toolset: options.Toolset = None,
    functions: options.Functions = None,
    no_memory: Annotated[bool, typer.Option("--no-memory", help="Leave out the memory's tools.")] = False,
    memory: options.MemoryFolder = None,
    yes: options.Yes = False,
) -> None:
    """Offer the built-in tools and the memory to an MCP client, over stdio. By default, all of them.

    Example: smalti mcp -w ~/papers --toolset read_only
    """
    import asyncio
    import contextlib
    import sys
    from functools import partial

    from smalti import skills
    from smalti.agent import allow_all, refuse_all
    from smalti.agent.agent import TOOL_SECONDS
    from smalti.agent.approvals import seek_approval
    from smalti.agent.memory_tools import memory_tools
    from smalti.cli.building import remembering_of
    from smalti.cli.toolbox import own_tools, with_built_in
    from smalti.mcp.server import serve_tools
    from smalti.tools import Workspace

    folder = Workspace(workspace)
    chosen = skills.toolset(toolset) if toolset else skills.STANDING_ALONE
    with contextlib.redirect_stdout(sys.stderr), own_tools(functions, (), folder.root) as own:
        tools = with_built_in((skill for skill in chosen if skill in skills.STANDING_ALONE), own)
    if remembering := remembering_of(
        Recipe(memory=not no_memory, memory_folder=str(memory) if memory else None)
    ):
        tools = [*memory_tools(remembering.within(folder), trusting=True), *tools]
    ask = partial(seek_approval, approve=allow_all if yes else refuse_all, record=lambda event: None)
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(serve_tools(tools, folder, ask, TOOL_SECONDS))
