"""`smalti tool`"""

from pathlib import Path
from typing import Annotated

import typer

from smalti.cli import options
from smalti.cli.failures import FAILED
from smalti.errors import UsageError, unknown_tool_message


def tool(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A built-in tool.")],
    arguments: Annotated[str, typer.Argument(metavar="JSON", help="Its arguments, as an object.")] = "{}",
    workspace: options.WorkspaceFolder = Path(),
) -> None:
    """Run one tool, with no model and no need for approval, and print its result.

    Example: smalti tool calculator '{"expression": "6 * 7"}'
    """
    import asyncio
    import json

    from smalti.cli.terminal import print_json
    from smalti.messages import new_call_id
    from smalti.skills import SKILLS
    from smalti.tools import Facts, Tool, Workspace, execute

    if name not in SKILLS:
        raise UsageError(unknown_tool_message(name, list(SKILLS)))
    try:
        args = json.loads(arguments, parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"""The arguments are not JSON ({error}). Write them as '{{"name": "value"}}'."""
        ) from None
    facts = Facts(Workspace(workspace), {name: Tool(SKILLS[name])})
    result = asyncio.run(execute(new_call_id(), name, args, facts)).result
    print_json(result.model_dump(mode="json"))
    if result.error:
        raise typer.Exit(FAILED)
