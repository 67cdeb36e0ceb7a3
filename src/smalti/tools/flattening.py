"""Writes out a JSON Schema without titles, references or `allOf`, none of which a small model follows."""

from itertools import count
from typing import Any

from smalti.errors import UsageError

MOST_PARTS = 10_000
MOST_LEVELS = 64

_DROPPED = ("title", "$defs", "definitions", "$ref", "$id", "$anchor", "allOf", "discriminator")


def flattened(schema: dict[str, Any]) -> dict[str, Any]:
    """A part that holds itself becomes any object there."""
    return dict(_Flattening(schema).of(schema, None, ()))


def check_depth(schema: Any) -> None:
    level = [schema]
    for _ in range(2 * MOST_LEVELS):  # an object takes two, with its `properties`
        members = (part.values() if isinstance(part, dict) else part for part in level)
        level = [member for some in members for member in some if isinstance(member, dict | list)]
    if level:
        raise UsageError(f"The schema is nested deeper than the limit of {MOST_LEVELS} levels.")


class _Flattening:
    def __init__(self, root: dict[str, Any]) -> None:
        self._root, self._parts = root, count()

    def of(self, schema: Any, resolver: Any, enclosing: tuple[int, ...]) -> Any:
        if not isinstance(schema, dict):
            return schema
        if id(schema) in enclosing:
            return {"type": "object"}
        if next(self._parts) > MOST_PARTS:  # definitions that each use the next twice would fill the memory
            raise UsageError(f"With its references followed, the schema has over {MOST_PARTS:,} parts.")
        enclosing = (*enclosing, id(schema))
        if len(enclosing) > 2 * MOST_LEVELS:  # a level takes two, with the reference that leads to it
            raise UsageError(f"The schema is nested deeper than the limit of {MOST_LEVELS} levels.")
        flat = {key: value for key, value in schema.items() if key not in _DROPPED}
        for key in flat.keys() & {"items", "additionalProperties"}:
            flat[key] = self.of(flat[key], resolver, enclosing)
        for key in flat.keys() & {"anyOf", "oneOf", "prefixItems"}:
            flat[key] = [self.of(choice, resolver, enclosing) for choice in flat[key]]
        if "properties" in flat:
            flat["properties"] = {k: self.of(v, resolver, enclosing) for k, v in flat["properties"].items()}
        parts = [self.of(part, resolver, enclosing) for part in schema.get("allOf", ())]
        if "$ref" in schema:
            parts.insert(0, self.of(*self._referred_to(schema["$ref"], resolver), enclosing))
        merged: dict[str, Any] = {}
        for part in (*parts, flat):
            merged = _both(merged, part)
        return merged

    def _referred_to(self, reference: str, resolver: Any) -> tuple[Any, Any]:
        """The registry holds only the schema itself, so nothing is fetched."""
        from referencing import Registry
        from referencing.exceptions import Unresolvable
        from referencing.jsonschema import DRAFT7, DRAFT202012

        for draft in (DRAFT202012, DRAFT7):  # they differ in how a part is given a name
            try:
                root = draft.create_resource(self._root)
                found = (resolver or Registry().resolver_with_root(root)).lookup(reference)
            except (Unresolvable, ValueError, TypeError, AttributeError):
                continue
            return found.contents, found.resolver
        return {}, resolver


def _both(one: Any, other: Any) -> Any:
    """What the model is told of a value that must fit two schemas. It is checked against the real ones."""
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return one if isinstance(one, dict) else other
    both = one | other
    if "properties" in one and "properties" in other:
        first, second = one["properties"], other["properties"]
        both["properties"] = {name: _both(first.get(name), second.get(name)) for name in first | second}
    for key in one.keys() & other.keys() & {"items", "additionalProperties"}:
        both[key] = _both(one[key], other[key])
    if isinstance(one.get("required"), list) and isinstance(other.get("required"), list):
        both["required"] = list(dict.fromkeys([*one["required"], *other["required"]]))
    if "enum" in one and "enum" in other:
        both["enum"] = [value for value in one["enum"] if value in other["enum"]] or other["enum"]
    return both
