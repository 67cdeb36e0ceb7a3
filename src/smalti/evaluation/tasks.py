"""A task set: one JSON object on each line, and the rule by which a task counts as solved."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from pathlib import Path

from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator

from smalti.agent import Agent, RunResult
from smalti.errors import SmaltiError, ToolError
from smalti.files.text import open_text
from smalti.language import language_of
from smalti.messages import Record

LONGEST_ANSWER = 400
"""A pasted tool result holds the right value without answering the question."""


class Expectation(Record):
    model_config = ConfigDict(extra="forbid")

    answer: list[re.Pattern[str]] = Field(default_factory=list)
    no_tools: bool = False
    not_found: bool = False
    """The files do not hold the answer, and the run must say so."""
    file: str | None = None
    file_has: list[re.Pattern[str]] = Field(default_factory=list)

    @field_validator("answer", "file_has", mode="before")
    @classmethod
    def _one_or_several(cls, patterns: object) -> object:
        return [patterns] if isinstance(patterns, str) else patterns

    @model_validator(mode="after")
    def _expects_something(self) -> "Expectation":
        if not (self.answer or self.file or self.no_tools or self.not_found):
            raise ValueError("give `answer`, `file`, `no_tools` or `not_found`")
        return self

    def is_met(self, result: RunResult, workspace: Path) -> bool:
        if self.not_found:
            return result.assurance == "not_found"
        if self.no_tools and result.tool_calls:
            return False
        if self.file:
            files = [path for path in workspace.rglob(self.file) if path.is_file()]
            texts = [_text_of(path) for path in files]
            if not any(all(pattern.search(text) for pattern in self.file_has) for text in texts):
                return False
            if not self.answer:
                return True
        answered = result.status == "success" and len(result.answer) <= LONGEST_ANSWER
        return answered and all(pattern.search(result.answer) for pattern in self.answer)


def _text_of(path: Path) -> str:
    try:
        with open_text(path) as text:
            return text.read()
    except ToolError:
        return ""


class Case(Record, ABC):
    """A request, and a way to judge the run."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    kind: str = "other"
    level: str = "other"
    prompt: str = Field(pattern=r"\S")

    @property
    def language(self) -> str:
        return language_of(self.prompt)

    def equip(self, agent: Agent) -> Agent:
        return agent

    @abstractmethod
    def is_solved(self, result: RunResult, workspace: Path) -> bool: ...


class Task(Case):
    expect: Expectation

    def is_solved(self, result: RunResult, workspace: Path) -> bool:
        return self.expect.is_met(result, workspace)


def load_tasks(path: Path) -> list[Task]:
    try:
        with open_text(path) as text:
            lines = list(text)
    except (OSError, ToolError) as error:
        raise SmaltiError(f"Cannot read the tasks in {path}: {getattr(error, 'strerror', error)}") from error
    tasks = [_parse(line, f"Line {number} of {path}") for number, line in enumerate(lines, 1) if line.strip()]
    if not tasks:
        raise SmaltiError(f"{path} holds no tasks.")
    task_id, uses = Counter(task.id for task in tasks).most_common(1)[0]
    if uses > 1:
        raise SmaltiError(f"{path} has {uses} tasks with the id {task_id!r}. Give each its own.")
    return tasks


def _parse(line: str, where: str) -> Task:
    try:
        return Task.model_validate_json(line)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        raise SmaltiError(
            f"{where} is not a task ({f'{field}: ' if field else ''}{problem['msg']}). "
            "Each line is one JSON object with id, prompt and expect."
        ) from None
