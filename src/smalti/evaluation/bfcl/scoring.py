"""The leaderboard's rules for calls in Python. Each parameter has a list of allowed values."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from smalti.messages import ToolCall

Function = dict[str, Any]
Expected = tuple[str, dict[str, list[Any]]]
"""A function's name, and the values allowed for each of its parameters."""

_MAY_BE_LEFT_OUT = ""
_TYPES = {"integer": int, "float": float, "boolean": bool, "array": list, "tuple": list, "dict": dict}


def are_right(calls: Sequence[ToolCall], expected: Sequence[Expected], functions: Sequence[Function]) -> bool:
    """In any order. Each expected call takes the first of the model's that fits it."""
    parameters = {function["name"]: function["parameters"] for function in functions}
    unmatched = list(calls)
    for name, allowed in expected:
        match = next(
            (c for c in unmatched if c.name == name and _fits(c.args, allowed, parameters[name])), None
        )
        if match is None:
            return False
        unmatched.remove(match)
    return not unmatched


def _fits(args: Mapping[str, Any], allowed: Mapping[str, list[Any]], parameters: Mapping[str, Any]) -> bool:
    described = parameters["properties"]
    return args.keys() >= {*parameters["required"], *_needed(allowed)} and all(
        name in described and name in allowed and _is_allowed(value, allowed[name], described[name])
        for name, value in args.items()
    )


def _needed(allowed: Mapping[str, list[Any]]) -> set[str]:
    return {name for name, values in allowed.items() if _MAY_BE_LEFT_OUT not in values}


def _is_allowed(value: Any, choices: list[Any], described: Mapping[str, Any]) -> bool:
    declared = _TYPES.get(described["type"], str)
    if declared is float and type(value) is int:
        value = float(value)
    # Choices of another type than the declared one stand for a variable's name, and must be met exactly.
    if type(value) not in (kinds := _kinds(declared, choices)):
        return False
    item = _TYPES.get(described["items"]["type"], str) if declared is list else None
    if item and type(value) is list and not any(_holds_only(value, item, choice) for choice in choices):
        return False
    if len(kinds) > 1:
        return value in choices
    if declared is dict:
        return any(_has_members(value, choice) for choice in choices)
    if item is dict:
        return any(len(value) == len(choice) and all(map(_has_members, value, choice)) for choice in choices)
    if declared is list:
        return list(map(_plain, value)) in [list(map(_plain, choice)) for choice in choices]
    return _plain(value) in map(_plain, choices)


def _kinds(declared: type, choices: list[Any]) -> set[type]:
    return {declared, next((type(choice) for choice in choices if choice != _MAY_BE_LEFT_OUT), declared)}


def _holds_only(items: list[Any], declared: type, choice: Any) -> bool:
    return not isinstance(choice, list) or set(map(type, items)) <= _kinds(declared, choice)


def _has_members(value: Any, allowed: Any) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(allowed, dict)
        and _needed(allowed) <= value.keys() <= allowed.keys()
        and all(_plain(member) in map(_plain, allowed[name]) for name, member in value.items())
    )


def _plain(value: Any) -> Any:
    """Text is compared without regard to case, spaces and some punctuation."""
    return re.sub(r"[ ,./_*^-]", "", value).lower().replace("'", '"') if isinstance(value, str) else value
