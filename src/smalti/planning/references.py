"""Puts the results of earlier steps in place of the references to them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from smalti.errors import InvalidArgument
from smalti.messages import to_json
from smalti.planning.plan import REFERENCE


@dataclass(frozen=True)
class Outcome:
    task: str
    status: Literal["success", "error", "skipped"]
    result: str
    """The answer, a tool's result as a model reads it, or why there is neither."""
    output: dict[str, Any] | None = None
    """The whole output of the step's last call."""
    may_retry: bool = False


def filled(value: Any, known: Mapping[str, Outcome]) -> Any:
    """A text that is one reference and nothing else keeps the type of what it refers to."""
    if isinstance(value, dict):
        return {key: filled(member, known) for key, member in value.items()}
    if isinstance(value, list):
        return [filled(member, known) for member in value]
    if not isinstance(value, str):
        return value
    for found in REFERENCE.finditer(value):
        if found[2] in ("", ".result", ".output.content") and (known[found[1]].output or {}).get("truncated"):
            raise InvalidArgument(
                f"{found[0]} is only a part. Raise the limit, such as max_chars, in that step."
            )
    whole = REFERENCE.fullmatch(value)
    return _value_of(whole, known) if whole else filled_text(value, known)


def filled_text(text: str, known: Mapping[str, Outcome]) -> str:
    def as_text(found: re.Match[str]) -> str:
        if not found[1]:
            return "{{"
        value = _value_of(found, known)
        return value if isinstance(value, str) else to_json(value)

    return re.sub(rf"{REFERENCE.pattern}|\\\{{\{{", as_text, text)


def _value_of(reference: re.Match[str], known: Mapping[str, Outcome]) -> Any:
    outcome = known[reference[1]]
    value: Any = {"result": outcome.result, "output": outcome.output}
    for key in reference[2].split(".")[1:] or ["result"]:
        members = (
            dict(zip(map(str, range(len(value))), value, strict=True)) if isinstance(value, list) else value
        )
        if not isinstance(members, dict) or key not in members:
            there = ", ".join(list(members)[:20]) if isinstance(members, dict) else ""
            raise InvalidArgument(
                f"{reference[0]} refers to nothing. In place of {key} there is: {there or 'nothing'}."
            )
        value = members[key]
    return value
