"""Carries out a plan. On a resume all of this runs again, and the finished sub-runs answer at once."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace

from smalti import events
from smalti.agent import Agent, Expert, Extension
from smalti.agent.context.excerpts import excerpt
from smalti.agent.extension import Proceed, RunContext
from smalti.agent.extensions.choosing import is_all_making
from smalti.agent.sub_runs import run_under
from smalti.calling import Reply
from smalti.errors import InvalidArgument, StopRun, UsageError, unknown_tool_message
from smalti.messages import AssistantMessage, Message, ToolCall, UserMessage
from smalti.planning.making import examples_for, plan_of, planner_for
from smalti.planning.plan import Plan, Step
from smalti.planning.references import Outcome, filled, filled_text
from smalti.planning.steps import OneCall, TakingTurns, outcome_of
from smalti.specialists.intent import ALREADY_KNOWN
from smalti.text.language import language_of, terms
from smalti.tools import Facts

_TOKENS_OF_RESULTS = 2000
_CHARS_RECORDED = 10_000
_TO_ANSWER = {
    "en": "These steps have been done:\n{}\n\nFrom their results, answer the request: {}",
    "zh": "以下步骤已经完成：\n{}\n\n根据这些结果回答请求：{}",
}
_TO_PLAN_AGAIN = {"en": "{}\n(The first try failed: {})", "zh": "{}\n（第一次尝试失败了：{}）"}


def planning_agent(
    worker: Agent,
    plan: Plan | None = None,
    experts: Sequence[Expert] = (),
    *,
    done: Mapping[str, Outcome] | None = None,
) -> Agent:
    """An agent that follows the plan, or first writes one, with `worker` doing the steps. It then answers.

    `done` has the outcomes of steps that need not run again, by id.
    """
    for _, step in plan.walk() if plan else ():
        _check_names(step, worker, {expert.name: expert for expert in experts})
    return worker.replace(
        tools=(),
        guidance=False,
        memory=None,
        extensions=[_Planning(worker, plan, experts, done or {}), *worker.extensions],
    )


def _check_names(step: Step, worker: Agent, experts: Mapping[str, Expert]) -> None:
    if step.expert and step.expert not in experts:
        raise UsageError(
            f"Step {step.id} names the expert {step.expert!r}. There are: {', '.join(experts) or 'none'}."
        )
    tools = [tool.name for tool in worker.tools]
    if step.tool and not step.expert and step.tool not in tools:
        raise UsageError(f"Step {step.id} cannot run. {unknown_tool_message(step.tool, tools)}")


class _Planning(Extension):
    def __init__(
        self, worker: Agent, plan: Plan | None, experts: Sequence[Expert], done: Mapping[str, Outcome]
    ) -> None:
        self._arguments = worker, plan, experts, done

    def for_run(self, run: RunContext) -> Extension:
        return _Execution(run, *self._arguments)


class _Execution(Extension):
    def __init__(
        self,
        run: RunContext,
        worker: Agent,
        plan: Plan | None,
        experts: Sequence[Expert],
        done: Mapping[str, Outcome],
    ) -> None:
        self._run, self._plan, self._done = run, plan, done
        self._worker = worker.replace(output_type=None, extensions=[*worker.extensions, TakingTurns()])
        self._experts = {expert.name: expert for expert in experts}
        self._model_slots = asyncio.Semaphore(run.model.slots)
        self._has_run = False

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        if self._has_run:
            return await proceed(facts)
        plan = await self._settled_plan(facts)
        outcomes = await self._run_steps(plan.steps, {}, "", plan.replan)
        self._has_run = True
        report = _report(outcomes, facts.request)
        if failed := [name for name, outcome in outcomes.items() if outcome.status != "success"]:
            raise StopRun("steps_failed", f"These steps were not done: {', '.join(failed)}.", report)
        if len(plan.steps) == 1 and not plan.steps[0].tool and self._run.agent.output_type is None:
            return Reply(AssistantMessage(content=outcomes[plan.steps[0].id].result))
        note = UserMessage(
            content=_TO_ANSWER[language_of(facts.request)].format(report, facts.request), note=True
        )
        if note not in self._run.result.messages:
            self._run.record(events.MessageAdded(message=note))
        return await proceed(replace(facts, messages=self._run.result.context))

    async def _settled_plan(self, facts: Facts) -> Plan:
        if self._run.progress.plan:
            return Plan.from_dict(self._run.progress.plan)
        request = self._run.result.request
        plan = self._plan
        # `make_files` has steps of its own, which share their tables and succeed or fail together.
        if not (plan or await is_all_making(self._run, self._worker.tools, facts)):
            plan = await self._write_plan(".plan", request)
        plan = plan or plan_of([{}], request)
        self._run.record(events.PlanMade(plan=plan.to_dict()))
        return plan

    async def _write_plan(self, name: str, request: str) -> Plan | None:
        planner = planner_for(self._worker.replace(model=self._run.model), list(self._experts.values()))
        async with self._model_slots:
            result = await run_under(self._run, name, planner, request, examples_for(request))
        return plan_of(result.output["steps"], request) if result.status == "success" else None

    async def _run_steps(
        self, steps: Sequence[Step], outer: Mapping[str, Outcome], prefix: str, replan: bool
    ) -> dict[str, Outcome]:
        async def when_ready(step: Step) -> Outcome:
            known = {name: await tasks[name] if name in tasks else outer[name] for name in step.dependencies}
            return await self._run_step(step, known, prefix + step.id, replan)

        tasks = {step.id: asyncio.create_task(when_ready(step)) for step in steps}
        # One that pauses lets the others finish, since stopping them might cut off a change.
        await asyncio.gather(*tasks.values(), return_exceptions=True)
        return {name: task.result() for name, task in tasks.items()}

    async def _run_step(self, step: Step, known: Mapping[str, Outcome], name: str, replan: bool) -> Outcome:
        if name in self._done:
            outcome = self._done[name]
        elif undone := [other for other, outcome in known.items() if outcome.status != "success"]:
            outcome = Outcome(step.title, "skipped", f"It needs step {undone[0]}, which was not done.")
        elif step.steps:
            outcome = _joined(
                step.title, step.steps, await self._run_steps(step.steps, known, f"{name}.", replan)
            )
        else:
            outcome = await self._run_single(step, known, name)
            if replan and outcome.may_retry:
                outcome = await self._plan_again(outcome, known, name)
        shown = outcome.result[:_CHARS_RECORDED]  # the step's own journal has it whole
        ended = events.StepEnded(step=name, task=outcome.task, status=outcome.status, result=shown)
        if self._run.result.plan_steps.get(name) != ended:
            self._run.record(ended)
        return outcome

    async def _run_single(self, step: Step, known: Mapping[str, Outcome], name: str) -> Outcome:
        agent = await self._experts[step.expert].in_place_of(self._worker) if step.expert else self._worker
        try:
            task, args = filled_text(step.title, known) if step.task else step.title, filled(step.args, known)
        except InvalidArgument as error:
            return Outcome(step.title, "error", str(error))
        if step.tool:
            caller = OneCall(ToolCall(name=step.tool, args=args))
            # With a router, labelling a step that no model does would be wasted.
            agent = agent.replace(
                model=self._run.model, max_steps=3, memory=None, extensions=[caller, *agent.extensions]
            )
            return outcome_of(
                task, await run_under(self._run, name, agent, task), agent.tools, is_one_call=True
            )
        async with self._model_slots:
            return outcome_of(
                task, await run_under(self._run, name, agent, task, _briefing(known, task)), agent.tools
            )

    async def _plan_again(self, failure: Outcome, known: Mapping[str, Outcome], name: str) -> Outcome:
        request = _TO_PLAN_AGAIN[language_of(failure.task)].format(failure.task, failure.result[:300])
        if not (plan := await self._write_plan(f"{name}..plan", request)):
            return failure
        earlier = {f"before-{number}": outcome for number, outcome in enumerate(known.values())}
        steps = [step.model_copy(update={"needs": [*earlier, *step.needs]}) for step in plan.steps]
        return _joined(
            failure.task, steps, await self._run_steps(steps, earlier, f"{name}.again-", replan=False)
        )


def _joined(task: str, steps: Sequence[Step], outcomes: Mapping[str, Outcome]) -> Outcome:
    """An inner plan's result is that of its last steps, which no other needs."""
    if failures := [outcome for outcome in outcomes.values() if outcome.status == "error"]:
        return Outcome(task, "error", failures[0].result)
    needed = {name for step in steps for name in step.dependencies}
    last = [outcome for name, outcome in outcomes.items() if name not in needed]
    return Outcome(task, "success", "\n".join(outcome.result for outcome in last), last[-1].output)


def _briefing(known: Mapping[str, Outcome], task: str) -> list[Message]:
    """A note, so that the step's own task stays the request. As turns, they would blend with the examples."""
    heading = ALREADY_KNOWN[language_of(task)]
    return [UserMessage(content=f"{heading}\n{_report(known, task)}", note=True)] if known else []


def _report(outcomes: Mapping[str, Outcome], request: str) -> str:
    each = _TOKENS_OF_RESULTS // len(outcomes)
    return "\n".join(
        f"- {outcome.task[: 2 * each]} → {excerpt(outcome.result, terms(request), each)}"
        for outcome in outcomes.values()
    )
