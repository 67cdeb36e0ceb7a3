import asyncio
import base64
import io

import agents
import docx
import openai
import pytest
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import BaseModel, TypeAdapter

from support.chat_server import calls, delta, events, refuses, says

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = {"type": "function", "name": "weather", "parameters": CITY, "strict": False}


def client_of(app, kind=openai.OpenAI):
    return kind(base_url=f"{app.url}/v1", api_key=app.token, max_retries=0)


@pytest.fixture(params=["whole", "streamed"])
def respond(request, app):
    def respond(given, model="any", **more):
        responses = client_of(app).responses
        if request.param == "whole":
            response = responses.create(model=model, input=given, **more)
        else:
            seen = list(responses.create(model=model, input=given, stream=True, **more))
            for event in seen:
                TypeAdapter(ResponseStreamEvent).validate_python(event.to_dict())
            assert [event.sequence_number for event in seen] == list(range(len(seen)))
            response = seen[-1].response
            assert (
                "".join(e.delta for e in seen if e.type == "response.output_text.delta")
                == response.output_text
            )
        return Response.model_validate(response.to_dict())

    return respond


def test_the_agent_answers_with_its_assurance_and_evidence(respond, server):
    server.will(calls("calculator", expression="17 * 23"), says("It is 391."))
    response = respond("What is 17 * 23?", "smalti")
    assert (response.status, response.output_text, response.assurance) == (
        "completed",
        "It is 391.",
        "checked",
    )
    assert response.evidence[0]["kind"] == "calculation"


@pytest.mark.parametrize("way", ["items", "previous", "references"])
def test_a_call_comes_back_and_its_result_is_taken(respond, server, way):
    server.will(calls("weather", city="北京"), says("Sunny."))
    asked = {"role": "user", "content": [{"type": "input_text", "text": "Weather in 北京?"}]}
    first = respond([asked], tools=[WEATHER], instructions="Be brief.")
    (call,) = first.output
    assert (call.name, call.arguments) == ("weather", '{"city": "北京"}')
    result = {"type": "function_call_output", "call_id": call.call_id, "output": "Sun"}
    earlier = {
        "items": [asked, call.to_dict()],
        "references": [asked, {"type": "item_reference", "id": call.id}],
    }
    more = {"previous_response_id": first.id} if way == "previous" else {}
    assert respond([*earlier.get(way, []), result], tools=[WEATHER], **more).output_text == "Sunny."
    assert [turn["role"] for turn in server.bodies[-1]["messages"]] == ["system", "user", "assistant", "tool"]


def test_a_custom_tool_takes_free_text(respond, server):
    server.will(calls("patch", input="a\nb"), says("Done."))
    tools = [{"type": "custom", "name": "patch"}]
    first = respond("Mend it.", tools=tools)
    assert (first.output[0].type, first.output[0].input) == ("custom_tool_call", "a\nb")
    result = {"type": "custom_tool_call_output", "call_id": first.output[0].call_id, "output": "ok"}
    assert respond([result], tools=tools, previous_response_id=first.id).output_text == "Done."


def test_a_reply_at_its_limit_is_incomplete(respond, server):
    server.will(events(delta(content="Once upon"), delta("length")))
    response = respond("A story.", max_output_tokens=16)
    assert (response.status, response.incomplete_details.reason) == ("incomplete", "max_output_tokens")
    assert server.bodies[0]["max_tokens"] == 16


def test_a_failure_after_the_first_words_ends_the_stream_as_failed(app, server):
    server.will(events(delta(content="Once upon"), done=False), refuses(400, "No."))
    last = list(client_of(app).responses.create(model="any", input="A story.", stream=True))[-1]
    assert last.type == "response.failed" and "No." in last.response.error.message


def test_the_official_clients_helpers_parse_and_stream(app, server):
    class Place(BaseModel):
        city: str

    server.will(says('{"city": "Oban"}'))
    with client_of(app).responses.stream(model="any", input="Oban?", text_format=Place) as stream:
        assert stream.get_final_response().output_parsed == Place(city="Oban")


def test_the_agents_sdk_finishes_a_streamed_run_with_a_tool(app, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{app.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", app.token)
    agents.set_tracing_disabled(True)  # it would send its traces to OpenAI
    server.will(calls("weather", city="Oban"), lambda body: says(f"It is {body['messages'][-1]['content']}."))

    @agents.function_tool
    def weather(city: str) -> str:
        """Today's weather."""
        return f"wet in {city}"

    async def run():
        result = agents.Runner.run_streamed(agents.Agent(name="Helper", tools=[weather]), "Weather in Oban?")
        return [
            event.name async for event in result.stream_events() if hasattr(event, "name")
        ], result.final_output

    assert asyncio.run(run()) == (
        ["tool_called", "tool_output", "message_output_created"],
        "It is wet in Oban.",
    )


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"tools": [{"type": "web_search"}]}, 400, "tools.0"),
        ({"previous_response_id": "resp_1"}, 404, "whole conversation"),
        (
            {"input": [{"type": "function_call_output", "output": "x"}]},
            400,
            "input.0.call_id: Field required",
        ),
        (
            {"input": [{"role": "user", "content": [{"type": "input_file", "file_id": "f"}]}]},
            400,
            "file_data",
        ),
        ({"background": True}, 400, "background"),
    ],
)
def test_what_cannot_be_done_is_named(app, body, status, words):
    response = app.post("/v1/responses", json={"model": "any", "input": "Hi"} | body)
    assert response.status_code == status and words in response.json()["error"]["message"]


def test_a_response_that_is_not_to_be_stored_is_not(app, server):
    server.will(says("Hello."))
    responses = client_of(app).responses
    with pytest.raises(openai.NotFoundError):
        responses.create(
            model="m",
            input="Go",
            previous_response_id=responses.create(model="m", input="Hi", store=False).id,
        )


def test_an_attached_file_is_read_by_both_apis(app, server):
    document, saved = docx.Document(), io.BytesIO()
    document.add_paragraph("押金是 900 元。")
    document.save(saved)
    file = {
        "filename": "../lease.docx",
        "file_data": f"data:x/y;base64,{base64.b64encode(saved.getvalue()).decode()}",
    }
    server.will(says("900"))
    client_of(app).responses.create(
        model="m", input=[{"role": "user", "content": [{"type": "input_file", **file}]}]
    )
    parts = [{"type": "text", "text": "Deposit?"}, {"type": "file", "file": file}]
    client_of(app).chat.completions.create(model="m", messages=[{"role": "user", "content": parts}])
    assert ["押金是 900 元。" in body["messages"][-1]["content"] for body in server.bodies] == [True, True]
    file["file_data"] = "AAAA"
    with pytest.raises(openai.BadRequestError, match="cannot be read"):
        client_of(app).chat.completions.create(model="m", messages=[{"role": "user", "content": parts}])
