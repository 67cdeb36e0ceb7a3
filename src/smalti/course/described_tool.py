"""A tool that a schema describes, as `tools.yaml` or `tools_schema.json` does."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from smalti.course.files import InputError, Json, PathLike, Section, checked
from smalti.course.skills import SKILLS
from smalti.errors import NotAllowed
from smalti.messages import ToolSchema
from smalti.tools import Tool
from smalti.tools.outside_schema import OutsideSchema
from smalti.tools.schema import Schema


class _Function(Section):
    name: str
    description: str = ""
    parameters: Json = {}  # noqa: RUF012 (pydantic copies it)


class _Entry(Section):
    function: _Function


def _not_here(**arguments: Any) -> None:
    raise NotAllowed("Only this tool's schema is known.")


class DescribedTool(Tool):
    """The model reads the schema. The function's signature checks a call, and the schema fills its gaps."""

    def __init__(self, function: Callable[..., Any], described: Json, cacheable: bool = False) -> None:
        super().__init__(function)
        self._described = {key: described[key] for key in ("name", "description", "parameters")}
        self.name, self.description = described["name"], described["description"] or self.description
        self.options = replace(self.options, cacheable=cacheable or self.options.cacheable)
        self._written: dict[str, Schema] = described["parameters"].get("properties") or {}
        self._declared = self.parameters
        takes_any = any(p.kind is p.VAR_KEYWORD for p in self.signature.parameters.values())
        own = self._declared["properties"]
        names = [*own, *(name for name in self._written if takes_any and name not in (*own, *self.injected))]
        required = [*self._declared["required"], *(described["parameters"].get("required") or ())]
        self._untyped = [name for name in names if not own.get(name, {}).keys() & {"type", "anyOf", "enum"}]
        self.parameters = self._declared | {
            "properties": {name: self._merged(name) for name in names},
            "required": [name for name in names if name in required],
        }

    @property
    def schema(self) -> ToolSchema:
        return {"type": "function", "function": self._described}

    @property
    def offered_parameters(self) -> dict[str, Schema]:
        known = (*self._written, *self.parameters["required"])
        return {name: schema for name, schema in super().offered_parameters.items() if name in known}

    def validate(self, args: Json) -> Json:
        properties = self.parameters["properties"]
        problems = [f"there is no parameter {name!r}" for name in args if name not in properties]
        problems += [f"{name} is missing" for name in self.parameters["required"] if name not in args]
        if untyped := {name: properties[name] for name in self._untyped if name in args}:
            problems += OutsideSchema({"properties": untyped}).problems_of(args)
        if problems:
            raise self.wrong_arguments(problems)
        own: Json = self._declared["properties"]
        return {**args, **self.validated({name: value for name, value in args.items() if name in own}, own)}

    def _merged(self, name: str) -> Schema:
        own, written = self._declared["properties"].get(name, {}), self._written.get(name, {})
        taken = {key: written[key] for key in written if key == "description" or name in self._untyped}
        return {**own, **taken}


def tools_in(schemas: Any, source: PathLike) -> dict[str, Tool]:
    """One of the ten skills brings its grounding, unless the schema gives it other parameters."""
    tools: dict[str, Tool] = {}
    for entry in checked(list[_Entry], schemas, source):
        described = entry.function.model_dump()
        properties = checked(dict[str, Json], entry.function.parameters.get("properties") or {}, source)
        skill = SKILLS.get(entry.function.name)
        is_ours = skill and Tool(skill).parameters["properties"].keys() >= properties.keys()
        if entry.function.name in tools:
            raise InputError(f"{source} has two tools named {entry.function.name}.")
        tools[entry.function.name] = DescribedTool(skill if skill and is_ours else _not_here, described)
    return tools
