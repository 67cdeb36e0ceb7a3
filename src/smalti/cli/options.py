"""Flags that several commands share."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from smalti.cli.completion import model_names, toolset_names


class CallingChoice(str, Enum):
    guided = "guided"
    native = "native"
    prompted = "prompted"


MODEL_HELP = (
    "A name from `smalti models list`, auto, a GGUF file, a safetensors folder, ollama:NAME, "
    "transformers:FOLDER, or the server's model."
)

Prompt = Annotated[list[str] | None, typer.Argument(metavar="PROMPT", help="Piped text is added to it.")]
ModelName = Annotated[
    str | None, typer.Option("--model", "-m", metavar="MODEL", help=MODEL_HELP, autocompletion=model_names)
]
BaseUrl = Annotated[
    str | None, typer.Option("--base-url", metavar="URL", help="An OpenAI-compatible server to use.")
]
BaseUrls = Annotated[
    list[str] | None,
    typer.Option("--base-url", metavar="URL", help="An OpenAI-compatible server. May be repeated."),
]
Calling = Annotated[CallingChoice | None, typer.Option("--calling", help="How the model calls tools.")]
WorkspaceFolder = Annotated[
    Path, typer.Option("--workspace", "-w", metavar="FOLDER", help="The folder that tools are confined to.")
]
Toolset = Annotated[
    str | None,
    typer.Option(
        "--toolset",
        metavar="NAME",
        help="default, long, read_only, workspace, web, basic_tools, extended_tools, memory or none. "
        "Join sets and tools with commas.",
        autocompletion=toolset_names,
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
    int | None,
    typer.Option("--max-steps", min=1, metavar="N", help="The most replies in one run. By default, 20."),
]
MemoryFolder = Annotated[
    Path | None,
    typer.Option("--memory", metavar="FOLDER", help="A folder of notes, in place of the usual one."),
]
Concurrency = Annotated[
    int | None,
    typer.Option(
        "--concurrency", "-j", min=1, max=10_000, metavar="N", help="How many runs at once on each server."
    ),
]
RayAddress = Annotated[
    str | None, typer.Option("--ray", metavar="ADDRESS", help="Run on this Ray cluster. `auto` finds one.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Approve every call without asking.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Strict = Annotated[bool, typer.Option("--strict", help="Exit with 4 unless the answer is checked.")]
