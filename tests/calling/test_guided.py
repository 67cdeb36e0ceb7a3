"""What `guided` does with a doubtful reply. The script plays a model that slips once."""

from typing import Annotated

import pytest

from smalti import tool
from smalti.skills import toolset
from smalti.tools import Column, ExistingFile
from support import documents
from support.guided import run_guided


@pytest.fixture(autouse=True)
def files(write):
    write("papers/Boat Hire.txt", "Boats cost 45 a day. Ask in room 214.")
    write("papers/租约.md", "押金 900 元")
    write("lists/log.csv", "day,Snow cm\n1,4\n2,6\n")


@pytest.fixture
def run(workspace):
    def run(request, *replies, tools=None):
        return run_guided(workspace, request, replies, tools or toolset("basic_tools"))

    return run


def read(path):
    return f'file_reader(path="{path}")'


def summarise(path):
    return f'table_analyzer(path="{path}")'


@pytest.mark.parametrize(
    ("asked", "slip", "mended", "offered"),
    [
        (
            "Look at papers/Boat Hire.txt.",
            read("Hire.txt"),
            read("papers/Boat Hire.txt"),
            "papers/Boat Hire.txt",
        ),
        ("看看租约.md里的押金", read("租约.md"), read("papers/租约.md"), "papers/租约.md"),
        ("Sum up my log sheet.", summarise("log.csv"), summarise("lists/log.csv"), "lists/log.csv"),
    ],
)
def test_a_doubtful_call_never_runs_and_the_next_grammar_offers_the_right_one(
    run, asked, slip, mended, offered
):
    result = run(asked, slip, mended, "Answer: Done.")
    assert (len(result.objections), len(result.tool_calls), result.messages[3].status) == (1, 1, "success")
    assert offered in result.grammars[1]
    assert result.grammars[1] != result.grammars[0]


def test_a_call_is_not_made_twice_unless_its_result_may_change(run):
    def price():
        return 3

    @tool(repeatable=True)
    def roll():
        return 4

    result = run("Go.", "price()", "price()", "roll()", "roll()", "Answer: Done.", tools=[price, roll])
    assert [call.name for call in result.tool_calls] == ["price", "roll", "roll"]


def test_a_call_may_follow_a_change_but_two_calls_cannot_circle(run):
    def total():
        return 3

    def add():
        return None

    result = run("Go.", "total()", "add()", "total()", "add()", "Answer: Done.", tools=[total, add])
    assert [call.name for call in result.tool_calls] == ["total", "add", "total"]
    both = "total()\nadd()"
    assert len(run("Go.", both, both, "Answer: Done.", tools=[total, add]).tool_calls) == 2


def test_users_tools_are_grounded_the_same_way(run):
    @tool(read_only=True)
    def header(path: Annotated[str, ExistingFile("csv")], column: Annotated[str, Column(of="path")]):
        return column

    replies = [f'header(path="lists/log.csv", column="{name}")' for name in ("snow", "snow CM")]
    result = run("Snow in lists/log.csv?", *replies, "Answer: Done.", tools=[header])
    assert "Snow cm" in result.grammars[1]
    assert result.messages[3].view == "Snow cm"


def test_a_change_is_never_steered_to_a_file_that_the_user_did_not_name(run):
    def remove(path: Annotated[str, ExistingFile()]):
        raise AssertionError

    result = run("Remove the old log.", 'remove(path="old/log.txt")', "Answer: No such file.", tools=[remove])
    assert (result.objections, result.messages[3].result.error.code) == ([], "FILE_NOT_FOUND")


FORTH, BACK = (f'edit_file(path="kiln.md", old="{a}", new="{b}")' for a, b in [(50, 45), (45, 50)])


@pytest.mark.parametrize("edits", [[FORTH, BACK], [f"{FORTH}\n{BACK}"], [BACK, FORTH]])
def test_an_edit_is_not_reversed_unless_it_failed(run, write, edits):
    file = write("kiln.md", "Fire for 50 minutes.")
    run(
        "Make it 45 minutes in kiln.md.",
        'read_file(path="kiln.md")',
        *edits,
        "Answer: Done.",
        tools=toolset(),
    )
    assert file.read_text() == "Fire for 45 minutes."


def test_grouping_is_offered_only_after_a_first_look(run):
    result = run("Snow in lists/log.csv?", summarise("lists/log.csv"), "Answer: 10")
    assert ["group_by" in grammar for grammar in result.grammars] == [False, True]


def test_a_sheet_that_is_not_there_is_chosen_again(run, write):
    write("a.xlsx", documents.xlsx(May=[["n"], [1]], June=[["n"], [2]]))
    replies = [f'table_analyzer(path="a.xlsx", sheet="{name}")' for name in ("Jun", "June")]
    assert '"June"' in run("Total in a.xlsx?", *replies, "Answer: 2").grammars[1]


def high_tide(port: str) -> str:
    """The time of the next high water."""
    return "noon"


@pytest.mark.parametrize(("verdict", "calls"), [("no", 0), ("yes", 1)])
def test_a_call_with_a_made_up_argument_gets_a_second_opinion(run, verdict, calls):
    result = run(
        "Who wrote Moby Dick?", 'high_tide(port="Hull")', verdict, "Answer: Melville.", tools=[high_tide]
    )
    assert (len(result.tool_calls), result.grammars[1]) == (calls, 'root ::= "yes" | "no"')
    assert ("high_tide" in result.grammars[2]) == bool(calls)


@pytest.mark.parametrize("asked", ["When may I sail from Hull?", "When is high tide here?", "Go on."])
def test_a_call_that_the_request_bears_out_gets_none(run, asked):
    assert run(asked, 'high_tide(port="Hull")', "Answer: Noon.", tools=[high_tide]).tool_calls
