"""The hooks of `Grounding` that programs may override."""

from typing import Annotated

import pytest

from smalti import tool
from smalti.tools import Doubt, Grounding
from support.guided import run_guided

LOOK = 'look(what="tide")'


def clock():
    return "noon"


@pytest.fixture
def run(workspace):
    def run(hooks, *replies):
        kind = type("Kind", (Grounding,), {name: staticmethod(hook) for name, hook in hooks.items()})()

        @tool(read_only=True)
        def look(what: Annotated[str, kind]):
            return "high"

        return run_guided(workspace, "Go on.", replies, [look, clock])

    return run


def test_what_is_owed_is_looked_at_before_any_answer(run):
    owed = {"owed": lambda facts: [] if "high" in facts.results_text else ["tide"]}
    result = run(owed, "clock()", LOOK, "Answer: So.")
    assert ["Answer:" in grammar for grammar in result.grammars] == [False, False, True]
    assert '"tide"' in result.grammars[1] and "clock" not in result.grammars[1]


@pytest.mark.parametrize("hooks", [{"fits": lambda facts: False}, {"waits": lambda facts: True}])
def test_a_tool_that_does_not_fit_or_waits_is_not_offered(run, hooks):
    assert "look" not in run(hooks, "Answer: So.").grammars[0]


def test_a_doubted_value_is_written_again(run):
    doubt = {"doubt": lambda value, args, facts: None if value == "tide" else Doubt("no such", ["tide"])}
    assert run(doubt, 'look(what="x")', LOOK, "Answer: So.").objections == ["no such"]


def test_a_doubted_answer_gives_way_to_a_call_unless_that_is_unfounded(run):
    hooks = {"checks_answers": lambda facts: not facts.calls, "doubt_answer": lambda answer, facts: "a guess"}
    assert run(hooks, "Answer: Low.", LOOK, "Answer: High.").answer == "High."
    assert run(hooks | {"is_founded": lambda value, facts: False}, "Answer: Low.", LOOK).answer == "Low."


def test_a_reminder_comes_once(run):
    result = run({"reminder": lambda facts: "(Look first.)"}, "Answer: So.", "Answer: So.")
    assert (result.answer, result.objections[0]) == ("So.", "look may be called for")


def test_a_result_that_settles_the_request_is_the_answer(run):
    assert run({"settles": lambda facts: True}, LOOK).answer == "high"


def test_what_was_left_out_is_added(run):
    hooks = {"checks_answers": lambda facts: True, "left_out_of": lambda answer, facts: "The tide is high."}
    assert run(hooks, LOOK, "Answer: So.").answer == "So.\nThe tide is high."


def test_a_later_call_that_holds_a_guess_is_dropped(run):
    result = run({"is_guess": lambda value, facts: True}, f"clock()\n{LOOK}", "Answer: So.")
    assert [call.name for call in result.tool_calls] == ["clock"]
