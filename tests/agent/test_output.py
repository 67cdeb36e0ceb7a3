import datetime
import json
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from smalti import Agent
from smalti.errors import UsageError
from smalti.models import EmbeddedModel, ScriptedModel
from smalti.skills import calculator
from support.steps import call


class Loaf(BaseModel):
    name: str
    grams: int = Field(gt=0)
    baked: datetime.date | None = None


@pytest.mark.parametrize("calling", ["native", "prompted", "guided"])
@pytest.mark.parametrize(
    "reply",
    [
        '{"name": "黑麦", "grams": 800}',
        'Here it is:\n```json\n{"name": "黑麦", "grams": 800,}\n```',
        '{"content": {"name": "黑麦", "grams": 800}, "tool_calls": []}',
    ],
)
def test_the_answer_comes_as_the_type(calling, reply):
    model = ScriptedModel([call("calculator", expression="2 * 400"), reply])
    result = Agent(model, [calculator], output_type=Loaf, calling=calling).run("What is 2 * 400?")
    assert (result.output, result.answer) == (Loaf(name="黑麦", grams=800), '{"name": "黑麦", "grams": 800}')
    assert result.to_dict()["output"] == {"name": "黑麦", "grams": 800, "baked": None}


def test_a_wrong_answer_is_sent_back_with_the_reason():
    model = ScriptedModel(["A rye loaf.", '{"name": "rye", "grams": 0}', '{"name": "rye", "grams": 5}'])
    assert Agent(model, output_type=Loaf).run("Go.").output.grams == 5
    told = [request.messages[-1].content for request in model.requests[1:]]
    assert "not JSON" in told[0] and "grams: Input should be greater than 0" in told[1]


@pytest.mark.parametrize("output_type", [list[int], {"type": "array", "items": {"type": "integer"}}])
def test_any_type_or_schema_will_do_and_a_run_that_never_meets_it_says_so(output_type):
    assert Agent(ScriptedModel(["[1, 2]"]), output_type=output_type).run("Go.").output == [1, 2]
    result = Agent(ScriptedModel(['["a"]'] * 3), output_type=output_type).run("Go.")
    assert (result.status, result.answer, result.output) == ("invalid_output", "", None)


@pytest.mark.parametrize("output_type", [{"type": "loaf"}, ScriptedModel])
def test_what_is_no_schema_is_refused(output_type):
    with pytest.raises(UsageError):
        Agent(ScriptedModel([]), output_type=output_type)


class Line(BaseModel):
    sku: str
    grams: float


class Bill(BaseModel):
    id: str | None
    total: float | None
    lines: list[Line] = []
    stars: float = Field(0, le=5)


BILL = "Bill Z 4410: 2 of RY-80, at 1,250.50 each, 800 g."


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ({"id": "z-4410", "total": 2501, "stars": 4.5}, {"id": "z-4410", "total": 2501}),
        ({"id": "Z-441", "total": 1250.5}, {"id": None, "total": 1250.5}),
        ({"id": "unknown", "total": 2500}, {"id": None, "total": None}),
    ],
)
def test_an_id_or_figure_that_the_input_lacks_is_left_empty(given, kept):
    bill = Agent(ScriptedModel([json.dumps(given)]), output_type=Bill).run(BILL).output
    assert bill.model_dump(include={"id", "total"}) == kept


def test_one_that_cannot_be_empty_is_rejected():
    def bill(sku, grams):
        return json.dumps({"id": None, "total": None, "lines": [{"sku": sku, "grams": grams}]})

    model = ScriptedModel([bill("RY-81", 800), bill("RY-80", 750), bill("RY-80", 800)])
    assert Agent(model, output_type=Bill).run(BILL).output.lines == [Line(sku="RY-80", grams=800)]
    assert "lines.0.sku that stands nowhere" in model.requests[1].messages[-1].content
    assert (
        Agent(ScriptedModel([bill("RY-81", 800)] * 3), output_type=Bill).run(BILL).status == "invalid_output"
    )


def test_figures_that_the_user_wants_made_up_are_left_alone():
    model = ScriptedModel(['{"name": "rye", "grams": 640}', "own"])
    model.live = True
    assert Agent(model, output_type=Loaf, calling="guided").run("Invent a loaf for 2027.").output.grams == 640


class Verdict(BaseModel):
    colours: list[Literal["red", "蓝"]] = Field(min_length=1, max_length=2)
    sure: bool


def test_the_grammar_holds_a_real_model_to_the_shape(tiny):
    events = []
    result = Agent(EmbeddedModel(tiny), output_type=Verdict).run("Write a poem.", on_event=events.append)
    assert isinstance(result.output, Verdict)
    assert "reply_discarded" not in [event.type for event in events]


def test_a_stream_ends_with_the_output_too():
    stream = Agent(ScriptedModel(["[1, 2]"]), output_type=list[int]).stream("Count to two.")
    assert [event.type for event in stream][-1] == "run_ended"
    assert stream.result.output == [1, 2]
