"""Writes a plan and carries it out, through the core's planning. `plan.json` is saved after each step."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path

from smalti import events
from smalti.agent import Agent, Expert, Extension, allow_all
from smalti.agent.context.long_results import whole_output
from smalti.agent.extension import Proceed, RunContext
from smalti.agent.journal import SUB_RUN_MARK
from smalti.calling import Reply
from smalti.course.call_log import log_call
from smalti.course.files import Json, Outdir, checked, milliseconds_since, read_json, timestamp
from smalti.course.mock import mock_tasks
from smalti.course.model_config import Chosen, ExpertEntry, ModelConfig, experts_in
from smalti.course.plan_file import (
    Saved,
    TaskResult,
    Tasks,
    core_plan,
    select_resources,
    tasks_of,
)
from smalti.course.replies import Generated, extensions_for, instructions_in
from smalti.course.tools_config import Toolset
from smalti.errors import ModelError
from smalti.messages import AssistantMessage, Message, ToolMessage, Usage, request_index, to_json
from smalti.planning import Plan, planning_agent
from smalti.planning.making import examples_for, plan_of, planner_for
from smalti.tools import Facts

log = logging.getLogger(__name__)

PLAN_FILE = "plan.json"
_MOST_REPLIES_IN_A_STEP = 6


class _NoWriteUp(Extension):
    """`execute` answers with the steps' results as they are."""

    def for_run(self, run: RunContext) -> Extension:
        return Extension() if SUB_RUN_MARK in run.run_id else self

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        return Reply(AssistantMessage(content="The steps are done."))


class Planning:
    def __init__(
        self,
        config: ModelConfig,
        chosen: Chosen,
        toolset: Toolset,
        expert_file: Path | None,
        messages: Sequence[Message],
        out: Outdir,
    ) -> None:
        self._config, self._chosen, self._toolset, self._expert_file, self._out = (
            config,
            chosen,
            toolset,
            expert_file,
            out,
        )
        self._request = messages[request_index(messages)].content
        self._experts = experts_in(expert_file) if expert_file else {}
        self._worker = Agent(
            chosen.model,
            toolset.tools.values(),
            instructions_in(messages) or None,
            _MOST_REPLIES_IN_A_STEP,
            workspace=toolset.workspace(out.folder),
            extensions=extensions_for(chosen),
            approve=allow_all,
            guidance=False,
        )
        self._usage, self._raw, self._is_fallback = Usage(), "", False
        self._results: dict[str, TaskResult] = {}
        self._latest_call: dict[str, ToolMessage] = {}
        self._begun: dict[str, float] = {}

    def go(self, stage: str) -> Generated:
        """`stage` is `plan`, `execute` or `plan_and_execute`."""
        self._stage = stage
        self._planned = (self._saved_plan() if stage == "execute" else None) or self._new_plan()
        expert_names = select_resources(self._planned, self._toolset.tools, self._experts)
        plan = checked(
            Plan,
            core_plan(self._planned, self._request, expert_names),
            self._out.path(PLAN_FILE) or "The plan",
        )
        self._save()
        if stage == "plan":
            answer = "\n".join(f"{number}. {step}" for number, step in enumerate(self._planned.steps, 1))
        else:
            answer = self._carry_out(plan, {*expert_names.values()})
        results = [result.model_dump() for result in self._in_order()]
        return Generated(
            AssistantMessage(content=answer),
            self._raw,
            self._usage,
            None,
            stage,
            self._planned.model_dump(),
            results,
        )

    def _saved_plan(self) -> Tasks | None:
        if not (file := self._out.path(PLAN_FILE)) or not Path(file).exists():
            return None
        saved = checked(Saved, read_json(file), file)
        if saved.request not in (None, self._request):
            log.warning("%s is for another request, so a new plan is written.", file)
            return None
        self._results = {
            result.task_id: result for result in saved.task_results if result.status == "success"
        }
        self._raw, self._is_fallback = to_json(saved.plan.model_dump()), saved.status == "fallback"
        return saved.plan

    def _new_plan(self) -> Tasks:
        if self._chosen.mode == "mock":
            planned = mock_tasks(self._request, self._toolset.tools)
            self._raw = to_json(planned.model_dump())
            return planned
        experts = [_expert(name, entry) for name, entry in self._experts.items()]
        result = planner_for(self._worker, experts).run(self._request, history=examples_for(self._request))
        if result.status == "model_error":
            raise ModelError(result.error)
        self._usage, self._raw, self._is_fallback = result.usage, result.answer, result.status != "success"
        if self._is_fallback:
            log.warning("The model wrote no usable plan, so the request is its one step. %s", result.error)
        return tasks_of(
            plan_of([{}] if self._is_fallback else result.output["steps"], self._request), self._experts
        )

    def _carry_out(self, plan: Plan, expert_names: set[str]) -> str:
        experts = [
            _expert(
                name,
                self._experts[name],
                self._config,
                self._expert_file,
                is_mock=self._chosen.mode == "mock",
            )
            for name in expert_names
        ]
        ending = [_NoWriteUp()] if self._stage == "execute" else []
        worker = self._worker.replace(extensions=[*ending, *self._worker.extensions])
        done = {name: result.as_outcome() for name, result in self._results.items()}
        result = planning_agent(worker, plan, experts, done=done).run(self._request, on_event=self._note)
        self._usage += result.usage
        if result.status in ("model_error", "storage_error"):
            raise ModelError(result.error)
        if self._stage != "execute" and result.status == "success":
            return result.answer
        return "\n\n".join(
            f"步骤{entry['step']}: {entry['description']}\n结果: {entry['result']}"
            for entry in self._plan_map()
        )

    def _note(self, event: events.Event) -> None:
        if isinstance(event, events.SubRunEvent):
            name = event.run_id.rpartition(SUB_RUN_MARK)[2]
            self._begun.setdefault(name, time.perf_counter())
            if isinstance(event.event, events.ToolFinished):
                self._latest_call[name] = message = event.event.message
                log_call(self._out, self._toolset.name, message, message.result.input)
        elif isinstance(event, events.StepEnded) and event.step not in self._results:
            self._results[event.step] = self._result_of(event)
            self._save()

    def _result_of(self, ended: events.StepEnded) -> TaskResult:
        task = next(task for task in self._planned.tasks if task.id == ended.step)
        call, is_done = self._latest_call.get(task.id), ended.status == "success"
        output = (call and whole_output(call)) or {}
        failure = call.result.error.model_dump() if call and call.result.error else None
        return TaskResult(
            task_id=task.id,
            task=task.task,
            status=ended.status,
            input=call.result.input if call else task.args,
            output=(output if task.selected_tool else {"content": ended.result} | output)
            if is_done
            else None,
            error=None if is_done else failure or {"type": "TaskNotDone", "message": ended.result},
            selected_tool=task.selected_tool or (call.name if call else None),
            selected_model=task.selected_model,
            executor_type="tool" if task.selected_tool else "model",
            dependencies=task.dependencies,
            resources={"tool": task.selected_tool, "model": task.selected_model},
            latency_ms=milliseconds_since(self._begun[task.id]) if task.id in self._begun else 0,
            result=ended.result,
        )

    def _in_order(self) -> list[TaskResult]:
        return [self._results[task.id] for task in self._planned.tasks if task.id in self._results]

    def _plan_map(self) -> list[Json]:
        results = (self._results.get(task.id) for task in self._planned.tasks)
        return [
            {
                "step": number,
                "description": step,
                "status": result.status if result else "pending",
                "result": result and result.as_outcome().result,
            }
            for number, (step, result) in enumerate(zip(self._planned.steps, results, strict=True), 1)
        ]

    def _save(self) -> None:
        statuses = {entry["status"] for entry in self._plan_map()}
        status = (
            "planned"
            if statuses == {"pending"}
            else "success"
            if statuses == {"success"}
            else "partial_or_error"
        )
        saved = {
            "status": "fallback" if self._is_fallback and status != "partial_or_error" else status,
            "planning": self._stage,
            "mode": self._chosen.mode,
            "backend": self._chosen.backend,
            "request": self._request,
            "raw_text": self._raw,
            "plan": self._planned.model_dump(),
            "plan_map": self._plan_map(),
            "task_results": [result.model_dump() for result in self._in_order()],
            "execution_dir": self._out.path(""),
            "tools_config": str(self._toolset.config),
            "toolset": self._toolset.name,
            "expert_config_path": self._expert_file and str(self._expert_file),
            "error": next((result.error for result in self._in_order() if result.error), None),
            "generated_at": timestamp(),
        }
        self._out.write_json(PLAN_FILE, saved)


def _expert(
    name: str,
    entry: ExpertEntry,
    config: ModelConfig | None = None,
    file: Path | None = None,
    is_mock: bool = False,
) -> Expert:
    description = ", ".join(entry.task_types) or entry.role
    if is_mock:
        return Expert(name, description, tools=())
    return Expert(name, description, config.open(entry, file) if config and file else None)
