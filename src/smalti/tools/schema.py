"""JSON Schema in the short, flat form that small models read best."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from pydantic import BaseModel

from smalti.errors import UsageError

Schema = dict[str, Any]

MOST_PARTS = 10_000


def parameters_schema(validator: type[BaseModel], descriptions: dict[str, str]) -> Schema:
    generated = validator.model_json_schema()
    properties = flat_properties(generated)
    for name, schema in properties.items():
        if descriptions.get(name):
            schema["description"] = " ".join(descriptions[name].split())
        if "default" in schema and schema["default"] is None:
            # Leaving the parameter out already means None.
            del schema["default"]
            choices = [choice for choice in schema.pop("anyOf", []) if choice.get("type") != "null"]
            schema.update(
                {"anyOf": choices} if len(choices) > 1 else (choices[0] | schema) if choices else {}
            )
    required = generated.get("required", [])
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def flattened(schema: Schema) -> Schema:
    definitions = {**schema.get("definitions", {}), **schema.get("$defs", {})}
    return dict(_flatten(schema, definitions, (), count()))


def flat_properties(schema: Schema) -> dict[str, Schema]:
    properties = flattened(schema).get("properties", {})
    return {name: member if isinstance(member, dict) else {} for name, member in properties.items()}


def alternatives(schema: Any) -> list[Schema]:
    """The schema as a list of choices that each have at most one type."""
    if not isinstance(schema, dict):
        return [{}]
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return [single for choice in choices for single in alternatives(choice)]
    kinds = schema.get("type")
    return [schema | {"type": kind} for kind in kinds] if isinstance(kinds, list) else [schema]


def fixed_values(schema: Schema) -> list[Any]:
    """The only values that the schema allows, where it lists them."""
    return [schema["const"]] if "const" in schema else list(schema.get("enum", []))


def _flatten(
    schema: Any, definitions: dict[str, Schema], enclosing: tuple[str, ...], parts: Iterator[int]
) -> Any:
    """Drop titles, and put each definition where it is used. One that holds itself becomes any object."""
    if not isinstance(schema, dict):
        return schema
    if next(parts) > MOST_PARTS:  # a few definitions that each use the next one twice would fill the memory
        raise UsageError(f"With its references followed, the schema has over {MOST_PARTS:,} parts.")
    flat = {
        key: value for key, value in schema.items() if key not in ("title", "$defs", "$ref", "discriminator")
    }
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name in enclosing:
            return {"type": "object"} | flat
        defined = definitions[name] if isinstance(definitions.get(name), dict) else {}
        return _flatten(defined | flat, definitions, (*enclosing, name), parts)
    for key in flat.keys() & {"items", "additionalProperties"}:
        flat[key] = _flatten(flat[key], definitions, enclosing, parts)
    for key in flat.keys() & {"anyOf", "oneOf", "prefixItems"}:
        flat[key] = [_flatten(choice, definitions, enclosing, parts) for choice in flat[key]]
    if "properties" in flat:
        flat["properties"] = {
            k: _flatten(v, definitions, enclosing, parts) for k, v in flat["properties"].items()
        }
    return flat
