"""The grammar on the real engine. The smallest model cannot call a tool without it."""

import asyncio
from typing import Literal

import pytest
from pydantic import BaseModel

from smalti import Agent
from smalti.calling import read_reply
from smalti.calling.guided.grammar import Allowed, write_grammar
from smalti.messages import UserMessage
from smalti.models import EmbeddedModel, Request
from smalti.skills import file_reader
from smalti.tools import Doubt, Tool
from support.calls import call


class Seat(BaseModel):
    row: Literal[1, 2]
    window: bool = False


def book(seat: Seat, legs: tuple[bool, Literal["a\\b", '"c"']], meal: Literal["茶", "tea"] | None = None):
    return "Booked."


def 报时():
    return "Noon."


def greet(name: str):
    return "Hello."


def forced_call(model, function, narrowed):
    tool = Tool(function)
    grammar = write_grammar({tool.name: tool}, Allowed({tool.name: narrowed}, answer=False, most_calls=1))

    async def ask():
        async with EmbeddedModel(model).connect() as complete:
            return await complete(Request([UserMessage(content="Sing a song.")], grammar=grammar), print)

    (written,) = read_reply(asyncio.run(ask()).text.removeprefix("Tool: "), [tool.schema]).tool_calls
    return written


@pytest.mark.parametrize("function", [book, 报时])
def test_whatever_is_asked_the_call_fits_the_schema(tiny, function):
    assert call(function, ".", forced_call(tiny, function, {}).args).status == "success"


def test_a_narrowed_value_is_one_of_the_choices_exactly(tiny):
    choices = ['周 "一"\\\n😀.md', "[b] | c*"]
    assert forced_call(tiny, greet, {"name": Doubt("", choices)}).args["name"] in choices


def test_the_smallest_model_reads_the_file_that_is_named(tiny, workspace, write):
    write("my papers/gate code.txt", "The gate code is 4417.")
    agent = Agent(tiny, [file_reader], workspace=workspace, max_steps=3)
    result = agent.run("What is the gate code in my papers/gate code.txt?")
    assert result.messages[3].view == "The gate code is 4417."
    assert "4417" in result.answer
