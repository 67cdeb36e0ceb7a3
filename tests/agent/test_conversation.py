import pytest

from smalti import Agent
from smalti.models import ScriptedModel
from smalti.skills import edit_file, read_file
from support.steps import call, following, views


def test_a_turn_goes_on_from_the_last_with_another_system_prompt():
    agent = Agent(
        following(lambda request: " | ".join(m.content for m in request.messages)), system_prompt="Old."
    )
    first = agent.run("One.")
    second = agent.replace(system_prompt="New.").run("Two.", history=first.context)
    assert (second.request, second.answer) == ("Two.", "New. | One. | Old. | One. | Two.")


def test_a_call_that_an_earlier_turn_left_open_is_closed_and_not_run(workspace, write):
    file = write("a.txt", "one")
    agent = Agent(
        ScriptedModel([call("edit_file", path="a.txt", old="one", new="1")]), [edit_file], workspace=workspace
    )
    history = agent.run("Edit.").context
    result = agent.replace(model=ScriptedModel(["Hello."]), approve=lambda request: True).run(
        "Hi.", history=history
    )
    assert (file.read_text(), result.tool_calls) == ("one", [])
    assert "may have taken effect" in views(result.messages)[0]


@pytest.mark.parametrize("calling", ["native", "prompted", "guided"])
def test_a_new_turn_only_adds_to_the_prompt_and_may_repeat_a_call(workspace, write, calling):
    write("a.txt", "one")
    model = ScriptedModel([call("read_file", path="a.txt"), "It says one."])
    agent = Agent(model, [read_file], workspace=workspace, calling=calling)
    second = agent.run("再看一遍 a.txt", history=agent.run("Read a.txt.").context)
    assert views(second.messages) == ["one", "one"]
    before, after = model.requests[1].messages, model.requests[3].messages
    assert list(after[: len(before)]) == list(before)
