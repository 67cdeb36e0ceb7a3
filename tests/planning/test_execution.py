import json
import threading

import pytest

from smalti import Agent
from smalti.agent import Expert
from smalti.errors import ModelError, UsageError
from smalti.models import ScriptedModel
from smalti.planning import Plan, make_plan, planning_agent
from smalti.skills import calculator, edit_file, read_file, task, write_file
from support.steps import call, following, in_turn


def plans(*steps):
    return json.dumps({"steps": [{"task": task, "needs": needs} for task, needs in steps]})


def worker(written=None):
    """It plans as it is told to, and otherwise repeats what it was shown."""

    def decide(request):
        if "Split the request" in request.messages[0].content:
            return written
        known = [message.content.rpartition("→ ")[2] for message in request.messages[1:-1]]
        return " ".join([*known, request.messages[-1].content.upper()])

    return following(decide)


def follow(agent, *steps, **options):
    return planning_agent(agent, Plan(goal="Go.", steps=steps, **options))


def statuses(result):
    return {name: step.status for name, step in result.plan_steps.items()}


def test_the_model_plans_and_each_step_sees_only_what_it_needs():
    agent = Agent(worker(plans(("a", [1, 7]), ("b {{x}}", []), ("c", [2]))))
    assert str(make_plan(agent, "Go.")) == "1. a\n2. b \\{{x}}\n3. c (after 2)"
    result = planning_agent(agent).run("Go.")
    assert [step.result for step in result.plan_steps.values()] == ["A", "B {{X}}", "B {{X}} C"]
    assert (result.status, "- A → A" in result.answer) == ("success", True)


@pytest.mark.parametrize("written", ["No plan.", plans(("reworded", []))])
def test_with_nothing_to_split_the_request_itself_is_the_one_step(written):
    assert planning_agent(Agent(worker(written))).run("hello").answer == "HELLO"


def test_references_carry_results_with_their_types_into_an_inner_plan(workspace, write):
    def double(n: int):
        return {"pair": [n, n * 2]}

    write("n.txt", "21")
    inner = [
        {"id": "sum", "tool": "calculator", "args": {"expression": "{{read.output.content}} + 1"}},
        {"id": "twice", "tool": "double", "args": {"n": "{{sum.output.result}}"}},
    ]
    agent = follow(
        Agent(worker(), [read_file, write_file, calculator, double], workspace=workspace),
        {
            "id": "save",
            "tool": "write_file",
            "args": {"path": "out.txt", "content": "= {{work.output.pair.1}}"},
        },
        {"id": "work", "steps": inner},
        {"id": "read", "tool": "read_file", "args": {"path": "n.txt"}},
    )
    assert list(statuses(agent.run("Go."))) == ["read", "work.sum", "work.twice", "work", "save"]
    assert (workspace / "out.txt").read_text().strip() == "= 44"


def test_independent_steps_run_side_by_side_but_edit_in_turn(workspace, write):
    both = threading.Barrier(2, timeout=30)

    def meet():
        both.wait()

    file = write("a.txt", " ".join("abcdef"))
    edits = [
        {"id": c, "tool": "edit_file", "args": {"path": "a.txt", "old": c, "new": c.upper()}}
        for c in "abcdef"
    ]
    agent = Agent(worker(), [meet, edit_file], workspace=workspace, approve=lambda request: True)
    result = follow(agent, {"id": 1, "tool": "meet"}, {"id": 2, "tool": "meet"}, *edits).run("Go.")
    assert (result.status, file.read_text()) == ("success", "A B C D E F")


BROKEN = (
    {"id": "bad", "tool": "calculator", "args": {"expression": "1/0"}},
    {"id": "next", "task": "use {{bad}}"},
    {"id": "apart", "task": "other"},
)


def test_a_failed_step_skips_only_those_that_need_it():
    result = follow(Agent(worker(), [calculator]), *BROKEN, replan=False).run("Go.")
    assert (result.status, statuses(result)) == (
        "steps_failed",
        {"bad": "error", "next": "skipped", "apart": "success"},
    )
    assert "OTHER" in result.answer


def test_a_failed_step_is_planned_again_once():
    result = follow(Agent(worker(plans(("x", []), ("y", []))), [calculator]), *BROKEN).run("Go.")
    assert (result.status, result.plan_steps["next"].task) == ("success", "use X\nY")

    def stubborn(request):
        if "Split the request" in request.messages[0].content:
            return plans(("again", []))
        return "Sorry." if request.messages[-1].role == "tool" else call("calculator", expression="1/0")

    result = follow(Agent(following(stubborn), [calculator]), *BROKEN[:2]).run("Go.")
    assert statuses(result) == {"bad.again-1": "error", "bad": "error", "next": "skipped"}


def test_a_plan_waits_for_approval_and_a_refusal_is_not_planned_around(workspace, write):
    sent = []

    def send():
        sent.append(1)

    write("a.txt", "one")
    edit = {"id": "edit", "tool": "edit_file", "args": {"path": "a.txt", "old": "one", "new": "1"}}
    agent = follow(
        Agent(ScriptedModel([]), [send, edit_file], workspace=workspace), edit, {"id": "s", "tool": "send"}
    )
    assert agent.run("Go.").status == "waiting_for_approval"
    assert (statuses(agent.resume(decision=False)), sent) == ({"s": "success", "edit": "error"}, [1])


def test_a_resumed_plan_repeats_neither_its_planning_nor_its_finished_steps():
    def first(request):
        replies = {"Go.": plans(("a", []), ("b", [1])), "a": "From before."}
        return replies.get(request.messages[-1].content, ModelError("Down."))

    assert planning_agent(Agent(following(first))).run("Go.").status == "model_error"
    result = planning_agent(Agent(model := worker())).resume()
    assert (result.status, result.plan_steps["2"].result, len(model.requests)) == (
        "success",
        "From before. B",
        2,
    )


def test_steps_go_to_their_experts_or_helpers_and_unknown_names_are_refused():
    plan = Plan(
        goal="Go.",
        steps=[{"id": 1, "task": "a", "expert": "poet"}, {"id": 2, "tool": "task", "args": {"request": "b"}}],
    )
    poet = Expert("poet", "verse", ScriptedModel(["Roses."]))
    result = planning_agent(Agent(worker(), [task]), plan, [poet]).run("Go.")
    assert [result.plan_steps[name].result for name in "12"] == ["Roses.", "B"]
    for agent, experts, cause in [
        (Agent(worker(), [task]), [], "poet"),
        (Agent(worker()), [poet], "no tool named"),
    ]:
        with pytest.raises(UsageError, match=cause):
            planning_agent(agent, plan, experts)


def test_a_planned_call_passes_on_all_of_its_result_and_nothing_else(workspace, write):
    write("d/AGENTS.md", "Be brief.")
    write("d/long.txt", text := "很长的一行字。" * 2000)

    def copy(**limit):
        read = {"id": "r", "tool": "read_file", "args": {"path": "d/long.txt", **limit}}
        save = {"id": "保存" * 20, "tool": "write_file", "args": {"path": "copy.txt", "content": "{{r}}"}}
        agent = Agent(
            following(lambda request: "Done.", window=4096), [read_file, write_file], workspace=workspace
        )
        return follow(agent, read, save, replan=False).run("Go.")

    assert "only a part" in copy().answer and not (workspace / "copy.txt").exists()
    assert (copy(max_chars=99_999).status, (workspace / "copy.txt").read_text("utf-8").strip()) == (
        "success",
        text,
    )


def test_a_step_that_changed_something_is_not_planned_again_but_can_be_resumed():
    sent = []

    def send():
        sent.append(1)

    agent = Agent(in_turn(call("send"), "Sent."), [send], max_steps=1)
    first = follow(agent, {"id": 1, "task": "Send."}).run("Go.")
    assert (first.status, statuses(first)) == ("steps_failed", {"1": "error"})
    again = planning_agent(agent.replace(max_steps=5)).resume(first.run_id)
    assert (again.answer, statuses(again), sent) == ("Sent.", {"1": "success"}, [1])
