"""`smalti approvals` and `smalti trust`"""

from pathlib import Path
from typing import Annotated

import typer

from smalti.cli import options
from smalti.errors import UsageError


def approvals(
    workspace: options.WorkspaceFolder = Path(),
    forget: Annotated[bool, typer.Option("--forget", help="Take them all back.")] = False,
) -> None:
    """List the tools that are always allowed in a workspace, and the MCP servers that it trusts.

    Example: smalti approvals --forget
    """
    from smalti.agent import grants
    from smalti.cli.terminal import note, printable
    from smalti.tools import Workspace

    root = Workspace(workspace).root
    if forget:
        grants.forget(root)
    if scopes := grants.granted(root):
        print(printable("\n".join(scopes)))
    else:
        note(f"Nothing is always allowed in {root}.")


def trust(
    names: Annotated[list[str] | None, typer.Argument(metavar="[SERVER]...", help="By default, all.")] = None,
    workspace: options.WorkspaceFolder = Path(),
) -> None:
    """Let the MCP servers in a workspace's .mcp.json start, for as long as their entries stay the same.

    Without that file, those of .vscode/mcp.json or .cursor/mcp.json.

    Example: smalti trust time
    """
    from smalti.agent import grants
    from smalti.cli.terminal import printable
    from smalti.mcp.config import EDITORS_FILES, WORKSPACE_FILE, read_servers
    from smalti.tools import Workspace

    root = Workspace(workspace).root
    file = next((name for name in (WORKSPACE_FILE, *EDITORS_FILES) if (root / name).exists()), WORKSPACE_FILE)
    servers = {server.name: server for server in read_servers(root / file)}
    if unknown := [name for name in names or () if name not in servers]:
        raise UsageError(f"{file} has no server {unknown[0]!r}. It has: {', '.join(servers)}.")
    for name in names or servers:
        grants.grant(root, servers[name].scope)
        print(printable(f"Trusted the {servers[name].scope}"))
