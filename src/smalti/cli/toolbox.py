"""From a command's flags and the MCP files to its tools."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from smalti import settings
from smalti.agent import grants
from smalti.cli.asking import read_answer
from smalti.cli.terminal import note
from smalti.errors import SmaltiError, UsageError
from smalti.mcp import Server, read_servers, server_tools
from smalti.mcp.config import EDITORS_FILES, WORKSPACE_FILE
from smalti.skills import Skill, toolset
from smalti.tools import Tool, load_functions


@contextmanager
def chosen_tools(
    toolset_name: str | None, files: list[Path] | None, servers: Sequence[Server], folder: Path
) -> Iterator[list[Tool]]:
    with own_tools(files, servers, folder) as own:
        yield with_built_in(toolset(toolset_name or "default"), own)


def with_built_in(skills: Iterable[Skill], own: Sequence[Tool]) -> list[Tool]:
    """A tool of the user's replaces a built-in one of its name."""
    taken = {tool.name for tool in own}
    return [*(Tool(skill) for skill in skills if skill.__name__ not in taken), *own]


@contextmanager
def own_tools(files: list[Path] | None, servers: Sequence[Server], folder: Path) -> Iterator[list[Tool]]:
    """A server replaces an earlier one of its name."""
    functions = [function for file in files or () for function in load_functions(file)]
    try:
        own = [Tool(function) for function in functions]
    except UsageError as error:
        raise SmaltiError(f"{error} To leave it out, begin its name with an underscore.") from error
    with server_tools({server.name: server for server in servers}.values(), folder) as remote:
        yield [*own, *remote]


def servers_in(files: list[Path] | None) -> list[Server]:
    return [server for file in files or () for server in read_servers(file)]


def configured_servers(workspace: Path) -> list[Server]:
    """The user's own, and those of the workspace's files that the user trusts."""
    own_file, their_file = settings.home() / "mcp.json", workspace / WORKSPACE_FILE
    servers = read_servers(own_file) if own_file.is_file() else []
    # An editor's servers may not be meant for Smalti, so nobody is asked about them.
    for file in [workspace / name for name in EDITORS_FILES if grants.granted(workspace)]:
        with suppress(SmaltiError):
            servers += [server for server in read_servers(file) if grants.is_granted(workspace, server.scope)]
    try:
        theirs = read_servers(their_file) if their_file.is_file() else []
    except SmaltiError as error:  # it may be meant for another program
        note(f"Warning: {error} Its servers are left out.", "yellow")
        return servers
    return servers + [server for server in theirs if _is_trusted(server, workspace)]


def _is_trusted(server: Server, workspace: Path) -> bool:
    if grants.is_granted(workspace, server.scope):
        return True
    answer = read_answer(
        f"{WORKSPACE_FILE} names the {server.scope}\nIt would run with your rights. Trust it? [y/N] "
    )
    if answer is None:
        note(
            f"Warning: The MCP server {server.name} is left out until you run `smalti trust` here.", "yellow"
        )
    elif answer.lower() in ("y", "yes"):
        grants.grant(workspace, server.scope)
    return grants.is_granted(workspace, server.scope)
