"""`smalti chat`"""

import sys
from typing import Annotated

import typer

from smalti.cli.recipe import Recipe, with_agent_flags
from smalti.errors import UsageError


@with_agent_flags
def chat(
    recipe: Recipe,
    go_on: Annotated[
        bool, typer.Option("--continue", "-c", help="Go on with the workspace's latest conversation.")
    ] = False,
) -> None:
    """Talk with the agent. Plain `smalti` does the same.

    Example: smalti chat -c
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("A chat needs a terminal. For piped text, use `smalti run`.")
    from smalti.cli.chat.session import open_chat

    open_chat(recipe, go_on)
