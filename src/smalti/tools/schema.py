"""JSON Schema in the short, flat form that small models read best."""

from typing import Any

from pydantic import BaseModel

from smalti.tools.flattening import flattened

Schema = dict[str, Any]


def parameters_schema(validator: type[BaseModel], descriptions: dict[str, str]) -> Schema:
    generated = validator.model_json_schema()
    properties = as_parameters(generated)["properties"]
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


def as_parameters(schema: Schema) -> Schema:
    """One object of named values. Of a choice between objects, it requires what all of them do."""
    flat = flattened(schema)
    choices = [{}] if (found := alternatives(flat)) == [flat] else found
    parts = [*reversed(choices), flat]
    properties = {name: member for part in parts for name, member in part.get("properties", {}).items()}
    for name in properties.keys() - flat.get("properties", {}).keys():
        properties[name] = _any_of(
            [c["properties"][name] for c in choices if name in c.get("properties", {})]
        )
    in_all = [n for n in choices[0].get("required", []) if all(n in c.get("required", []) for c in choices)]
    required = list(dict.fromkeys([*flat.get("required", []), *in_all]))
    members = {
        name: member if isinstance(member := properties.get(name), dict) else {}
        for name in (*properties, *required)
    }
    return {"type": "object", "properties": members, "required": required}


def _any_of(members: list[Any]) -> Any:
    distinct = [member for n, member in enumerate(members) if member not in members[:n]]
    if len(distinct) == 1:
        return distinct[0]
    if all(isinstance(member, dict) and fixed_values(member) for member in distinct):
        return {"enum": [value for member in distinct for value in fixed_values(member)]}
    return {"anyOf": distinct}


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
