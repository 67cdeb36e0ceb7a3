"""Flags that several commands share."""

from enum import Enum
from pathlib import Path
from typing import Annotated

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
    str,
    typer.Option(
        "--toolset",
        metavar="NAME",
        help="default, read_only, workspace, web, basic_tools, extended_tools or none. "
        "Join sets and tools with commas.",
    ),
]
Functions = Annotated[
    list[Path] | None,
    typer.Option(
        "--functions", metavar="FILE.py", help="Add this file's functions as tools. May be repeated."
    ),
]
McpFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--mcp", metavar="FILE.json", help="Add the tools of this file's MCP servers. May be repeated."
    ),
]
MaxSteps = Annotated[
    int, typer.Option("--max-steps", min=1, metavar="N", help="The most replies in one run.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Approve every call without asking.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
