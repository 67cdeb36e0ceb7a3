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
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="Let pages from there call it, with the token. May be repeated."),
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
        serve(
            RecipeSite(recipe, own),
            host,
            port,
            allow_host or (),
            new_token=new_token,
            origins=allow_origin or (),
        )


def mcp(
    workspace: options.WorkspaceFolder = Path(),
    toolset: options.Toolset = None,
    functions: options.Functions = None,
    no_memory: Annotated[bool, typer.Option("--no-memory", help="Leave out the memory's tools.")] = False,
    memory: options.MemoryFolder = None,
    yes: options.Yes = False,
    model: options.ModelName = None,
    base_url: options.BaseUrl = None,
) -> None:
    """Offer the specialists, the other built-in tools and the memory to an MCP client, over stdio.

    Example: smalti mcp -w ~/papers --toolset read_only
    """
    import asyncio
    import contextlib
    import sys
    from functools import cache, partial

    from smalti import skills
    from smalti.agent import Agent, allow_all, refuse_all
    from smalti.agent.agent import TOOL_SECONDS
    from smalti.agent.approvals import seek_approval
    from smalti.agent.memory.tools import memory_tools
    from smalti.agent.routing import open_model
    from smalti.cli.building import remembering_of
    from smalti.cli.toolbox import own_tools, with_built_in
    from smalti.mcp.server import serve_tools
    from smalti.skills.offering import Answered, offered_specialists
    from smalti.tools import Workspace

    folder, approve = Workspace(workspace), allow_all if yes else refuse_all
    chosen = skills.toolset(toolset) if toolset else list(skills.SKILLS.values())
    agent_of = cache(lambda: Agent(open_model(model, base_url), workspace=folder, approve=approve))
    with contextlib.redirect_stdout(sys.stderr), own_tools(functions, (), folder.root) as own:
        tools = with_built_in((skill for skill in chosen if skill in skills.STANDING_ALONE), own)
    if remembering := remembering_of(
        Recipe(memory=not no_memory, memory_folder=str(memory) if memory else None)
    ):
        tools = [*memory_tools(remembering.within(folder), trusting=True), *tools]
    taken = {tool.name for tool in tools}
    specialists = [tool for tool in offered_specialists(chosen, agent_of) if tool.name not in taken]
    outputs = dict.fromkeys(
        (tool.name for tool in specialists), Answered.model_json_schema(mode="serialization")
    )
    local = {tool.name for tool in (*specialists, *tools) if tool not in own} - {*skills.REACHING_OUT}
    ask = partial(seek_approval, approve=approve, record=lambda event: None)
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(serve_tools([*specialists, *tools], folder, ask, TOOL_SECONDS, outputs, local))
