"""A tool from outside, which has a JSON Schema in place of a signature."""

import inspect
from collections.abc import Callable
from typing import Any

from smalti.tools.definition import Tool, ToolOptions
from smalti.tools.outside_schema import OutsideSchema
from smalti.tools.schema import as_parameters


class SchemaTool(Tool):
    def __init__(
        self,
        function: Callable[..., Any],
        name: str,
        description: str,
        schema: OutsideSchema,
        options: ToolOptions,
    ) -> None:
        self.function, self.signature = function, inspect.signature(function)
        self.name, self.description, self.options = name, " ".join(description.split()), options
        self.injected, self.groundings = [], {}
        self._schema = schema
        self.parameters = as_parameters(schema.written)

    def validate(self, args: dict[str, Any]) -> dict[str, Any]:
        if problems := self._schema.problems_of(args):
            raise self.wrong_arguments(problems)
        return dict(args)


def tool_of_another_program(name: str, description: str, schema: OutsideSchema) -> Tool:
    """A model may call it, but it cannot run here."""

    def elsewhere(**arguments: Any) -> None:
        raise NotImplementedError

    return SchemaTool(elsewhere, name, description, schema, ToolOptions())
