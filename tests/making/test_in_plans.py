"""Making files beside plans, to-dos and sub-agents."""

import pytest

from smalti import Agent
from smalti.agent import allow_all
from smalti.models import ScriptedModel
from smalti.planning import Plan, Step, planning_agent
from smalti.skills import toolset

REQUEST = "Total the cups in cups.csv, and save that as total.xlsx."
STEPS, QUERY = "query cups.csv -> total.xlsx", "SELECT sum(cups) AS cups FROM cups"


@pytest.fixture
def worker(workspace, write):
    write("cups.csv", "day,cups\nMon,3\nTue,4\n")

    def worker(*replies, tools="default"):
        model = ScriptedModel(replies)
        model.live = True
        return Agent(model, toolset(tools), calling="guided", approve=allow_all, workspace=workspace)

    return worker


def test_a_request_that_is_all_making_is_not_split(worker, workspace):
    result = planning_agent(worker("save", STEPS, "save", STEPS, QUERY, QUERY)).run(REQUEST)
    assert [step.task for step in result.plan_steps.values()] == [REQUEST]
    assert (workspace / "total.xlsx").exists()


def test_a_step_is_written_out_from_the_steps_that_it_needs(worker, workspace):
    look = Step(id="1", tool="read_file", args={"path": "cups.csv"})
    plan = Plan(goal=REQUEST, steps=[look, Step(id="2", task="Save its total as total.xlsx.", needs=["1"])])
    agent = worker("save", REQUEST, STEPS, REQUEST, QUERY, QUERY, "Saved total.xlsx.")
    planning_agent(agent, plan).run(REQUEST)
    assert "cups.csv" in agent.model.requests[1].messages[-1].content
    assert (workspace / "total.xlsx").exists()


def test_the_tools_for_long_jobs_do_not_hide_the_way_to_a_file(worker, workspace):
    assert worker("save", STEPS, QUERY, QUERY, tools="long").run(REQUEST).assurance == "checked"
    assert (workspace / "total.xlsx").exists()


def test_steps_that_leave_out_a_named_file_are_asked_for_again(worker, workspace):
    agent = worker("save", "write cups.csv -> notes.txt", STEPS, QUERY, QUERY)
    agent.run(REQUEST)
    assert sorted(path.name for path in workspace.iterdir()) == ["cups.csv", "total.xlsx"]


def test_a_question_about_a_missing_file_is_no_request_to_make_it(worker):
    result = worker("overview", "no", "no", "Answer: There is no such file.").run("Sum up budget.txt.")
    assert result.status == "success"
    assert {call.name for call in result.tool_calls} == {"summarise"}
