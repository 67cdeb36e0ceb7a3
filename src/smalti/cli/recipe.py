"""The flags that describe an agent. Each journal keeps them, so that a run is resumed as it began."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from smalti.cli import options
from smalti.errors import SmaltiError, ToolError, UsageError


@dataclass(frozen=True)
class Recipe:
    """None stands for a flag that was not given, which the settings then decide."""

    model: str | None = None
    base_url: str | None = None
    workspace: str = "."
    toolset: str | None = None
    functions: list[str] = field(default_factory=list)
    mcp: list[str] = field(default_factory=list)
    calling: str | None = None
    max_steps: int | None = None
    tool_timeout: int | None = None
    system: str | None = None
    schema: dict[str, Any] | None = None
    plan: dict[str, Any] | bool = False
    """A saved plan, or whether to write one."""
    guidance: bool = True
    memory: bool = False
    """Off, for the journals that were written before there was a memory."""
    memory_folder: str | None = None
    by_meaning: bool = True
    """Whether memory uses the embedder, if the settings name one."""
    cache: bool = True
    yes: bool = False
    folder: str = "."
    """Where the command was given."""

    @staticmethod
    def is_in(recorded: dict[str, Any] | None) -> bool:
        """A program may keep a recipe of its own kind in a journal."""
        return "workspace" in (recorded or {})

    @classmethod
    def saved(cls, recorded: dict[str, Any]) -> "Recipe":
        return cls(**{entry.name: recorded[entry.name] for entry in fields(cls) if entry.name in recorded})

    def with_model(self, model: str | None, base_url: str | None) -> "Recipe":
        """Another model on the same server, unless it is a file."""
        if model and Path(model).expanduser().exists():
            return replace(self, model=str(Path(model).expanduser().absolute()), base_url=base_url or "")
        return replace(self, model=model or self.model, base_url=base_url or self.base_url)


def _from_flags(
    model: options.ModelName = None,
    base_url: options.BaseUrl = None,
    workspace: options.WorkspaceFolder = Path(),
    toolset: options.Toolset = None,
    functions: options.Functions = None,
    mcp: options.McpFiles = None,
    calling: options.Calling = None,
    max_steps: options.MaxSteps = None,
    tool_timeout: Annotated[
        int | None, typer.Option(min=1, metavar="SECONDS", help="How long a call may take. By default, 120.")
    ] = None,
    system: Annotated[str | None, typer.Option(metavar="TEXT", help="The system prompt.")] = None,
    schema: Annotated[
        str | None, typer.Option(metavar="FILE", help="A JSON Schema for the answer, as a file or as text.")
    ] = None,
    no_guidance: Annotated[bool, typer.Option("--no-guidance", help="Ignore AGENTS.md and skills.")] = False,
    no_memory: Annotated[bool, typer.Option("--no-memory", help="Neither recall nor keep anything.")] = False,
    memory: options.MemoryFolder = None,
    no_cache: Annotated[
        bool, typer.Option("--no-cache", help="Neither use nor keep tools' outputs.")
    ] = False,
    yes: options.Yes = False,
) -> Recipe:
    return Recipe(
        model=model,
        base_url=base_url,
        workspace=str(workspace.expanduser().resolve()),
        toolset=toolset,
        functions=[str(file.absolute()) for file in functions or ()],
        mcp=[str(file.absolute()) for file in mcp or ()],
        calling=calling.value if calling else None,
        max_steps=max_steps,
        tool_timeout=tool_timeout,
        system=system,
        schema=None if schema is None else _read_schema(schema),
        guidance=not no_guidance,
        memory=not no_memory,
        memory_folder=str(memory.expanduser().absolute()) if memory else None,
        cache=not no_cache,
        yes=yes,
        folder=str(Path.cwd()),
    )


def with_agent_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command those flags that it does not declare itself, and hands them to it as its `recipe`."""
    declared = inspect.signature(command).parameters
    shared = {
        name: p for name, p in inspect.signature(_from_flags).parameters.items() if name not in declared
    }
    own = [p for name, p in declared.items() if name != "recipe"]

    @functools.wraps(command)
    def with_flags(**given: Any) -> None:
        command(recipe=_from_flags(**{name: given.pop(name) for name in shared}), **given)

    with_flags.__dict__["__signature__"] = inspect.Signature([*own, *shared.values()])
    with_flags.__annotations__ = {p.name: p.annotation for p in (*own, *shared.values())}
    return with_flags


def _read_schema(given: str) -> dict[str, Any]:
    import json

    from smalti.files.text import open_text

    try:
        if given.lstrip().startswith("{"):
            schema = json.loads(given)
        else:
            with open_text(Path(given).expanduser()) as text:
                schema = json.load(text)
    except (OSError, ToolError) as error:
        raise SmaltiError(
            f"Cannot read the schema in {given}: {getattr(error, 'strerror', error)}."
        ) from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The schema is not JSON ({error}).") from error
    if not isinstance(schema, dict):
        raise UsageError('A schema is one JSON object, such as {"type": "integer"}.')
    return schema
