"""`tools.yaml`: its toolsets, their functions, and their schemas from each source."""

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from smalti.course import project
from smalti.course.described_tool import DescribedTool
from smalti.course.files import InputError, Json, PathLike, Section, beside, checked, read_yaml
from smalti.course.schema_audit import audit_schema
from smalti.course.skills import workspace_of
from smalti.errors import UsageError
from smalti.messages import ToolSchema
from smalti.tools import Tool, Workspace

SchemaSource = Literal["config", "inferred", "merged"]
_INJECTED = ("data_root", "output_dir")


class _Member(Section):
    """An unquoted comma inside `{...}` makes a stray key, which is dropped here."""

    type: Literal["string", "integer", "number", "boolean", "array", "object"]
    description: str = ""
    items: Json | None = None
    enum: list[Any] | None = None


class _Entry(Section):
    module: str
    function: str
    description: str = ""
    parameters: dict[str, _Member] = Field(default_factory=dict)
    required: list[str] = Field(default_factory=list)
    returns: dict[str, _Member] = Field(default_factory=dict)
    cacheable: bool = False


class _Settings(Section):
    data_root: str = "../data"


class _File(Section):
    default_toolset: str | None = None
    settings: _Settings = Field(default_factory=_Settings)
    toolsets: dict[str, list[str]]
    tools: dict[str, _Entry]


class Toolset:
    def __init__(self, config: PathLike, name: str | None = None, *, only: list[str] | None = None) -> None:
        """Where no set is named, `only` may choose among all the tools."""
        self.config = config
        read = checked(_File, read_yaml(config), config)
        self.all_names = list(read.toolsets)
        self.name = name or read.default_toolset or ""
        if self.name not in read.toolsets:
            raise InputError(
                f"{config}: there is no toolset {self.name!r}. It has: {', '.join(read.toolsets)}."
            )
        names = read.toolsets[self.name] if name or only is None else [n for n in only if n in read.tools]
        if unknown := [tool for tool in names if tool not in read.tools]:
            raise InputError(f"{config}: toolsets.{self.name} lists {unknown[0]}, which is not under tools.")
        self.data_root = beside(config, read.settings.data_root)
        self._entries = {tool: read.tools[tool] for tool in names}
        self._functions = {tool: self._imported(tool, entry) for tool, entry in self._entries.items()}
        self.tools: dict[str, Tool] = {tool: self._tool(tool) for tool in names}

    def workspace(self, output_dir: Path | None) -> Workspace:
        if not self.data_root.is_dir():
            raise InputError(
                f"{self.config}: settings.data_root should be a folder, and {self.data_root} is not."
            )
        return workspace_of(self.data_root, output_dir)

    def schemas(self, source: SchemaSource = "config") -> list[ToolSchema]:
        return [{"type": "function", "function": self._described(name, source)} for name in self._entries]

    def audit(self) -> list[Json]:
        return [
            audit_schema(function, self._described(name, "config")["parameters"]) | {"name": name}
            for name, function in self._functions.items()
        ]

    def _tool(self, name: str) -> Tool:
        try:
            return DescribedTool(
                self._functions[name], self._described(name, "config"), self._entries[name].cacheable
            )
        except UsageError as error:
            raise InputError(f"{self.config}: tools.{name}: {error}") from error

    def _described(self, name: str, source: SchemaSource) -> Json:
        entry = self._entries[name]
        written = _schemas_of({key: value for key, value in entry.parameters.items() if key not in _INJECTED})
        description, returns = entry.description, _schemas_of(entry.returns)
        required = [key for key in entry.required if key not in _INJECTED]
        parameters = {
            "type": "object",
            "properties": written,
            "required": required,
            "additionalProperties": False,
        }
        if source != "config":
            tool = Tool(self._functions[name])
            parameters = tool.parameters
            if source == "inferred":
                description, returns, written = "", {}, {}
            description = description or tool.description
            for key, schema in tool.parameters["properties"].items():
                said = written.get(key, {})
                schema.update(
                    {k: v for k, v in said.items() if (k == "description" and v) or "type" not in schema}
                )
        return {
            "name": name,
            "description": description,
            "parameters": parameters,
            "x-returns": {"type": "object", "properties": returns},
            "x-schema-source": source,
        }

    def _imported(self, name: str, entry: _Entry) -> Callable[..., Any]:
        try:
            return imported(entry.module, entry.function, beside(self.config, ".."))
        except ImportError as error:
            raise ImportError(f"{self.config}: tools.{name}: {error}") from error


def imported(module: str, function: str, *folders: Path) -> Callable[..., Any]:
    with project.importing:
        project.make_importable(*folders)
        importlib.invalidate_caches()
        try:
            found: Callable[..., Any] = getattr(importlib.import_module(module), function)
        except (Exception, SystemExit) as error:
            raise ImportError(
                f"cannot import {function} from {module} ({type(error).__name__}: {error})."
            ) from error
    return found


def tools_config_near(model_config: PathLike) -> Path:
    near = beside(model_config, "tools.yaml")
    return near if near.is_file() else project.path("configs/tools.yaml")


def tool_names_in(config: PathLike) -> list[str]:
    """Without importing any skill."""
    return list(checked(_File, read_yaml(config), config).tools)


def data_root_in(config: PathLike) -> Path:
    """Without importing any skill."""
    if not Path(config).is_file():
        return project.path("data")
    return beside(config, checked(_File, read_yaml(config), config).settings.data_root)


def _schemas_of(members: dict[str, _Member]) -> dict[str, Json]:
    return {name: member.model_dump(exclude_none=True) for name, member in members.items()}
