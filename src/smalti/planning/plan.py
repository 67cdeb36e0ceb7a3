"""A plan: steps, what each needs, and references to earlier results. It is saved as JSON that people edit."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from smalti.errors import SmaltiError, ToolError
from smalti.files.replacing import replacing
from smalti.files.text import open_text
from smalti.messages import to_json

FORMAT = "smalti-plan"
VERSION = 1
MOST_STEPS = 200
DEEPEST = 5

REFERENCE = re.compile(r"(?<!\\)\{\{\s*([\w-]+)((?:\.[\w-]+)*)\s*\}\}")
"""`{{step}}` is a step's result as text, and `{{step.output.key}}` a value in its tool's output.

With a backslash before them, the braces are plain text.
"""


class _Edited(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class Step(_Edited):
    """One step of a plan.

    Done by the model, or with `tool` by that one call, or with `steps` by a plan of its own.
    """

    id: str = Field(pattern=r"^[\w-]{1,40}$")
    task: str = ""
    needs: list[str] = Field(default_factory=list)
    tool: str | None = None
    args: dict[str, Any] = Field(default_factory=dict)
    expert: str | None = None
    steps: list["Step"] = Field(default_factory=list)

    @model_validator(mode="after")
    def _is_done_in_one_way(self) -> "Step":
        if not (self.task.strip() or self.tool or self.steps):
            raise ValueError(f"step {self.id} needs a task, a tool or steps")
        if (self.tool and self.steps) or (self.args and not self.tool):
            raise ValueError(f"step {self.id} may have a tool with its args, or steps, but not both")
        return self

    @property
    def title(self) -> str:
        return self.task or (f"{self.tool} {to_json(self.args)}" if self.tool else f"Step {self.id}")

    @property
    def dependencies(self) -> list[str]:
        """What it needs, what it refers to, and what its own steps want from outside."""
        inner = {step.id for step in self.steps}
        outer = (name for step in self.steps for name in step.dependencies if name not in inner)
        referred = (found[1] for found in REFERENCE.finditer(f"{self.task} {to_json(self.args)}"))
        return list(dict.fromkeys([*self.needs, *referred, *outer]))


class Plan(_Edited):
    """A goal, and the steps that lead to it."""

    goal: str = Field(pattern=r"\S")
    steps: list[Step] = Field(min_length=1)
    replan: bool = True
    """Whether a failed step is planned again, once. If it still fails, those that need it are skipped."""

    @model_validator(mode="after")
    def _can_be_run(self) -> "Plan":
        if len(list(self.walk())) > MOST_STEPS:
            raise ValueError(f"it has more than {MOST_STEPS} steps")
        _check_order(self.steps, set(), 1)
        return self

    def walk(self) -> Iterator[tuple[int, Step]]:
        """Every step with its depth, each before those that it holds."""
        waiting = [(0, step) for step in reversed(self.steps)]
        while waiting:
            yield (entry := waiting.pop())
            waiting += [(entry[0] + 1, step) for step in reversed(entry[1].steps)]

    def __str__(self) -> str:
        def line(depth: int, step: Step) -> str:
            after = f" (after {', '.join(step.dependencies)})" if step.dependencies else ""
            return f"{'  ' * depth}{step.id}. {step.title}{after}{f' [{step.expert}]' if step.expert else ''}"

        return "\n".join(line(depth, step) for depth, step in self.walk())

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, "version": VERSION, **self.model_dump(exclude_defaults=True)}

    @classmethod
    def from_dict(cls, saved: Any) -> "Plan":
        if not isinstance(saved, dict):
            raise ValueError("a plan is one JSON object, with a goal and steps")
        if (saved.get("format", FORMAT), saved.get("version", VERSION)) != (FORMAT, VERSION):
            raise ValueError("it is in another format, or needs a newer Smalti")
        return cls.model_validate(
            {key: value for key, value in saved.items() if key not in ("format", "version")}
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        try:
            with replacing(Path(path)) as draft:
                draft.write_text(to_json(self.to_dict(), indent=2) + "\n", encoding="utf-8")
        except OSError as error:
            raise SmaltiError(f"Cannot save the plan as {path}: {error.strerror}.") from error

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Plan":
        try:
            with open_text(Path(path)) as text:
                return cls.from_dict(json.load(text))
        except ValidationError as error:
            problem = error.errors()[0]
            cause = ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
        except (OSError, ToolError, ValueError, RecursionError) as error:
            cause = getattr(error, "strerror", None) or str(error)
        raise SmaltiError(f"Cannot read the plan in {path}: {cause.removeprefix('Value error, ')}.")


def _check_order(steps: list[Step], outer: set[str], depth: int) -> None:
    if steps and depth > DEEPEST:
        raise ValueError(f"its steps go more than {DEEPEST} deep")
    # An id is part of a file's name, and some systems take no notice of case.
    for name, uses in Counter(step.id.casefold() for step in steps).items():
        if uses > 1:
            raise ValueError(f"{uses} steps have the id {name}")
    known = outer | {step.id for step in steps}
    for step in steps:
        if unknown := [name for name in step.dependencies if name not in known]:
            raise ValueError(f"step {step.id} needs {unknown[0]}, and there is no such step")
        _check_order(step.steps, known, depth + 1)
    try:
        TopologicalSorter({step.id: step.dependencies for step in steps}).prepare()
    except CycleError as error:
        raise ValueError(f"steps wait for each other: {' → '.join(error.args[1])}") from None
