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


def search(query):
    return f'local_file_search(query="{query}")'


def summarise(path):
    return f'table_analyzer(path="{path}")'


def calculate(expression):
    return f'calculator(expression="{expression}")'


def save(text, name):
    return f'format_converter(text="{text}", target_format="json", output_filename="{name}")'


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
        ("Sum up my snow sheet.", summarise("snow.csv"), summarise("lists/log.csv"), "lists/log.csv"),
        ("How long is lists/log.csv?", read("lists/log.csv"), summarise("lists/log.csv"), "table_analyzer("),
        ("Who rents boats?", summarise("diary.csv"), search("boats"), "local_file_search("),
        ("Boats, in my papers?", search("papers"), search("boats"), '"boats"'),
        ("See papers/租约.md.", search("papers/租约.md"), read("papers/租约.md"), "file_reader("),
        ("See papers/租约.md.", search("terms 租约.md"), read("papers/租约.md"), "file_reader("),
        ("Make a.json:\nx: 1", read("a.json"), save("x: 1", "a.json"), "format_converter("),
        ("papers/租约.md as JSON.", save("x: 1", "a.json"), read("papers/租约.md"), "papers/租约.md"),
        ("How dear is boat hire?", "Answer: Cheap.", search("boat"), "local_file_search("),
        ("押金是多少？", search("deposit"), search("押金"), "押金"),
        ("Do (30 + 4) * 2.", calculate("30 + 4 * 2"), calculate("(30 + 4) * 2"), "(30 + 4) * 2"),
        ("Make a.json:\nx: 1", save("x: 1", "b.json"), save("x: 1", "a.json"), "a.json"),
        ("Make a.json:\nx: 1\ny: 2", save("1\\ny: 2", "a.json"), save("x: 1\\ny: 2", "a.json"), "x: 1"),
    ],
)
def test_a_doubtful_call_never_runs_and_the_next_grammar_offers_the_right_one(
    run, asked, slip, mended, offered
):
    result = run(asked, slip, mended, "Answer: Done.")
    assert (len(result.objections), len(result.tool_calls), result.messages[3].status) == (1, 1, "success")
    assert offered in result.grammars[1]
    assert result.grammars[1] != result.grammars[0]


@pytest.mark.parametrize(
    ("asked", "replies"),
    [
        ("Seconds in 19 minutes?", [calculate("19 * 60"), "Answer: 1,140."]),
        ("Eleven dozen?", [calculate("11 * 12"), "Answer: 132."]),
        ("What is 200 over 3?", [calculate("200 / 3"), "Answer: About 66.67."]),
        ("Read papers/gone.txt.", [read("papers/gone.txt"), "Answer: It is missing."]),
        ("What is Node.js?", ["Tool: none\nAnswer: A runtime."]),
        ("What do boats cost in room 214 in 2030?", [search("boats"), "Answer: 45."]),
        ("Boat prices?", [search("boat"), search("ferry"), "Answer: 45."]),
        ("Show a call.", [f"Answer: Write\n{calculate('1 + 1')}"]),
    ],
)
def test_a_right_reply_is_never_doubted(run, asked, replies):
    assert run(asked, *replies).objections == []


def test_a_file_that_the_request_names_is_read_before_any_answer(run):
    result = run("Is lists/log.csv long?", search("long log.csv"), summarise("lists/log.csv"), "Answer: No.")
    assert ["Answer:" in grammar for grammar in result.grammars] == [False, False, True]


@pytest.mark.parametrize("guess", ["Answer: They cost 575.", "Answer: They cost 45."])
def test_a_sum_that_was_guessed_or_left_undone_goes_to_the_calculator(run, guess):
    result = run("Boats for 13 days?", search("boats"), guess, calculate("45 * 13"), "Answer: 585.")
    assert (result.answer, len(result.objections)) == ("585.", 1)


def test_a_sum_waits_for_the_result_that_it_needs(run):
    hasty = "\n".join([search("boats"), calculate("13 * 99"), save("x: 1", "a.json")])
    result = run("Boats for 13 days?", hasty, calculate("13 * 45"), "Answer: 585.")
    assert [call.name for call in result.tool_calls] == ["local_file_search", "calculator"]


def test_a_doubted_answer_stands_when_there_is_nothing_to_calculate(run):
    result = run("When did Apollo 11 land?", "Answer: In 1969.", calculate("1969"))
    assert (result.answer, result.tool_calls) == ("In 1969.", [])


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


def edit(old):
    return f'edit_file(path="papers/Boat Hire.txt", old="{old}", new="50")'


def test_editing_and_python_wait_until_a_named_file_is_read(run):
    replies = ['read_file(path="papers/Boat Hire.txt")', edit("45"), edit("45"), "Answer: Done."]
    result = run("Make it 50 in papers/Boat Hire.txt.", *replies, tools=toolset())
    assert [("edit_file" in grammar, "run_python" in grammar) for grammar in result.grammars[:2]] == [
        (False, False),
        (True, True),
    ]
    assert "Tool:" not in result.grammars[3]  # after a repeated change, only an answer


def test_python_need_not_wait_when_the_request_asks_for_it(run):
    replies = ['read_file(path="papers/租约.md")', "Answer: 好"]
    assert "run_python" in run("用 python 看看 papers/租约.md", *replies, tools=toolset()).grammars[0]


def test_a_condition_is_held_to_the_table_and_grouping_waits_for_a_first_look(run, write):
    write("lists/boats.csv", "colour,oars\nred,2\nblue,4\n")
    replies = [
        f'table_analyzer(path="lists/boats.csv", where="{where}")'
        for where in ("paint = red", "colour = red")
    ]
    result = run("How many oars do red ones have in lists/boats.csv?", *replies, "Answer: 2", tools=toolset())
    assert '"colour = red"' in result.grammars[1]
    assert ["group_by" in grammar for grammar in result.grammars] == [False, False, True]


def test_a_value_that_no_row_has_is_written_again(run, write):
    write("lists/boats.csv", "colour,oars\nred,2\nblue,4\n")
    replies = [f'table_analyzer(path="lists/boats.csv", where="colour = {c}")' for c in ("crimson", "red")]
    result = run("How many oars do red ones have in lists/boats.csv?", *replies, "Answer: 2", tools=toolset())
    assert result.objections == ["no row has colour = crimson"]


def test_a_sheet_that_the_request_names_is_chosen(run, write):
    write("lists/a.xlsx", documents.xlsx(May=[["n"], [1]], June=[["n"], [2]]))
    replies = [summarise("lists/a.xlsx"), 'table_analyzer(path="lists/a.xlsx", sheet="June")', "Answer: 2"]
    assert '"June"' in run("Total for June in lists/a.xlsx?", *replies, tools=toolset()).grammars[1]


@pytest.mark.parametrize(
    "idle",
    [
        calculate("60"),
        *(f'run_python(code="{code}")' for code in ("print('hello')", "print(30)", "30", "n = 30; print(n)")),
    ],
)
def test_a_call_that_computes_nothing_is_not_made(run, idle):
    assert run("Greet me.", idle, "Answer: Hello.", tools=toolset()).tool_calls == []


def test_a_result_handed_back_to_its_tool_leads_to_the_answer_and_no_other_tool(run):
    result = run("What is 6 * 7?", calculate("6 * 7"), calculate("42"), "Answer: 42", tools=toolset())
    assert ["table_analyzer" in grammar for grammar in result.grammars[1:]] == [True, False]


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


def test_a_file_that_was_asked_for_and_not_saved_is_brought_up_once(run, workspace):
    request, saving = "Put 6 * 7 in out.txt.", 'write_file(path="out.txt", content="42")'
    result = run(request, calculate("6 * 7"), "Answer: 42", saving, "Answer: Saved.", tools=toolset())
    assert (result.objections, (workspace / "out.txt").exists()) == (["out.txt was not saved"], True)
    declined = run(
        "What is 6 * 7? I lost sums.txt.", calculate("6 * 7"), *["Answer: 42"] * 2, tools=toolset()
    )
    assert declined.answer == "42"
    assert (
        run("What is 6 * 7 in Node.js?", calculate("6 * 7"), "Answer: 42", tools=toolset()).objections == []
    )


@pytest.mark.parametrize(
    ("code", "objection"),
    [
        ("calculator('1')", "code cannot call the tools"),
        ("open('out.txt', 'w')", "another tool saves out.txt"),
    ],
)
def test_code_that_cannot_work_in_the_sandbox_is_not_run(run, code, objection):
    saving = 'write_file(path="out.txt", content="plum")'
    result = run(
        "Put plum in out.txt.", f'run_python(code="{code}")', saving, "Answer: Saved.", tools=toolset()
    )
    assert result.objections == [objection]


def test_a_failed_program_may_give_way_to_another_tool(run):
    failing = 'run_python(code="print(sixty + 7)")'
    result = run("Add 60 and 7.", failing, failing, calculate("60 + 7"), "Answer: 67", tools=toolset())
    assert "calculator" in result.grammars[2] and "run_python" not in result.grammars[2]


def test_a_sum_that_was_asked_for_and_left_out_joins_the_answer(run):
    steps = [read("papers/Boat Hire.txt"), calculate("17 * 23")]
    request = "Which room is in papers/Boat Hire.txt, and what is 17 * 23?"
    assert run(request, *steps, "Answer: Room 214.").answer == "Room 214.\n17 * 23 = 391"
    assert run(request, *steps, "Answer: 214 and 391.").answer == "214 and 391."


def test_a_change_that_is_only_claimed_is_brought_up_after_other_doubts(run, workspace):
    result = run(
        "Change the price in papers/Boat Hire.txt to 50.",
        'read_file(path="papers/Boat Hire.txt")',
        "Answer: Changed.",
        'edit_file(path="papers/Boat Hire.txt", old="45", new="50")',
        "Answer: Done.",
        tools=toolset(),
    )
    assert result.objections == ["edit_file may be called for"]
    claimed = run(
        "Change the room in papers/Boat Hire.txt to 300.",
        'read_file(path="papers/Boat Hire.txt")',
        "Answer: It is 300 now.",
        calculate("300"),
        'edit_file(path="papers/Boat Hire.txt", old="214", new="300")',
        "Answer: Done.",
        tools=toolset(),
    )
    assert claimed.objections[1:] == ["the answer needed no such call"]
    assert (workspace / "papers/Boat Hire.txt").read_text() == "Boats cost 50 a day. Ask in room 300."


def test_an_addition_does_not_overwrite_the_file(run, workspace):
    result = run(
        "Add kayaks to papers/Boat Hire.txt.",
        'read_file(path="papers/Boat Hire.txt")',
        'write_file(path="papers/Boat Hire.txt", content="Kayaks")',
        'edit_file(path="papers/Boat Hire.txt", old="Boats", new="Boats and kayaks")',
        "Answer: Done.",
        tools=toolset(),
    )
    assert result.objections == ["papers/Boat Hire.txt would lose what it holds"]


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
