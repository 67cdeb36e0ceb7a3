"""JSON Schema in the short, flat form that small models read best."""

from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]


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


def flat_properties(schema: Schema) -> dict[str, Schema]:
    definitions = {**schema.get("definitions", {}), **schema.get("$defs", {})}
    properties = _flatten(schema, definitions, ()).get("properties", {})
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


def _flatten(schema: Any, definitions: dict[str, Schema], enclosing: tuple[str, ...]) -> Any:
    """Drop titles, and put each definition where it is used. One that holds itself becomes any object."""
    if not isinstance(schema, dict):
        return schema
    flat = {
        key: value for key, value in schema.items() if key not in ("title", "$defs", "$ref", "discriminator")
    }
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name in enclosing:
            return {"type": "object"} | flat
        return _flatten(definitions.get(name, {}) | flat, definitions, (*enclosing, name))
    for key in flat.keys() & {"items", "additionalProperties"}:
        flat[key] = _flatten(flat[key], definitions, enclosing)
    for key in flat.keys() & {"anyOf", "oneOf", "prefixItems"}:
        flat[key] = [_flatten(choice, definitions, enclosing) for choice in flat[key]]
    if "properties" in flat:
        flat["properties"] = {k: _flatten(v, definitions, enclosing) for k, v in flat["properties"].items()}
    return flat
