"""`plan.json`, to and from the core's plans."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, model_validator

from smalti.course.files import Json, Section
from smalti.course.model_config import ExpertEntry
from smalti.planning import Plan
from smalti.planning.references import Outcome
from smalti.tools import Tool
from smalti.tools.executor import view_of


class Task(Section):
    id: str
    task: str
    args: Json = Field(default_factory=dict)
    dependencies: list[str] = Field(default_factory=list)
    task_tools: list[str] = Field(default_factory=list)
    selected_tool: str | None = None
    selected_model: str | None = None
    selection_reason: str = ""


class Tasks(Section):
    steps: list[str] = Field(default_factory=list)
    tool_names: list[str] = Field(default_factory=list)
    summary: str = ""
    tasks: list[Task] = Field(default_factory=list)

    @model_validator(mode="after")
    def _has_a_task_for_each_step(self) -> "Tasks":
        self.tasks = self.tasks or [
            Task(id=task_id(n), task=step, dependencies=list(map(task_id, range(1, n))))
            for n, step in enumerate(self.steps, 1)
        ]
        if not self.tasks:
            raise ValueError("a plan has steps or tasks")
        if len(self.steps) != len(self.tasks):
            self.steps = [task.task for task in self.tasks]
        return self


class TaskResult(Section):
    task_id: str
    task: str = ""
    status: Literal["success", "error", "skipped"]
    input: Json = Field(default_factory=dict)
    output: Json | None = None
    error: Json | None = None
    selected_tool: str | None = None
    selected_model: str | None = None
    executor_type: Literal["tool", "model"] = "model"
    dependencies: list[str] = Field(default_factory=list)
    resources: Any = None
    latency_ms: float = 0
    result: str = ""

    def as_outcome(self) -> Outcome:
        return Outcome(
            self.task, self.status, self.result or view_of(None, self.output or {}, ""), self.output
        )


class Saved(Section):
    """What `execute` reads of the file."""

    plan: Tasks
    task_results: list[TaskResult] = Field(default_factory=list)
    status: str = "planned"
    request: str | None = None


def task_id(number: int | str) -> str:
    return f"task_{int(number):03}"


def tasks_of(plan: Plan, experts: Mapping[str, ExpertEntry]) -> Tasks:
    """Of a plan that a model wrote."""
    tasks = [
        Task(
            id=task_id(step.id),
            task=re.sub(r"(?<!\\)(\{\{\s*)(\d+)", lambda found: found[1] + task_id(found[2]), step.task),
            dependencies=list(map(task_id, step.dependencies)),
            selected_model=step.expert and (experts[step.expert].model_id or step.expert),
        )
        for step in plan.steps
    ]
    return Tasks(summary=plan.goal, tasks=tasks)


def select_resources(
    planned: Tasks, tools: Mapping[str, Tool], experts: Mapping[str, ExpertEntry]
) -> dict[str, str]:
    """Fills in each task's tool or model, and gives the experts' names by task."""
    chosen = {}
    for task in planned.tasks:
        task.selected_tool = next(
            (name for name in (task.selected_tool, *task.task_tools) if name in tools), None
        )
        by_name = (
            n for n, e in experts.items() if task.selected_model and task.selected_model in (n, e.model_id)
        )
        by_type = (n for n, e in experts.items() if task.task in e.task_types)
        if task.selected_tool:
            task.selected_model, task.selection_reason = None, "The task names a tool."
        elif name := next(by_name, None) or next(by_type, None):
            chosen[task.id], task.selected_model = name, experts[name].model_id or name
            task.selection_reason = f"The task is of a kind that {name} does."
        else:
            task.selected_model, task.selection_reason = (
                None,
                "The main model does it, with any tool that it needs.",
            )
    planned.tool_names = list(
        dict.fromkeys(task.selected_tool for task in planned.tasks if task.selected_tool)
    )
    return chosen


def core_plan(planned: Tasks, request: str, experts: Mapping[str, str]) -> Json:
    """As plain data, so that a fault in an edited file is reported with its key."""
    steps: list[Json] = []
    for task, words in zip(planned.tasks, planned.steps, strict=True):
        step: Json = {"id": task.id, "needs": task.dependencies, "expert": experts.get(task.id)}
        if task.selected_tool and task.args:
            steps.append(step | {"task": task.task, "tool": task.selected_tool, "args": task.args})
        else:
            steps.append(
                step | {"task": "\n".join([words, *(f"{key}: {value}" for key, value in task.args.items())])}
            )
    return {"goal": request, "steps": steps, "replan": False}
