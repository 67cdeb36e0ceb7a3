import asyncio
import os
import random
import signal
import time

import pytest

from smalti import Agent, tool
from smalti.agent import Decision
from smalti.agent.journal import Journal, journal_path, journal_paths, read_journal
from smalti.errors import ModelError, SmaltiError, UsageError
from smalti.models import ScriptedModel
from smalti.skills import edit_file
from support.steps import call, following, in_turn, views

STEPS = 20


def ledger_agent(ledger, pause=0.0):
    """It pays 20 bills. Told that a payment's outcome is unknown, it looks before it pays again."""

    def pay(bill: int):
        time.sleep(pause)
        with ledger.open("a") as file:
            file.write(f"{bill}\n")
        time.sleep(pause)
        return bill

    @tool(read_only=True)
    def last_paid(after: int):
        return len(ledger.read_text().split())

    def decide(request):
        last = request.messages[-1]
        if last.role == "tool" and last.result.error:
            assert last.result.error.code == "OUTCOME_UNKNOWN"
            return call("last_paid", after=len(request.messages))
        paid = int(last.view) if last.role == "tool" else 0
        return call("pay", bill=paid + 1) if paid < STEPS else f"Paid {paid} bills."

    ledger.write_text("")
    return Agent(following(decide), [pay, last_paid], max_steps=30)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_run_killed_at_100_random_instants_ends_alike_and_pays_nothing_twice(tmp_path):
    chance, ledger, unknown = random.Random(4), tmp_path / "ledger", 0
    ledger_agent(ledger).run("Pay.")
    lines = len(journal_paths()[0].read_bytes().splitlines())
    for number in range(100):
        agent, run_id = ledger_agent(ledger, pause=0.0005), f"killed-{number}"
        heard, told = os.pipe()
        if not (child := os.fork()):
            asyncio.run(agent.drive(run_id, "Pay.", on_event=lambda event, told=told: os.write(told, b".")))
            os._exit(0)
        os.close(told)
        # By events and then by time, so that the instants cover the run on a machine of any speed.
        for _ in range(chance.randrange(1, lines)):
            os.read(heard, 1)
        time.sleep(chance.uniform(0, 0.002))
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        os.close(heard)
        result = agent.resume(run_id)
        assert (result.status, result.answer) == ("success", "Paid 20 bills.")
        assert ledger.read_text().split() == [str(bill + 1) for bill in range(STEPS)]
        unknown += len(result.unknown_outcomes)
    assert unknown


def test_a_journal_cut_at_any_byte_goes_on_and_stays_readable():
    @tool(read_only=True)
    def look(n: int):
        return "看" * n

    agent = Agent(
        in_turn('<tool_call>{"name": "look"', [call("look", n=1), call("look", n=2)], "Seen."), [look]
    )
    first = agent.run("Go.")
    whole = journal_path(first.run_id).read_bytes()
    start = len(b"".join(whole.splitlines(keepends=True)[:2]))
    for length in [*range(start, len(whole), 37), len(whole)]:
        journal_path(first.run_id).write_bytes(whole[:length])
        result = agent.resume(first.run_id)
        assert (result.answer, views(result.messages)) == ("Seen.", views(first.messages))
        assert [event.type for event in read_journal(journal_path(first.run_id))].count("run_ended") == 1


def cut_after(kind):
    path = journal_paths()[0]
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[: next(i for i, line in enumerate(lines) if kind.encode() in line) + 1]))


def test_a_change_that_was_cut_off_is_not_made_again_and_both_are_told(caplog):
    sent = []

    def send(text: str):
        sent.append(text)

    agent = Agent(in_turn([call("send", text="a"), call("send", text="b")], "Done."), [send])
    agent.run("Go.")
    cut_after("tool_started")
    result = agent.resume()
    assert sent == ["a", "b", "b"]
    assert "outcome is unknown" in views(result.messages)[0] and "outcome is unknown" in caplog.text
    assert [c["args"] for c in result.to_dict()["unknown_outcomes"]] == [{"text": "a"}]


def test_only_one_process_drives_a_run():
    agent = Agent(ScriptedModel([ModelError("Down.")]))
    run_id = agent.run("Go.").run_id
    held = Journal(run_id)
    with pytest.raises(SmaltiError, match="another process"):
        agent.resume()
    held.close()
    assert Agent(ScriptedModel(["Up."])).resume().answer == "Up."
    with pytest.raises(SmaltiError, match="no unfinished run"):
        agent.resume()


def test_a_run_is_not_resumed_without_its_tools():
    Agent(ScriptedModel([ModelError("Down.")]), [edit_file]).run("Go.")
    with pytest.raises(UsageError, match="edit_file"):
        Agent(ScriptedModel([])).resume()


def test_the_step_limit_spans_a_resume_but_a_run_that_reached_it_gets_a_new_one():
    def step(n: int):
        return n

    agent = Agent(in_turn(*(call("step", n=n) for n in range(3)), "Done."), [step], max_steps=2)
    run_id = agent.run("Go.").run_id
    cut_after("tool_finished")
    assert (agent.resume().status, agent.resume(run_id).status) == ("max_steps", "success")


@pytest.fixture
def waiting(workspace, write):
    write("a.txt", "one two")
    model = in_turn(call("edit_file", path="a.txt", old="two", new="2"), "Done.")
    assert Agent(model, [edit_file], workspace=workspace).run("Go.").status == "waiting_for_approval"
    return Agent(model, [edit_file])


def test_a_waiting_run_goes_on_with_the_decision_in_its_own_workspace(waiting, workspace):
    assert waiting.resume().status == "waiting_for_approval"
    result = waiting.resume(decision=True)
    assert (result.status, result.unknown_outcomes) == ("success", [])
    assert (workspace / "a.txt").read_text() == "one 2"


def test_a_refusal_reaches_the_model_and_outlives_a_kill(waiting, workspace):
    waiting.resume(decision=Decision(False, "keep the word"))
    cut_after("approval_decided")
    assert "keep the word" in views(waiting.replace(approve=lambda request: True).resume().messages)[0]
    assert (workspace / "a.txt").read_text() == "one two"


def test_an_approval_does_not_cover_a_file_that_has_changed_since(waiting, write):
    write("a.txt", "three two")
    assert "+three 2" in waiting.resume(decision=True).pending.preview


def test_a_call_that_holds_the_key_is_resumed_as_it_was_written(workspace, write, monkeypatch):
    monkeypatch.setenv("SMALTI_API_KEY", "lm-studio")
    file = write("a.txt", "use it")
    model = in_turn(call("edit_file", path="a.txt", old="it", new="lm-studio"), "Done.")
    agent = Agent(model, [edit_file], workspace=workspace)
    path = journal_path(agent.run("Go.").run_id)
    agent.resume(decision=True)
    assert (file.read_text(), "lm-studio" in path.read_text()) == ("use lm-studio", False)
