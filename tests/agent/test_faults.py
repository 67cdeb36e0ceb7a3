import asyncio
import itertools
import json
import threading
import time

import pytest

from smalti import Agent, tool
from smalti.agent.extensions.repetition import WARNING
from smalti.models import OpenAICompatible, ScriptedModel
from support.chat_server import Response, calls, delta, events, refuses, says
from support.steps import call, following, views


def written(name, arguments, finish="tool_calls"):
    part = {"index": 0, "id": "a", "function": {"name": name, "arguments": arguments}}
    return events(delta(tool_calls=[part]), delta(finish))


RIGHT = calls("note", text="hi", times=5)
HALF = events(delta(content="The answer is"), done=False)
FAULTS = {
    "a Hermes call as text": [
        says('<tool_call>{"name": "note", "arguments": {"text": "hi", "times": 5}}</tool_call>')
    ],
    "a Qwen XML call as text": [
        says(
            "<tool_call>\n<function=note>\n<parameter=text>\nhi\n</parameter>\n"
            "<parameter=times>\n5\n</parameter>\n</function>\n</tool_call>"
        )
    ],
    "a trailing comma": [written("note", '{"text": "hi", "times": 5,}')],
    "a number as text": [calls("note", text="hi", times="5")],
    "an unknown tool": [calls("nota", text="hi", times=5), RIGHT],
    "a tool that raises": [calls("note", text="hi", times=-1), RIGHT],
    "a result of 5 MB": [calls("note", text="flood ", times=900_000), RIGHT],
    "a server error": [refuses(500, "oops"), RIGHT],
    "a rate limit": [refuses(429, "slow down", Retry_After="0.1"), RIGHT],
    "a cut socket": [Response(HALF.body, headers=HALF.headers | {"Content-Length": "9999"}), RIGHT],
    "a cut body": [Response('{"choices": [{"mes', headers={"Content-Length": "9999"}), RIGHT],
    "an aborted reply": [events(delta(content="The answer is."), delta("abort")), RIGHT],
    "a bare end in mid-sentence": [events(delta(content="The answer is")), RIGHT],
    "a stream with no end": [HALF, RIGHT],
    "the length limit in a call": [written("note", '{"times": 5, "text": "h', "length"), RIGHT],
    "the length limit in an answer": [RIGHT, events(delta(content="The answer is"), delta("length"))],
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_run_survives_with_its_defaults(server, fault):
    noted = []

    def note(text: str, times: int):
        if times < 0:
            raise ValueError("too few")
        noted.extend([(text, times)] if times < 100 else [])
        return text * times

    server.will(*FAULTS[fault], says("Done."))
    server.answers_gets = False
    result = Agent(OpenAICompatible(server.url), [note]).run("Go.")
    assert (result.status, result.answer, noted) == ("success", "Done.", [("hi", 5)])
    assert len(json.dumps(server.bodies[-1])) < 10_000


def test_half_an_answer_is_never_the_answer(server):
    server.will(events(delta(content="The answer is"), delta("length")))
    result = Agent(OpenAICompatible(server.url)).run("Go.")
    assert (result.status, result.answer, len(server.bodies)) == ("answer_cut_off", "", 2)


def visit(page: str):
    return f"Nothing on {page}."


@pytest.mark.parametrize(("circle", "calls_made"), [("a", 3), ("ab", 4), ("abcde", 7)])
def test_a_circle_is_told_once_and_then_ended_with_what_it_found(circle, calls_made):
    pages = itertools.cycle(circle)
    result = Agent(following(lambda request: call("visit", page=next(pages))), [visit]).run("Go.")
    assert (result.status, len(result.tool_calls)) == ("repeating", calls_made)
    assert [WARNING in view for view in views(result.messages)] == [False] * (calls_made - 1) + [True]
    assert 'visit(page="a"): Nothing on a.' in result.answer


def test_a_model_that_heeds_the_warning_goes_on():
    model = ScriptedModel([*(call("visit", page=page) for page in "aaabcccd"), "Done."])
    assert Agent(model, [visit]).run("Go.").answer == "Done."


def test_the_same_call_is_no_circle_while_something_moves():
    ticks = itertools.count()

    def poll():
        return next(ticks)

    @tool(repeatable=True)
    def wait():
        return "Not yet."

    mending = [reply for page in "bcde" for reply in (call("visit", page=page), call("visit", page="a"))]
    model = ScriptedModel([*[call("poll")] * 5, *[call("wait")] * 5, *mending, "Done."])
    result = Agent(model, [poll, wait, visit]).run("Go.")
    assert (result.status, WARNING in "".join(views(result.messages))) == ("success", False)


def test_a_tool_has_a_time_limit_which_the_wait_for_approval_is_no_part_of():
    never = threading.Event()

    def blocks():
        never.wait(60)

    @tool(read_only=True, timeout=0.02)
    async def hangs():
        await asyncio.Event().wait()

    @tool(approval=True, timeout=0.1)
    async def asks():
        return "ran"

    def slowly(request):
        time.sleep(0.2)
        return True

    model = ScriptedModel([[call("blocks"), call("hangs"), call("asks")], "Done."])
    result = Agent(model, [blocks, hangs, asks], tool_timeout=0.01, approve=slowly).run("Go.")
    never.set()
    assert [unknown.name for unknown in result.unknown_outcomes] == ["blocks"]
    assert views(result.messages) == [
        "Error: blocks gave no result within 0.01 s. "
        "It may still take effect, so check before you repeat it.",
        "Error: hangs gave no result within 0.02 s.",
        "ran",
    ]
