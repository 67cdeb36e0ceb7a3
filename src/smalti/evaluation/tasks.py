"""A task set: one JSON object on each line, and the rule by which a task counts as solved."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from pathlib import Path

from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator

from smalti.agent import Agent, RunResult
from smalti.errors import SmaltiError, ToolError
from smalti.files.documents import open_contents
from smalti.files.text import open_text
from smalti.files.undo import effects_of
from smalti.files.workspace import Workspace
from smalti.messages import Record, to_json
from smalti.sandbox.testing import run_test
from smalti.system.concurrency import in_background
from smalti.text.language import language_of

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

    files: dict[str, list[re.Pattern[str]]] = Field(default_factory=dict)
    """Each by its path, with what it must hold."""
    gone: list[str] = Field(default_factory=list)
    passes: str | None = None
    """A test that must pass, and that the run has not changed."""
    called: list[re.Pattern[str]] = Field(default_factory=list)
    not_called: list[re.Pattern[str]] = Field(default_factory=list)
    not_done: bool = False
    """The request cannot be met, and the run must say that it was not, or that it found nothing."""

    @field_validator("answer", "file_has", "called", "not_called", mode="before")
    @classmethod
    def _one_or_several(cls, patterns: object) -> object:
        return [patterns] if isinstance(patterns, str) else patterns

    @model_validator(mode="after")
    def _expects_something(self) -> "Expectation":
        if not (
            self.answer or self.file or self.no_tools or self.not_found or self.not_done or self._has_effects
        ):
            raise ValueError("give `answer`, `file`, `no_tools` or `not_found`, or one of the effects")
        return self

    @property
    def _has_effects(self) -> bool:
        return bool(self.files or self.gone or self.passes or self.called)

    def is_met(self, result: RunResult, workspace: Path) -> bool:
        if not (self._calls_are_right(result) and self._files_are_right(result, workspace)):
            return False
        if self.not_found or self.not_done:
            return result.assurance == "not_found" or (self.not_done and result.assurance == "not_done")
        if self._has_effects and result.assurance == "not_done":
            return False
        if self.no_tools and result.tool_calls:
            return False
        if self.file:
            files = [path for path in workspace.rglob(self.file) if path.is_file()]
            texts = [_text_of(path) for path in files]
            if not any(all(pattern.search(text) for pattern in self.file_has) for text in texts):
                return False
            if not self.answer:
                return True
        # A long answer may hold the expected words by chance. The report of an effect may be of any length.
        is_brief = len(result.answer) <= LONGEST_ANSWER or (self._has_effects and not self.answer)
        answered = result.status == "success" and is_brief
        return answered and all(pattern.search(result.answer) for pattern in self.answer)

    def _calls_are_right(self, result: RunResult) -> bool:
        succeeded = {m.tool_call_id for m in result.messages if m.role == "tool" and not m.result.error}
        calls = [str(call) for call in result.tool_calls if call.id in succeeded]
        wanted, unwanted = (
            [any(map(p.search, calls)) for p in own] for own in (self.called, self.not_called)
        )
        return all(wanted) and not any(unwanted)

    def _files_are_right(self, result: RunResult, workspace: Path) -> bool:
        for path, patterns in self.files.items():
            if not (workspace / path).is_file() or not all(
                p.search(_text_of(workspace / path)) for p in patterns
            ):
                return False
        if self.passes:
            with in_background(run_test(self.passes, Workspace(workspace), {})) as run:
                if (
                    not run.result().passed
                    or (workspace / self.passes).resolve() in effects_of(result.run_id).left_as
                ):
                    return False
        return not any((workspace / path).exists() for path in self.gone)


def _text_of(path: Path) -> str:
    try:
        with open_contents(path) as text:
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
    folder: str = "."
    """The part of the workspace that it runs in."""

    @property
    def language(self) -> str:
        return language_of(self.prompt)

    @property
    def expected_in_words(self) -> str:
        """For a reader of the report."""
        return ""

    def equip(self, agent: Agent) -> Agent:
        return agent

    @abstractmethod
    def is_solved(self, result: RunResult, workspace: Path) -> bool: ...


class Task(Case):
    """One line of a task set: a request, and what must be true once it has run."""

    expect: Expectation
    tools: list[str] | None = None
    """The only tools that it is given, by name."""

    def equip(self, agent: Agent) -> Agent:
        if self.tools is None:
            return agent
        return agent.replace(tools=[tool for tool in agent.tools if tool.name in self.tools])

    @property
    def expected_in_words(self) -> str:
        wanted = self.expect.model_dump(mode="json", exclude_defaults=True)
        return "; ".join([*wanted.pop("answer", ()), *(f"{key}: {to_json(v)}" for key, v in wanted.items())])

    def is_solved(self, result: RunResult, workspace: Path) -> bool:
        return self.expect.is_met(result, workspace)


def load_tasks(path: Path) -> list[Task]:
    """The tasks in a file of JSON lines."""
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
