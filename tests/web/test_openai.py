import asyncio
import json
import threading

import httpx
import openai
import pydantic_ai
import pytest
from pydantic import BaseModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from smalti.models.engine import running_engines
from support.chat_server import calls, delta, events, pauses, refuses, says, unbriefed
from support.served import until

HELLO = [{"role": "user", "content": "Hello"}]


def offered(name="weather", **properties):
    properties = properties or {"city": {"type": "string"}, "days": {"type": "integer", "maximum": 7}}
    parameters = {"type": "object", "properties": properties, "required": list(properties)[:1]}
    return [{"type": "function", "function": {"name": name, "parameters": parameters}}]


def client_of(app):
    return openai.OpenAI(base_url=f"{app.url}/v1", api_key=app.token, max_retries=0)


@pytest.fixture(params=["whole", "streamed"])
def ask(request):
    def ask(app, messages=HELLO, model="smalti", **more):
        completions = client_of(app).chat.completions
        if request.param == "whole":
            return completions.create(model=model, messages=messages, **more)
        with completions.stream(
            model=model, messages=messages, stream_options={"include_usage": True}, **more
        ) as s:
            for _ in s:
                pass
            return s.current_completion_snapshot

    return ask


def calls_of(completion):
    assert completion.choices[0].finish_reason == "tool_calls"
    return [
        (c.function.name, json.loads(c.function.arguments)) for c in completion.choices[0].message.tool_calls
    ]


def test_models_are_listed_and_a_wrong_key_is_refused(app):
    assert [model.id for model in client_of(app).models.list()] == ["smalti", "scripted"]
    assert client_of(app).models.retrieve("smalti").object == "model"
    with pytest.raises(openai.AuthenticationError):
        client_of(app).with_options(api_key="wrong").models.list()


def test_smalti_is_the_whole_agent(app, server, write, ask):
    write("a.txt", "rye")
    counted = {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 2}}
    remark = events(delta(content="Let me look."), counted, done=False)
    remark.body += calls("read_file", path="a.txt").body
    server.will(remark, events(delta(content="It says"), delta("stop", content=" rye."), counted))
    earlier = [{"role": "developer", "content": "Be dry."}, *HELLO, {"role": "assistant", "content": "Hi."}]
    completion = ask(app, [*earlier, {"role": "user", "content": [{"type": "text", "text": "Read a.txt"}]}])
    choice, sent = completion.choices[0], server.bodies[-1]["messages"]
    assert (choice.message.content, choice.finish_reason, completion.usage.total_tokens) == (
        "It says rye.",
        "stop",
        24,
    )
    assert "Be dry." in sent[0]["content"] and [unbriefed(m["content"]) for m in sent[1:4]] == [
        "Hello",
        "Hi.",
        "Read a.txt",
    ]
    assert sent[-1]["content"] == "rye"


@pytest.mark.parametrize(("yes", "text"), [(False, "rye"), (True, "oats")])
def test_the_agent_changes_a_file_only_under_yes(serve, server, write, yes, text):
    file = write("a.txt", "rye")
    server.will(calls("write_file", path="a.txt", content="oats"), says("Done."))
    client_of(serve(yes=yes)).chat.completions.create(model="smalti", messages=HELLO)
    assert file.read_text() == text


def test_any_other_name_is_the_bare_model_with_the_callers_sampling(app, server, ask):
    server.will(events(delta("length", content="One two")))
    choice = ask(app, model="local", max_completion_tokens=2, temperature=0.5, stop="END").choices[0]
    assert (choice.message.content, choice.finish_reason) == ("One two", "length")
    (body,) = server.bodies
    assert (body["max_tokens"], body["temperature"], body["stop"], "tools" in body) == (
        2,
        0.5,
        ["END"],
        False,
    )


@pytest.mark.parametrize(
    "written",
    [
        calls("weather", city="York", days="2"),
        says('<tool_call>{"name": "weather", "arguments": {"city": "York", "days": 2,}}</tool_call>'),
        says('```json\n{"name": "weather", "arguments": {"city": "York", "days": 2}}\n```'),
    ],
)
def test_however_a_call_was_written_it_comes_back_well_formed(app, server, ask, written):
    server.will(written)
    completion = ask(app, tools=offered())
    assert calls_of(completion) == [("weather", {"city": "York", "days": 2})]
    assert not completion.choices[0].message.content
    assert [tool["function"]["name"] for tool in server.bodies[0]["tools"]] == ["weather"]


def test_a_call_that_breaks_its_schema_or_is_cut_off_never_comes_back(app, server, ask):
    server.will(
        calls("wether", city="York"), calls("weather", city="York", days=9), calls("weather", city="York")
    )
    assert calls_of(ask(app, tools=offered())) == [("weather", {"city": "York"})]
    assert "maximum of 7" in server.bodies[-1]["messages"][-1]["content"]
    server.will(events(delta("length", content='<tool_call>{"name": "weather", "arguments": {"city": "Yo')))
    choice = ask(app, tools=offered()).choices[0]
    assert (choice.finish_reason, choice.message.tool_calls or None) == ("length", None)


@pytest.mark.parametrize(
    ("name", "parameter"), [("get-time.now", "time-zone"), ("2fa", "$the code"), ("a", "城市")]
)
def test_guided_takes_any_names_that_openai_does(serve, server, name, parameter):
    def as_the_grammar_has_it(body):
        shown = body["messages"][0]["content"].partition("Tools:\n")[2].partition(":")[0]
        return says(f'Tool: {shown}="x")')

    server.will(as_the_grammar_has_it)
    completion = client_of(serve(calling="guided")).chat.completions.create(
        model="local", messages=HELLO, tools=offered(name, **{parameter: {"type": "string"}})
    )
    assert calls_of(completion) == [(name, {parameter: "x"})]


def test_tool_choice_and_single_calls_are_kept_to(serve, server):
    create = client_of(serve(calling="guided")).chat.completions.create
    both = [*offered(), *offered("tide")]
    server.will(says("Answer: No."), says('Tool: tide(city="A")\ntide(city="B")'))
    named = {"type": "function", "function": {"name": "tide"}}
    completion = create(model="m", messages=HELLO, tools=both, tool_choice=named, parallel_tool_calls=False)
    assert calls_of(completion) == [("tide", {"city": "A"})]
    assert "Answer:" not in server.bodies[0]["grammar"] and "weather" not in server.bodies[0]["grammar"]
    server.will(says("Hello."))
    assert (
        create(model="smalti", messages=HELLO, tools=both, tool_choice="none").choices[0].message.content
        == "Hello."
    )
    assert "grammar" not in server.bodies[-1]


@pytest.mark.parametrize(("mode", "reason"), [("auto", "stop"), ("required", "tool_calls")])
def test_tool_choice_may_allow_some_of_the_tools(app, server, mode, reason):
    server.will(says("No."), calls("tide", city="A"))
    allowed = {"mode": mode, "tools": [{"type": "function", "function": {"name": "tide"}}]}
    completion = client_of(app).chat.completions.create(
        model="m",
        messages=HELLO,
        tools=[*offered(), *offered("tide")],
        tool_choice={"type": "allowed_tools", "allowed_tools": allowed},
    )
    assert completion.choices[0].finish_reason == reason
    assert [tool["function"]["name"] for tool in server.bodies[0]["tools"]] == ["tide"]


def test_replies_have_every_field_that_openais_types_require(app, server):
    client = client_of(app).with_options(_extra_kwargs={"_strict_response_validation": True})
    server.will(calls("weather", city="York"))
    asked = {"model": "m", "messages": HELLO, "tools": offered()}
    assert client.models.list().data and client.chat.completions.create(**asked).usage
    *_, last = client.chat.completions.create(**asked, stream=True, stream_options={"include_usage": True})
    assert last.usage and not last.choices


@pytest.mark.parametrize(
    ("schema", "wrong", "right"),
    [
        ({"type": "string", "pattern": r"^\p{L}+$"}, "1", "麦"),
        ({"type": "array", "items": [{"type": "integer"}]}, ["x"], [1]),
        ({"type": "number", "minimum": 0, "exclusiveMinimum": True}, 0, 1),
        ({"type": ["integer", "null"], "default": 5}, "x", None),
    ],
)
def test_schemas_of_any_draft_are_kept_to(app, server, schema, wrong, right):
    server.will(calls("weather", b=1, a=wrong), calls("weather", b=1, a=right))
    completion = client_of(app).chat.completions.create(
        model="m", messages=HELLO, tools=offered(b={}, a=schema)
    )
    assert calls_of(completion) == [("weather", {"b": 1, "a": right})]


def test_a_reference_that_leads_nowhere_is_400(app, server, ask):
    server.will(calls("weather", a=1))
    with pytest.raises(openai.BadRequestError, match="does not hold"):
        ask(app, tools=offered(a={"$ref": "#/$defs/none"}))


@pytest.mark.parametrize("text", ["", '<tool_call>{"name": "x", "arguments": {}}</tool_call>'])
def test_the_bare_model_may_say_anything(app, server, ask, text):
    server.will(says(text))
    assert (ask(app, model="local").choices[0].message.content, len(server.bodies)) == (text, 1)


def test_a_client_does_not_repeat_a_run_that_failed(app, server):
    server.will(refuses(403, "no"))
    with pytest.raises(openai.InternalServerError):
        client_of(app).with_options(max_retries=2).chat.completions.create(model="smalti", messages=HELLO)
    assert len(server.bodies) == 1


def test_a_response_format_is_met(app, server):
    class Loaf(BaseModel):
        grams: int

    server.will(says('{"grams": "many"}'), says('```json\n{"grams": 800}\n```'))
    completion = client_of(app).chat.completions.parse(model="local", messages=HELLO, response_format=Loaf)
    assert completion.choices[0].message.parsed == Loaf(grams=800)


BOMB = {f"d{n}": {"properties": {key: {"$ref": f"#/$defs/d{n + 1}"} for key in "ab"}} for n in range(40)}


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"messages": []}, "messages: List should have at least 1"),
        ({"messages": [*HELLO, {"role": "tool", "tool_call_id": "a", "content": "1"}]}, "no call"),
        (
            {
                "messages": [
                    {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "http://a/b"}}]}
                ]
            },
            "not fetched",
        ),
        ({"n": 2}, "n: "),
        ({"tools": offered() * 2}, "same name"),
        ({"tool_choice": "required"}, "not among the tools"),
        ({"tools": offered(a={"type": "text"})}, "not a JSON Schema"),
        (
            {"tools": [{"function": {"name": "a", "parameters": {"$defs": BOMB, "$ref": "#/$defs/d0"}}}]},
            "10,000 parts",
        ),
    ],
)
def test_a_bad_request_is_400(app, ask, fields, said):
    fields = {
        "extra_body" if name == "tools" else name: {name: v} if name == "tools" else v
        for name, v in fields.items()
    }
    with pytest.raises(openai.BadRequestError, match=said):
        ask(app, **fields)


def test_the_models_failures_have_their_status(app, server, ask):
    server.will(refuses(400, "This model's maximum context length is 100 tokens."))
    with pytest.raises(openai.BadRequestError) as too_long:
        ask(app, model="local")
    assert too_long.value.code == "context_length_exceeded"
    server.will(refuses(403, "not for you"))
    with pytest.raises(openai.InternalServerError, match="not for you"):
        ask(app)


def test_a_stream_that_breaks_goes_on_without_repeating(app, server):
    go_on = threading.Event()

    def breaking(body):
        response = pauses("One two", go_on)(body)
        response.body = (piece for piece in response.body if "[DONE]" not in piece)
        return response

    server.will(breaking, says("One two three."))
    pieces = []
    for chunk in client_of(app).chat.completions.create(model="smalti", messages=HELLO, stream=True):
        if piece := chunk.choices[0].delta.content:
            pieces.append(piece)
            go_on.set()
    assert pieces == ["One two", " three."]


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_ends_the_run(app, server, stream):
    server.will(pauses("Long", threading.Event()))

    async def leave():
        async with httpx.AsyncClient(base_url=app.url, headers=app.headers, trust_env=False) as client:
            asked = {"model": "smalti", "messages": HELLO, "stream": stream}
            asking = asyncio.create_task(client.post("/v1/chat/completions", json=asked))
            await asyncio.to_thread(until, lambda: server.bodies)
            asking.cancel()

    asyncio.run(leave())
    assert server.hung_up.wait(30)
    until(lambda: app.json("runs")[0]["status"] == "interrupted")


def test_the_real_engine_is_freed_by_a_client_that_leaves_and_makes_well_formed_calls(serve, tiny):
    client = client_of(serve(model=str(tiny), base_url=""))
    endless = [{"role": "user", "content": "Count on: " + ", ".join(map(str, range(1, 40)))}]
    with client.chat.completions.create(model="local", messages=endless, stream=True) as stream:
        next(chunk for chunk in stream if chunk.choices[0].delta.content)
    (engine,) = running_engines()
    until(lambda: not engine.slot()["is_processing"])
    assert engine.slot()["next_token"][0]["n_decoded"] < 200
    tools = offered("lamp", state={"enum": ["on", "off"]})
    completion = client.chat.completions.create(
        model="local", messages=HELLO, tools=tools, tool_choice="required"
    )
    assert calls_of(completion)[0] in [("lamp", {"state": "on"}), ("lamp", {"state": "off"})]


def test_pydantic_ai_runs_its_own_tools_and_output_type(serve, server):
    class Stock(BaseModel):
        sacks: int

    def sacks_left(grain: str) -> int:
        return {"rye": 17}[grain]

    app = serve(calling="guided")
    server.will(says('Tool: sacks_left(grain="rye")'), says("Tool: final_result(sacks=17)"))
    model = OpenAIChatModel("local", provider=OpenAIProvider(base_url=f"{app.url}/v1", api_key=app.token))
    agent = pydantic_ai.Agent(model, tools=[sacks_left], output_type=Stock)
    assert asyncio.run(agent.run("How much rye?")).output == Stock(sacks=17)
    assert (
        server.bodies[-1]["messages"][-1]["content"] == "Result of sacks_left:\n17\n\nRequest: How much rye?"
    )


def test_runs_at_the_same_time_are_not_mixed(app, server):
    all_here = threading.Barrier(20)

    def echo(body):
        all_here.wait(60)
        return events(
            *(delta(content=f"{body['messages'][-1]['content']} ") for _ in range(5)), delta("stop")
        )

    async def ask_all():
        async with openai.AsyncOpenAI(base_url=f"{app.url}/v1", api_key=app.token) as client:

            async def one(number):
                messages = [{"role": "user", "content": f"n{number}"}]
                stream = await client.chat.completions.create(model="smalti", messages=messages, stream=True)
                return "".join([chunk.choices[0].delta.content or "" async for chunk in stream])

            return await asyncio.gather(*map(one, range(20)))

    server.will(echo)
    assert asyncio.run(ask_all()) == [" ".join([f"n{number}"] * 5) for number in range(20)]


@pytest.mark.parametrize("stream", [False, True])
def test_the_older_functions_are_called_in_their_own_shape(app, server, stream):
    server.will(calls("weather", city="Oban"), says("Wet."))
    create, more = (
        client_of(app).chat.completions.create,
        {"model": "m", "functions": [offered()[0]["function"]]},
    )
    first = create(messages=HELLO, function_call={"name": "weather"}, stream=stream, **more)
    choices = [chunk.choices[0] for chunk in first] if stream else first.choices
    (call,) = filter(None, ((c.delta if stream else c.message).function_call for c in choices))
    assert (choices[-1].finish_reason, call.arguments) == ("function_call", '{"city": "Oban"}')
    made = [
        {"role": "assistant", "function_call": call.to_dict()},
        {"role": "function", "name": "weather", "content": "Rain"},
    ]
    assert create(messages=[*HELLO, *made], **more).choices[0].message.content == "Wet."
    assert server.bodies[-1]["messages"][-1]["content"] == "Rain"


def test_what_local_servers_take_is_taken(app, server):
    server.will(says("Fine."))
    call = {"id": "call_0", "function": {"name": "weather", "arguments": "{}"}}
    results = [{"role": "tool", "tool_call_id": "call_0", "content": text} for text in ("Sun", "Rain")]
    messages = [{"role": "user", "content": ""}, {"role": "assistant", "tool_calls": [call, call]}, *results]
    more = {"max_tokens": -1, "stop": list("abcde"), "presence_penalty": 0.5}
    app.post("/v1/chat/completions", json={"model": "m", "messages": messages, **more}).raise_for_status()
    (sent,) = server.bodies
    assert (sent["max_tokens"], len(sent["stop"]), sent["presence_penalty"]) == (2048, 5, 0.5)
    assert len({turn["tool_call_id"] for turn in sent["messages"][-2:]}) == 2


def test_a_custom_tools_call_comes_back_as_text(app, server):
    server.will(calls("patch", input="a b"))
    tools = [{"type": "custom", "custom": {"name": "patch"}}]
    reply = client_of(app).chat.completions.create(model="m", messages=HELLO, tools=tools)
    assert reply.choices[0].message.tool_calls[0].custom.input == "a b"


@pytest.mark.parametrize(
    ("body", "start"),
    [
        (
            {"messages": [{"role": "user", "content": [{"type": "video"}]}]},
            "messages.0.content.0.type: Input should be",
        ),
        ({"stop": ["a"] * 65}, "stop: List should have at most 64"),
        ({"tools": [{"type": "custom", "custom": {}}]}, "tools.0.custom.name: Field required"),
    ],
)
def test_an_error_in_a_value_of_several_shapes_names_the_one_that_was_meant(app, body, start):
    response = app.post("/v1/chat/completions", json={"model": "m", "messages": HELLO} | body)
    assert response.json()["error"]["message"].startswith(start)


def test_a_route_that_is_not_served_names_those_that_are(app):
    assert "chat/completions, responses" in app.post("/v1/embeddings", json={}).json()["error"]["message"]
