"""Whether the calls that a model made are those that a case expects."""

from collections.abc import Callable, Sequence
from typing import Any

from pydantic import Field, field_validator

from smalti.messages import Record

Json = dict[str, Any]


class ExpectedCall(Record):
    name: str
    args: Json = Field(default_factory=dict)

    @field_validator("args", mode="before")
    @classmethod
    def _null_means_no_args(cls, args: object) -> object:
        return {} if args is None else args


def same_value(one: Any, other: Any) -> bool:
    """As ==, but true is not 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same_value(one[key], other[key]) for key in one)
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def score(expected: Sequence[ExpectedCall], made: Sequence[Json], parsed: bool, exact_args: bool) -> Json:
    def same_tool(wanted: ExpectedCall, call: Json) -> bool:
        return bool(wanted.name == call["name"])

    def same_call(wanted: ExpectedCall, call: Json) -> bool:
        args = {key: value for key, value in call["args"].items() if exact_args or key in wanted.args}
        return same_tool(wanted, call) and same_value(args, wanted.args)

    return {
        "parse_success": parsed,
        "tool_name_success": parsed and _all_matched(expected, made, same_tool),
        "tool_call_success": parsed and _all_matched(expected, made, same_call),
    }


def _all_matched(
    expected: Sequence[ExpectedCall], made: Sequence[Json], fits: Callable[[ExpectedCall, Json], bool]
) -> bool:
    """Each needs a call of its own, so a loose expectation gives way to one that has no other."""
    taken_by: dict[int, ExpectedCall] = {}

    def place(wanted: ExpectedCall, tried: set[int]) -> bool:
        for index, call in enumerate(made):
            if index not in tried and fits(wanted, call):
                tried.add(index)
                if index not in taken_by or place(taken_by[index], tried):
                    taken_by[index] = wanted
                    return True
        return False

    return all(place(wanted, set()) for wanted in expected) if expected else not made
