"""Flags that several commands share."""

from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

import typer


class CallingChoice(str, Enum):
    guided = "guided"
    native = "native"
    prompted = "prompted"


MODEL_HELP = "A name from `smalti models list`, a GGUF file, a safetensors folder, or the server's model."

BaseUrl = Annotated[
    str | None, typer.Option("--base-url", metavar="URL", help="An OpenAI-compatible server to use.")
]
WorkspaceFolder = Annotated[
    Path, typer.Option("--workspace", "-w", metavar="FOLDER", help="The folder that tools are confined to.")
]
Toolset = Annotated[
    str, typer.Option("--toolset", metavar="NAME", help="The built-in tools: default or none.")
]
Functions = Annotated[
    list[Path] | None,
    typer.Option(
        "--functions", metavar="FILE.py", help="Add this file's functions as tools. May be repeated."
    ),
]
MaxSteps = Annotated[
    int, typer.Option("--max-steps", min=1, metavar="N", help="The most replies in one run.")
]
Yes = Annotated[
    bool, typer.Option("--yes", "-y", help="Approve every call. No built-in tool needs approval.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def chosen_tools(toolset_name: str, files: list[Path] | None) -> list[Callable[..., Any]]:
    """A function of the user's takes the place of a built-in tool of the same name."""
    from smalti.errors import SmaltiError, UsageError
    from smalti.skills import toolset
    from smalti.tools import Tool, load_functions

    built_in = toolset(toolset_name)
    own = [function for file in files or () for function in load_functions(file)]
    try:
        names = {Tool(function).name for function in own}
    except UsageError as error:
        raise SmaltiError(f"{error} To leave it out, begin its name with an underscore.") from error
    return [*(function for function in built_in if function.__name__ not in names), *own]
