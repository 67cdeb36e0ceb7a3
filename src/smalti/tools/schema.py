"""JSON Schema in the short, flat form that small models read best."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice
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


def check_schema(schema: Schema) -> None:
    draft = _draft_of(schema)
    if error := next(draft(_rules_of(draft)).iter_errors(schema), None):
        raise UsageError(f"That is not a JSON Schema: {error.message[:200]}.")


def _rules_of(draft: Any) -> Schema:
    """An old draft lets anything stand under the newer keywords, which are read here all the same."""
    rules: Schema = draft.META_SCHEMA
    if "$vocabulary" in rules:
        return rules
    newer = {
        "$ref": {"type": "string"},
        "$defs": {"type": "object", "additionalProperties": {"$ref": "#"}},
        "prefixItems": {"type": "array", "items": {"$ref": "#"}},
    }
    unnamed = {key: value for key, value in rules.items() if key not in ("id", "$id")}  # so "#" is this copy
    return unnamed | {"properties": rules["properties"] | newer}


def _draft_of(schema: Schema) -> Any:
    """The one that it names, or else the newest that it is valid in: few tools say which they write."""
    from jsonschema import Draft4Validator, Draft7Validator, Draft202012Validator
    from jsonschema.validators import validator_for

    drafts = (Draft202012Validator, Draft7Validator, Draft4Validator)
    fitting = next((draft for draft in drafts if draft(draft.META_SCHEMA).is_valid(schema)), drafts[0])
    return validator_for(schema, fitting) if isinstance(schema.get("$schema"), str) else fitting


def _check_pattern(validator: Any, pattern: str, value: Any, schema: Schema) -> Iterator[Exception]:
    """Patterns are JavaScript's, and `regex` reads more of those than `re` does, such as `\\p{L}`."""
    import regex
    from jsonschema import ValidationError

    with suppress(regex.error, TimeoutError):
        if isinstance(value, str) and not regex.search(pattern, value, timeout=1):
            yield ValidationError(f"{value!r} does not match {pattern!r}")


def problems_by_schema(schema: Schema, value: Any) -> list[str]:
    """The first few ways in which the value breaks a schema from outside."""
    from jsonschema.validators import extend
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    draft = extend(_draft_of(schema), {"pattern": _check_pattern})  # type: ignore[no-untyped-call]
    # With an empty registry, a `$ref` to a URL is never fetched.
    errors = draft(schema, registry=Registry()).iter_errors(value)
    try:
        return [": ".join([*map(str, error.path), error.message[:200]]) for error in islice(errors, 5)]
    except Unresolvable as error:
        raise UsageError(
            f"The schema refers to {error.ref}, which it does not hold. Put that under $defs."
        ) from None
    except re.error as error:
        raise UsageError(f"The schema has a pattern that cannot be read: {error}.") from None
    except RecursionError:
        raise UsageError("The schema refers to itself without end. Give it a type.") from None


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
