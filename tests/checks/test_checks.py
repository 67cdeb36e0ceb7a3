import json

import pytest

from smalti import Agent, Extension, RunResult
from smalti.agent import refuse_all
from smalti.agent.journal import journal_path, read_journal
from smalti.checks import Objection
from smalti.evidence import Calculation, Call, File, Quote
from smalti.models import ScriptedModel
from smalti.planning import Plan, planning_agent
from smalti.skills import toolset
from support.chat_server import calls, says
from support.command import smalti
from support.steps import in_turn

READ = 'read_file(path="lease.txt")'
DEPOSIT = Quote(path="lease.txt", text="The deposit is 900.", line=2)


@pytest.fixture(autouse=True)
def lease(write):
    write("lease.txt", "Notice is 30 days.\nThe deposit is 900.\nThe landlord is Fenwick.\n")


@pytest.mark.parametrize("calling", ["guided", "native", "prompted"])
def test_an_invented_figure_is_tried_again_with_the_reason(ask, calling):
    result = ask("Deposit?", READ, "The deposit is 90000.", "The deposit is 900.", calling=calling)
    assert (result.assurance, result.evidence) == ("checked", [DEPOSIT])
    assert "90000" in result.prompts[-1] and len(result.objections) == 1


@pytest.mark.parametrize(
    "replies",
    [
        [READ, "The deposit is 90000.", "The deposit is 90000."],
        [READ, "The deposit is 30."],
        [READ, "The deposit is 900, and Marlow holds it."],
        ["The deposit is 900."],
        [READ, "The notice is Fenwick."],
        ['write_file(path="d.txt", content="777")', "The deposit is 777."],
        ['ask_files(question="Deposit?")', "Words: 900\nAnswer: It is 900.", "yes", "There is none."],
        ['calculator(expression="450 * 2")', "The deposit is 900."],
        ['run_python(code="print(900)")', "The deposit is 900."],
    ],
)
def test_what_the_evidence_does_not_show_is_unchecked(ask, replies):
    result = ask("Deposit?", *replies)
    assert (result.answer, result.assurance) == (replies[-1], "unchecked")


def test_a_sum_is_shown_with_the_source_of_its_figures(ask):
    result = ask("Half the deposit?", READ, 'calculator(expression="900 / 2")', "It is 450.")
    assert result.evidence == [DEPOSIT, Calculation(expression="900 / 2", result=450)]


def test_the_users_own_tools_are_evidence_and_cost_no_further_reply(ask):
    def stock():
        return 17

    right, wrong = (ask("Sacks?", "stock()", f"There are {n}.", tools=[stock]) for n in (17, 71))
    assert (right.assurance, wrong.assurance) == ("checked", "unchecked")
    assert right.evidence == [Call(name="stock", id=right.tool_calls[0].id)]


def test_a_model_that_fails_on_the_second_try_leaves_the_first_answer(workspace):
    result = Agent(ScriptedModel([READ, "It is 77."]), toolset(), workspace=workspace).run("Deposit?")
    assert (result.status, result.answer, result.assurance) == ("success", "It is 77.", "unchecked")


@pytest.mark.parametrize(
    ("request_", "claim", "notice"),
    [
        ("Draw a chart and save it as chart.png", "Chart saved as chart.png.", "chart.png was not made"),
        ("画个图，存成 chart.png", "已保存为 chart.png。", "没有生成 chart.png"),
    ],
)
def test_a_file_that_is_only_claimed_is_not_done(ask, request_, claim, notice):
    result = ask(request_, claim)
    assert result.assurance == "not_done" and notice in result.answer


def test_saving_another_file_does_not_make_the_one_that_was_asked_for(ask):
    result = ask("Draw it as chart.png", 'write_file(path="chart.txt", content="/")', "Saved as chart.png.")
    assert result.assurance == "not_done"


def test_a_file_that_was_deleted_as_asked_is_not_missed(ask):
    result = ask(
        "Delete lease.txt.", 'delete(path="lease.txt")', "lease.txt is gone.", tools=toolset("workspace")
    )
    assert (result.answer, result.assurance) == ("lease.txt is gone.", "unchecked")


def test_a_change_that_the_model_says_was_wanted_is_brought_up(ask):
    edit = 'edit_file(path="lease.txt", old="900", new="950")'
    replies = ["save", "edit", READ, "Answer: Changed.", "yes", edit, "Answer: It is 950 now."]
    result = ask("Put 950 for the deposit in lease.txt.", *replies, calling="guided", live=True)
    assert result.assurance == "checked" and File(path="lease.txt", read_back="64 bytes") in result.evidence
    asked = ask(
        "Does lease.txt make sense?", "chat", READ, "Answer: It does.", "no", calling="guided", live=True
    )
    assert asked.objections == []


def test_a_refused_change_is_not_done(ask):
    edit = 'edit_file(path="lease.txt", old="900", new="950")'
    result = ask("Put 950 in lease.txt.", edit, "Done.", approve=refuse_all)
    assert (result.assurance, result.answer) == ("not_done", "Done.\nNot done: lease.txt was not changed.")


def test_an_answer_about_a_missing_file_says_that_it_is_missing(ask):
    result = ask("Read budget.txt.", 'read_file(path="budget.txt")', "All is well.")
    assert result.assurance == "not_found" and "budget.txt was not found" in result.answer


def test_an_extension_adds_a_check(ask):
    async def names_a_currency(draft):
        return None if "£" in draft.answer else Objection("Give the currency.")

    class Currency(Extension):
        checks = (names_a_currency,)

    result = ask("Deposit?", READ, "The deposit is 900.", "The deposit is £900.", extensions=[Currency()])
    assert (result.objections, result.assurance) == (["Give the currency."], "checked")


def test_the_journal_keeps_the_mark_and_the_evidence(ask):
    run_id = ask("Deposit?", READ, "The deposit is 900.").run_id
    again = RunResult.from_events(read_journal(journal_path(run_id)))
    assert (again.assurance, again.evidence) == ("checked", [DEPOSIT])


def test_a_plan_passes_on_its_steps_evidence(workspace):
    worker = Agent(in_turn(READ, "The deposit is 900."), toolset(), workspace=workspace)
    plan = Plan.from_dict({"goal": "Deposit?", "steps": [{"id": "a", "task": "Deposit?"}]})
    result = planning_agent(worker, plan).run("Deposit?")
    assert (result.assurance, result.evidence) == ("checked", [DEPOSIT])


@pytest.mark.parametrize(
    ("answer", "code", "shown"),
    [
        ("The deposit is 900.", 0, "lease.txt, line 2: “The deposit is 900.”"),
        ("The deposit is 30.", 4, "Unchecked"),
    ],
)
def test_the_command_shows_the_source_and_strict_exits_by_the_mark(server, workspace, answer, code, shown):
    server.will(calls("read_file", path="lease.txt"), says(answer))
    done = smalti("run", "Deposit?", "-w", workspace, "--base-url", server.url, "--strict", "--json")
    printed = json.loads(done.stdout)
    assert (done.returncode, printed["status"]) == (code, "success") and shown in done.stderr
    assert [item["kind"] for item in printed["evidence"]] == ([] if code else ["quote"])
