"""Mends the slips that have only one reading, such as `"5"` for a number. Nothing is ever guessed."""

import json
import math
import re
from collections.abc import Callable
from typing import Any

from smalti.errors import InvalidArgument
from smalti.messages import to_json
from smalti.tools.schema import Schema, alternatives

NOT_AN_OBJECT = "The arguments must be a JSON object of names and values."
_PATH_NAME = re.compile(r"(^|_)(path|dir|directory|folder|file|filename|filepath)$")
_NUMBER = re.compile(r"[-+]?(\d{1,300}(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}


def repair_arguments(args: Any, parameters: Schema) -> tuple[dict[str, Any], list[str]]:
    """The mended arguments, and a line about each repair."""
    repairs = []
    if isinstance(args, str):
        args = _load_json(args or "{}")
        repairs.append("parsed the arguments from a JSON string")
    if not isinstance(args, dict):
        raise InvalidArgument(NOT_AN_OBJECT)
    mended = {}
    for written_name, value in args.items():
        name = written_name.strip()
        if name in mended:
            raise InvalidArgument(f"The argument {name} was given twice.")
        if name != written_name:
            repairs.append(f"trimmed the name {name}")
        schema = parameters["properties"].get(name)
        if value is None and schema is not None and name not in parameters["required"]:
            repairs.append(f"dropped null for {name}")
            continue
        mended[name] = coerce(value, schema)
        if isinstance(mended[name], str) and _PATH_NAME.search(name):
            mended[name] = mended[name].strip()
        if to_json(mended[name]) != to_json(value):
            repairs.append(f"{name}: read {to_json(value)[:60]} as {to_json(mended[name])[:60]}")
    return mended, repairs


def coerce(value: Any, schema: Any, load: Callable[[str], Any] | None = None) -> Any:
    """The value in the type that the schema asks for, or unchanged where it has no such reading.

    `load` reads an array or object out of a string, and gives None where there is none. JSON by default.
    """
    choices = {choice.get("type"): choice for choice in reversed(alternatives(schema))}
    if value is None or None in choices:
        return value
    if isinstance(value, str) and "string" not in choices:
        value = _from_text(value, choices, load or _load_json)
    if isinstance(value, float) and value.is_integer() and "number" not in choices and "integer" in choices:
        return int(value)
    if isinstance(value, list) and "array" in choices:
        return [coerce(item, choices["array"].get("items"), load) for item in value]
    if isinstance(value, dict) and "object" in choices:
        properties, others = (
            choices["object"].get("properties", {}),
            choices["object"].get("additionalProperties"),
        )
        return {key: coerce(item, properties.get(key, others), load) for key, item in value.items()}
    return value


def _from_text(text: str, choices: dict[Any, Schema], load: Callable[[str], Any]) -> Any:
    bare = text.strip()
    if "boolean" in choices and bare.lower() in ("true", "false"):
        return bare.lower() == "true"
    if choices.keys() & {"integer", "number"} and _NUMBER.fullmatch(bare) and math.isfinite(float(bare)):
        return int(bare) if bare.lstrip("+-").isdecimal() else float(bare)
    if bare.startswith(("[", "{")):
        loaded = load(bare)
        return loaded if _JSON_TYPES.get(type(loaded), "") in choices else text
    if "array" in choices and alternatives(choices["array"].get("items"))[0].get("type") == "string":
        return [text]
    return text


def _load_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
