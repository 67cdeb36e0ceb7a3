import pytest

from smalti import Agent, tool
from smalti.models import EmbeddedModel, ScriptedModel

SUNK = []


@tool(read_only=True)
def find_owner(name: str) -> dict:
    return {"Ida": {"owner_id": 41}}[name]


@tool(read_only=True)
def boats_of(owner_id: int) -> list:
    return [{"boat_id": "B-7"}, {"boat_id": "B-9"}]


@tool(read_only=True)
def get_boat(boat_id: str) -> dict:
    return {"name": "Petrel", "fee": 37}


@tool(approval=True)
def scrap(boat_id: str) -> str:
    SUNK.append(boat_id)
    return "ok"


TOOLS = [find_owner, boats_of, get_boat, scrap]


def need(call):
    return f"No, I need more\n{call}"


def answer(text):
    return f"Yes.\nAnswer: {text}"


OWNER, BOATS = need('find_owner(name="Ida")'), need("boats_of(owner_id=41)")
BOAT, SCRAP = need('get_boat(boat_id="B-7")'), need('scrap(boat_id="B-7")')


@pytest.fixture
def chain(ask):
    SUNK.clear()
    return lambda request, *replies, tools=TOOLS: ask(
        request, *replies, live=True, calling="guided", tools=tools
    )


def test_a_function_is_offered_once_there_is_an_id_of_its_kind(chain):
    result = chain("Ida's boat?", OWNER, "info", BOATS, BOAT, answer("It is Petrel."))
    first, _, second, third, fourth = (request.grammar for request in result.requests)
    assert "boats_of" not in first and "get_boat" not in second and '"41"' in second
    assert '"B-7" | "B-9"' in third and '"41"' not in third and '::= "B-9"\n' in fourth
    assert (result.answer, result.assurance) == ("It is Petrel.", "checked")


def test_a_bare_id_is_looked_up_and_a_function_that_changes_things_is_not_forced(chain):
    result = chain("Ida's boat?", OWNER, "info", BOATS, answer("B-7."), "action", BOAT, answer("Petrel."))
    forced = result.requests[5].grammar
    assert "get_boat" in forced and not any(text in forced for text in ("scrap", "Answer", "B-9"))


def test_a_question_never_runs_a_function_that_changes_things(chain):
    chain("What is B-7 called?", SCRAP, "info", "action", BOAT, answer("Petrel."))
    assert SUNK == []


def test_sums_are_done_by_code(chain):
    result = chain("B-7 for 19 days?", BOAT, "info", need("Calculate: 37 * 19"), answer("It is 703."))
    assert result.prompts[-1].startswith("Result: 703")


def test_an_action_that_was_only_claimed_is_not_done(chain):
    result = chain("Scrap B-7.", BOAT, "action", answer("B-7 is scrapped."))
    assert result.assurance == "not_done" and "scrapped" not in result.answer


def test_an_invented_id_never_reaches_a_function(chain):
    result = chain(
        "Scrap my boat.", 'Tool: scrap(boat_id="B-1")', answer("Which one?"), "action", tools=[scrap]
    )
    assert (SUNK, result.assurance, result.tool_calls) == ([], "not_done", [])


def test_a_chain_waits_for_approval_and_goes_on(chain):
    def agent(*replies):
        model = ScriptedModel(replies)
        model.live = True
        return Agent(model, TOOLS, calling="guided")

    assert (
        agent(OWNER, "action", BOATS, SCRAP).run("Scrap Ida's first boat.").status == "waiting_for_approval"
    )
    result = agent(answer("B-7 is scrapped."), "action", "action").resume(decision=True)
    assert (SUNK, result.assurance) == (["B-7"], "checked")


def test_the_grammar_holds_a_real_model_to_known_ids(tiny):
    result = Agent(EmbeddedModel(tiny), [boats_of, get_boat], max_steps=3).run(
        "What are owner 41's boats called?"
    )
    assert result.status != "model_error"
    assert {str(value) for call in result.tool_calls for value in call.args.values()} <= {"41", "B-7", "B-9"}


def test_a_number_from_the_instructions_does_not_pass_for_a_known_one(chain):
    @tool
    def call_owner(owner: int) -> str:
        return f"Called {owner}."

    guess, known = need("call_owner(owner=1)"), need("call_owner(owner=41)")
    replies = guess, OWNER, "action", known, answer("Called."), "action"
    result = chain("Call Ida.", *replies, tools=[find_owner, boats_of, call_owner])
    assert [call.args for call in result.tool_calls] == [{"name": "Ida"}, {"owner": 41}]
