"""A tool from outside, which has a JSON Schema in place of a signature."""

import inspect
from collections.abc import Callable
from typing import Any

from smalti.tools.definition import Tool, ToolOptions
from smalti.tools.schema import Schema, flat_properties, problems_by_schema


class SchemaTool(Tool):
    def __init__(
        self, function: Callable[..., Any], name: str, description: str, schema: Schema, options: ToolOptions
    ) -> None:
        self.function, self.signature = function, inspect.signature(function)
        self.name, self.description, self.options = name, " ".join(description.split()), options
        self.injected, self.groundings = [], {}
        self._schema = schema
        properties, required = flat_properties(schema), schema.get("required", [])
        self.parameters = {
            "type": "object",
            "properties": properties | {name: {} for name in required if name not in properties},
            "required": required,
        }

    def validate(self, args: dict[str, Any]) -> dict[str, Any]:
        if problems := problems_by_schema(self._schema, args):
            raise self.wrong_arguments(problems)
        return dict(args)


def tool_of_another_program(name: str, description: str, schema: Schema) -> Tool:
    """A model may call it, but it cannot run here."""

    def elsewhere(**arguments: Any) -> None:
        raise NotImplementedError

    return SchemaTool(elsewhere, name, description, schema, ToolOptions())
