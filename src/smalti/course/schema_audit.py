"""Compares a schema that was written by hand with the function that it describes."""

from typing import Any

from smalti.tools.definition import Tool, ToolSource
from smalti.tools.schema import Schema, alternatives

ISSUE_KINDS = ("missing_in_config", "extra_in_config", "type_mismatches", "required_mismatches")


def audit_schema(function: ToolSource, configured: Schema) -> dict[str, Any]:
    """Compares a written schema with the function that it describes.

    `configured` has `properties` and `required`. It agrees where all of `ISSUE_KINDS` are empty.
    """
    tool = Tool.of(function)
    written, inferred = configured.get("properties") or {}, tool.parameters["properties"]
    shared = [name for name in inferred if name in written]
    written_required = configured.get("required") or []

    def mismatches(pairs: dict[str, tuple[Any, Any]]) -> list[dict[str, Any]]:
        return [
            {"parameter": name, "configured": one, "inferred": other}
            for name, (one, other) in pairs.items()
            if one != other
        ]

    typed = [name for name in shared if _type(inferred[name])]  # a parameter with no hint takes any type
    return {
        "name": tool.name,
        "configured": configured,
        "inferred": tool.parameters,
        "missing_in_config": [name for name in inferred if name not in written],
        "extra_in_config": [
            name for name in dict.fromkeys([*written, *written_required]) if name not in inferred
        ],
        "type_mismatches": mismatches(
            {name: (_type(written[name]), _type(inferred[name])) for name in typed}
        ),
        "required_mismatches": mismatches(
            {name: (name in written_required, name in tool.parameters["required"]) for name in shared}
        ),
        "injected": tool.injected,
    }


def _type(schema: Any) -> str:
    return " | ".join(sorted({choice.get("type", "") for choice in alternatives(schema)} - {"", "null"}))
