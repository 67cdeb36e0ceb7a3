"""`guided` makes a model look at the user's files, and follow what a result points to, before it answers."""

import pytest

from smalti import Agent, tool
from smalti.agent import allow_all
from smalti.calling.guided.prompt import ANSWER_MARK
from smalti.models import ScriptedModel
from smalti.skills import toolset
from support import documents
from support.guided import run_guided


@pytest.fixture(autouse=True)
def files(write):
    write("home/mower-guide.pdf", documents.pdf("Mower guide. " + "Keep it dry. " * 40, "F7: oil the blade."))
    write("home/rules.md", "宠物寄养每晚收费 80 元。")
    write("home/rent/may.txt", "Rent due: 610")
    write("home/rent/june.txt", "Rent due: 640")
    write("Stall takings 2025.csv", "goods,sum,Banked?\njam,4,yes\neggs,6,no\njam,3,no\n")
    write("hello.py", "print(6 * 7)\n")


@pytest.fixture
def run(workspace):
    return lambda request, *replies, tools=None: run_guided(workspace, request, replies, tools or toolset())


def search(query):
    return f'local_file_search(query="{query}")'


def table(where, path="Stall takings 2025.csv"):
    return f'table_analyzer(path="{path}", where="{where}")'


@pytest.mark.parametrize(
    ("asked", "query", "found"),
    [
        ("My mower flashes F7.", "mower f7", "oil the blade"),
        ("出门三天，宠物寄养要花多少？", "宠物寄养", "80"),
    ],
)
def test_there_is_no_answer_before_a_look_where_a_document_is_about_the_request(run, asked, query, found):
    result = run(asked, search(query), "Answer: So.")
    assert [ANSWER_MARK in grammar for grammar in result.grammars] == [False, True]
    assert found in result.messages[3].view


@pytest.mark.parametrize("asked", ["Hello!", "Which oil is best for frying chips?", "你养过什么动物？"])
def test_a_chance_word_asks_for_no_look(run, asked):
    assert ANSWER_MARK in run(asked, "Answer: So.").grammars[0]


def test_nor_does_what_an_earlier_turn_has_shown(workspace):
    model = ScriptedModel([search("宠物寄养"), "Answer: 80", "Answer: 是的"])
    agent = Agent(model, toolset(), workspace=workspace, calling="guided", approve=allow_all)
    agent.run("宠物寄养是按晚算吗？", history=agent.run("宠物寄养多少钱？").history)
    assert ANSWER_MARK in model.requests[-1].grammar


def test_a_sum_of_made_up_numbers_gives_way_to_the_folder_that_the_request_names(run):
    replies = ['calculator(expression="500 + 500")', 'read_file(path="home/rent")', "Answer: 610 and 640"]
    result = run("What was due, in home/rent?", *replies)
    assert [call.name for call in result.tool_calls] == ["read_file"]
    assert result.messages[3].view == "home/rent/june.txt: Rent due: 640\nhome/rent/may.txt: Rent due: 610"


def test_a_folder_whose_files_say_nothing_of_the_request_is_only_listed(run):
    result = run("List home/rent.", 'read_file(path="home/rent")', "Answer: Two.")
    assert result.messages[3].view == "home/rent/june.txt\nhome/rent/may.txt"


def test_a_table_that_a_search_finds_is_analysed_before_any_answer(run):
    result = run("What did jam bring in?", search("jam"), table("goods = jam"), "Answer: 7")
    assert [ANSWER_MARK in grammar for grammar in result.grammars] == [True, False, True]


@pytest.mark.parametrize(
    ("asked", "slip", "mended", "offered"),
    [
        ("Sum up the stall's takings.", table("", "stall_takings.csv"), table(""), "Stall takings 2025.csv"),
        (
            "What is unbanked in Stall takings 2025.csv?",
            table("state = open"),
            table("Banked? = no"),
            "? = no",
        ),
        ("Jam, in Stall takings 2025.csv?", table("goods = eggs"), table("goods = jam"), "goods = jam"),
    ],
)
def test_a_table_call_is_held_to_what_the_request_means(run, asked, slip, mended, offered):
    result = run(asked, slip, mended, "Answer: So.")
    assert (len(result.objections), offered in result.grammars[1]) == (1, True)


def test_a_script_that_was_to_be_run_is_brought_up_even_after_a_long_answer(run):
    replies = ['read_file(path="hello.py")', "Answer: " + "It would print. " * 30]
    result = run("Run hello.py.", *replies, 'run_python(code="python hello.py")', "Answer: 42")
    assert (result.objections, result.messages[-2].view) == (["run_python may be called for"], "42")
    assert run("Explain hello.py.", *replies).objections == []


def test_a_new_script_is_run_after_it_is_saved(run):
    saving = 'write_file(path="hi.py", content="print(\'hi\')")'
    result = run(
        "写一个 hi.py 并运行。", saving, "Answer: 好", 'run_python(code="python hi.py")', "Answer: hi"
    )
    assert result.messages[-2].view == "hi"


def get_parcel(code: str) -> dict:
    """Where a parcel is."""
    return {"depot_id": 12, "state": "sorted"} if code == "P-7" else {}[code]


def get_depot(depot_id: int) -> str:
    return {12: "Wick"}[depot_id]


def close_depot(depot_id: int) -> None: ...


@tool(read_only=True)
def lost_parcels() -> list:
    """Each parcel that is lost."""
    return ["P-8"]


PARCEL_TOOLS = [get_parcel, close_depot, get_depot, lost_parcels]


def test_an_answer_that_rests_on_no_result_is_pointed_to_the_lookup_that_takes_one(run):
    first = 'get_parcel(code="P-7")'
    result = run(
        "Which town has P-7?",
        first,
        "Answer: Bath",
        "get_depot(depot_id=12)",
        "Answer: Wick",
        tools=PARCEL_TOOLS,
    )
    assert (result.objections, "close_depot" in result.grammars[2]) == (
        ["get_depot may be called for"],
        False,
    )
    assert run("How is P-7?", first, "Answer: Sorted.", tools=PARCEL_TOOLS).objections == []
    assert run("Which town has P-7?", first, "Answer: Bath", tools=[get_parcel, close_depot]).objections == []


def test_after_a_failure_a_lookup_that_fits_as_well_is_offered(run):
    replies = ['get_parcel(code="P-8")', "Answer: It failed."]
    result = run("Is parcel P-8 lost?", *replies, "lost_parcels()", "Answer: Yes.", tools=PARCEL_TOOLS)
    assert result.objections == ["lost_parcels may be called for"]
    assert run("Is parcel P-8 lost?", *replies, tools=[get_parcel, get_depot]).objections == []
