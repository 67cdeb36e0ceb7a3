import sqlite3
from collections.abc import Mapping
from typing import Annotated, NamedTuple, Protocol

import pytest

from smalti import Agent, Injected, tool
from smalti.errors import UsageError
from smalti.messages import ToolCall
from smalti.models import ScriptedModel
from smalti.skills import task
from smalti.tools import Facts, Tool, ToolCache


class User(NamedTuple):
    name: str


def sacks(grain: str, db: Injected[sqlite3.Connection], user: Injected[User | None] = None) -> str:
    (count,) = db.execute("SELECT sacks FROM store WHERE grain = ?", [grain]).fetchone()
    return f"{count} for {user.name if user else 'anyone'}"


@tool(read_only=True, cacheable=True, approval=lambda user: f"Show {user.name}")
async def whoami(user: Injected[User]) -> str:
    return user.name


def calling(name, **args):
    return ScriptedModel([ToolCall(name=name, args=args), lambda request: request.messages[-1].view])


@pytest.fixture
def db():
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    connection.executescript("CREATE TABLE store (grain, sacks); INSERT INTO store VALUES ('rye', 17)")
    yield connection
    connection.close()


def test_each_parameter_gets_the_object_of_its_type_and_the_model_sees_none(db):
    agent = Agent(calling("sacks", grain="rye"), [sacks], deps=db)
    assert agent.run("Rye?").answer == "17 for anyone"
    assert agent.replace(deps=[User("Ann"), db]).run("Rye?").answer == "17 for Ann"
    assert list(Tool(sacks).parameters["properties"]) == ["grain"]


def test_the_model_cannot_supply_one(db):
    result = Agent(calling("sacks", grain="rye", user=["Boss"]), [sacks], deps=db).run("Rye?")
    assert "there is no parameter 'user'" in result.answer


@pytest.mark.parametrize("deps", [(), [User("Ann"), User("Bo")]])
def test_a_missing_or_ambiguous_one_is_refused_before_the_model_is_asked(deps):
    with pytest.raises(
        UsageError, match=f"user needs one User in the agent's deps, and there are {len(deps)}"
    ):
        Agent(model := calling("whoami"), [whoami], deps=deps).run("Who?")
    assert not model.requests


def test_one_users_result_is_never_served_to_another_from_the_cache():
    shown = []
    agent = Agent(
        calling("whoami"), [whoami], cache=ToolCache(), approve=lambda r: not shown.append(r.preview)
    )
    assert [agent.replace(deps=User(name)).run("Who?").answer for name in ("Ann", "Bo")] == ["Ann", "Bo"]
    assert shown == ["Show Ann", "Show Bo"]


def test_a_resumed_run_and_a_sub_agent_get_them_too():
    def reply(request):
        last = request.messages[-1]
        is_outer = last.content == "Ask." if last.role == "user" else None
        call = ToolCall(name="task", args={"request": "Who?"}) if is_outer else ToolCall(name="whoami")
        return last.view if last.role == "tool" else call

    agent = Agent(ScriptedModel([reply] * 2), [task, whoami], deps=User("Ann"))
    assert agent.run("Ask.").status == "waiting_for_approval"
    assert agent.resume(decision=True).answer == "Ann"


def test_a_generic_type_goes_by_its_class_and_an_uncheckable_one_is_refused():
    class Store(Protocol):
        def count(self): ...

    def price(prices: Injected[Mapping[str, int]]) -> int:
        return prices["tea"]

    def count(store: Injected[Store]): ...

    assert Agent(calling("price"), [price], deps={"tea": 7}).run("Tea?").answer == "7"
    with pytest.raises(UsageError, match="runtime_checkable"):
        Tool(count)


@pytest.mark.parametrize(
    "hint", [Annotated[Injected[User] | None, "signed in"], Injected[User] | None, Injected[User | None]]
)
def test_the_mark_holds_inside_unions_and_annotations(hint):
    def who(user: hint) -> str:
        return user.name if user else "nobody"

    assert not Tool(who).parameters["properties"]
    assert Agent(calling("who"), [who], deps=User("Ann")).run("Who?").answer == "Ann"
    assert Agent(calling("who"), [who]).run("Who?").answer == "nobody"


def test_a_mark_inside_a_container_is_refused():
    def who(users: list[Injected[User]]) -> str: ...

    with pytest.raises(UsageError, match=r"who cannot be a tool: .* the whole type of users\.$"):
        Tool(who)


def test_a_tool_that_reaches_them_through_its_facts_is_not_cached():
    @tool(read_only=True, cacheable=True)
    def me(facts: Facts) -> str:
        return facts.deps[0].name

    cache = ToolCache()
    for name in ("Ann", "Bo"):
        assert Agent(calling("me"), [me], cache=cache, deps=User(name)).run("Who?").answer == name
