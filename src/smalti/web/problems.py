"""Says what is wrong with a request's body, in terms of the body itself."""

from collections.abc import Mapping, Sequence
from typing import Any

Problem = Mapping[str, Any]


def likeliest_problem(problems: Sequence[Problem], body: Any) -> tuple[str, str]:
    """Its place, and what it is.

    Where a value may have several shapes, pydantic reports a failure for each, under that shape's name. The
    shape that was meant is the one whose `type` fits, and whose failure lies deepest.
    """
    of_another_type = {p["loc"][:-1] for p in problems if p["loc"][-1] == "type" and p["type"] != "missing"}

    def likelihood(problem: Problem) -> tuple[bool, int, bool, bool]:
        is_ruled_out = any(problem["loc"][:end] in of_another_type for end in range(len(problem["loc"])))
        names_the_type = is_ruled_out and problem["loc"][-1] == "type"
        return (
            not (is_ruled_out or problem["type"].endswith("_type")),
            len(_place(problem, body)),
            names_the_type,
            not problem["type"].endswith("_type"),
        )

    problem = max(problems, key=likelihood)
    return ".".join(map(str, _place(problem, body))) or str(problem["loc"][0]), problem["msg"]


def _place(problem: Problem, body: Any) -> list[Any]:
    origin, *steps = problem["loc"]
    if origin != "body":
        return list(steps)
    place = []
    for step in steps:
        if (isinstance(body, dict) and step in body) or (isinstance(body, list) and isinstance(step, int)):
            place.append(step)
            body = body[step] if isinstance(body, dict) or step < len(body) else None
    return [*place, *(steps[-1:] if problem["type"] == "missing" and isinstance(body, dict) else ())]
