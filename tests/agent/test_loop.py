import asyncio
import json
import threading

import pytest

from smalti import Agent, Extension, tool
from smalti.errors import ContextOverflow, InvalidArgument, ModelError, StreamBroken, UsageError
from smalti.messages import ToolCall
from smalti.models import Completion, ScriptedModel


def double(n: int):
    """Double a number."""
    return n * 2


def doubling(n):
    return ToolCall(name="double", args={"n": n})


def results(result):
    return [message.view for message in result.messages if message.role == "tool"]


def test_a_request_a_call_and_an_answer():
    model = ScriptedModel([doubling(4), lambda request: f"It is {request.messages[-1].view}."])
    result = Agent(model, tools=[double], system_prompt="Be brief.").run("Double 4.")
    assert (result.status, result.answer, result.live) == ("success", "It is 8.", False)
    system, user, request, reply, answer = result.to_dict()["messages"]
    assert (system["content"], user) == ("Be brief.", {"role": "user", "content": "Double 4."})
    assert request["tool_calls"] == [{"id": reply["tool_call_id"], "name": "double", "args": {"n": 4}}]
    assert json.loads(reply["content"])["output"] == {"result": 8}
    assert answer == {"role": "assistant", "content": "It is 8.", "tool_calls": []}


def test_read_only_calls_run_together_and_their_results_keep_the_order_of_the_calls():
    second_is_done = threading.Event()

    @tool(read_only=True)
    def look(n: int):
        return second_is_done.wait(30) if n == 1 else "second"

    def watch(event):
        if event.type == "tool_finished":
            second_is_done.set()

    model = ScriptedModel([[ToolCall(name="look", args={"n": n}) for n in (1, 2)], "Done."])
    assert results(Agent(model, [look]).run("Go.", on_event=watch)) == ["true", "second"]


def test_calls_that_change_things_run_one_by_one():
    stream = Agent(ScriptedModel([[doubling(1), doubling(2)], "Done."]), [double]).stream("Go.")
    kinds = [event.type for event in stream if event.type.startswith("tool")]
    assert kinds == ["tool_started", "tool_finished"] * 2


def test_one_failed_call_stops_no_other():
    result = Agent(ScriptedModel([[doubling("x"), doubling(2)], "Done."]), [double]).run("Go.")
    assert [view[:6] for view in results(result)] == ["Error:", "4"]


def test_an_unknown_tool_comes_back_with_the_valid_names():
    result = Agent(ScriptedModel([ToolCall(name="twice"), doubling(1), "2"]), [double]).run("Go.")
    assert results(result) == ["Error: There is no tool named 'twice'. The tools are: double.", "2"]


@pytest.mark.parametrize(
    ("replies", "status"),
    [
        ([doubling(n) for n in range(9)], "max_steps"),
        (["<tool_call>{", "", "<tool_call>{"], "unreadable_replies"),
        ([Completion(text="Half a sen", cut_off=True)] * 2, "answer_cut_off"),
        ([ContextOverflow("Too long.")], "context_overflow"),
        ([ModelError("Gone.")], "model_error"),
        ([StreamBroken("Cut.")] * 3, "model_error"),
    ],
)
def test_every_run_ends_with_a_named_reason(replies, status):
    result = Agent(ScriptedModel(replies), [double], max_steps=4).run("Go.")
    assert result.status == status
    assert result.error


@pytest.mark.parametrize("prompt", ["", " \n", None])
def test_an_empty_prompt_is_refused(prompt):
    with pytest.raises(UsageError, match="empty"):
        Agent(ScriptedModel([])).run(prompt)


def test_runs_share_an_agent_and_run_works_inside_a_running_loop():
    agent = Agent(ScriptedModel([lambda request: request.messages[-1].content.upper()]))

    async def notebook():
        return [*await asyncio.gather(agent.arun("a"), agent.arun("b")), agent.run("c")]

    assert [result.answer for result in asyncio.run(notebook())] == ["A", "B", "C"]


@pytest.mark.parametrize(
    ("calling", "replies"),
    [
        (
            "native",
            ['<tool_call>{"name": "double", "arguments": {"n": 1}}', "<think>Hm</think>It is [a] < b."],
        ),
        (
            "prompted",
            ['{"tool_calls": [{"name": "double", "args": {"n": 1}}]}', '{"content": "It is [a] \\u003c b."}'],
        ),
        ("guided", ["Tool: double(n=1)", "Answer: It is [a] < b."]),
    ],
)
def test_the_answer_streams_without_any_markup(calling, replies):
    stream = Agent(ScriptedModel(replies), [double], calling=calling).stream("Go.")

    async def collect():
        return [event.text async for event in stream if event.type == "text_delta"]

    pieces = asyncio.run(collect())
    assert len(pieces) > 1
    assert "".join(pieces) == stream.result.answer == "It is [a] < b."
    assert results(stream.result) == ["2"]


@pytest.mark.parametrize("calling", ["native", "prompted", "guided"])
def test_each_prompt_only_adds_to_the_last(calling):
    model = ScriptedModel([doubling(1), doubling(2), "Done."])
    Agent(model, [double], calling=calling).run("Go.")
    first, second, third = (list(request.messages) for request in model.requests)
    assert (second[: len(first)], third[: len(second)]) == (first, second)


def test_extensions_can_change_or_refuse():
    class Guard(Extension):
        async def around_model(self, request, proceed):
            completion = await proceed(request)
            completion.text = completion.text.replace("secret", "***")
            return completion

        async def around_tool(self, call, proceed):
            if call.args["n"] > 5:
                raise InvalidArgument("Too large.")
            return await proceed(call)

    agent = Agent(ScriptedModel([[doubling(9), doubling(1)], "secret"]), [double], extensions=[Guard()])
    result = agent.run("Go.")
    assert (results(result), result.answer) == (["Error: Too large.", "2"], "***")
