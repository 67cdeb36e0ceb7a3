import asyncio
import json
import socket

import httpx
import pytest

from smalti import Agent
from smalti.errors import ContextOverflow, UsageError
from smalti.models import OpenAICompatible
from smalti.models.chat_refusals import interpret
from support.chat_server import Response, calls, delta, events, refuses, says


def double(n: int):
    return n * 2


def run(server, *responses, model="m", **options):
    server.will(*responses)
    return Agent(OpenAICompatible(base_url=server.url, model=model, **options), tools=[double]).run("Go.")


def part(arguments, name=None, **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


def test_a_call_and_its_result_are_sent_back_paired(server):
    result = run(server, calls("double", n=21), says("42"), api_key="secret-key")
    assert (result.status, result.answer) == ("success", "42")
    *_, request, reply = server.bodies[1]["messages"]
    assert request["tool_calls"][0]["function"] == {"name": "double", "arguments": '{"n": 21}'}
    assert reply == {"role": "tool", "tool_call_id": request["tool_calls"][0]["id"], "content": "42"}
    assert server.headers[0]["Authorization"] == "Bearer secret-key"
    assert {"temperature", "tools", "stream", "stream_options"} <= server.bodies[0].keys()


ONE, TWO = '{"n": 1}', '{"n": 2}'
STREAMS_OF_TWO_CALLS = {
    "interleaved": [
        part('{"n"', "double", id="a", index=0),
        part('{"n"', "double", id="b", index=1),
        part(": 1}", index=0),
        part(": 2}", index=1),
    ],
    "no index": [part('{"n"', "double", id="a"), part(": 1}"), part(TWO, "double", id="b")],
    "always index 0": [part(ONE, "double", id="a", index=0), part(TWO, "double", id="b", index=0)],
    "no ids": [part(ONE, "double", index=0), part(TWO, "double", index=1)],
    "a late id": [part("", "double", index=0), part(ONE, "", id="a", index=0), part(TWO, "double", index=1)],
    "one id twice": [part(ONE, "double", id="a", index=0), part(TWO, "double", id="a", index=1)],
    "objects": [part({"n": 1}, "double", index=0), ": ping", part({"n": 2}, "double", index=1)],
    "in the content": [delta(content="[double(n=1), "), delta(content="double(n=2)]")],
    "in the reasoning": [
        delta(reasoning=f"<function=double>{ONE}</function><function=double>{TWO}</function>")
    ],
}


@pytest.mark.parametrize("quirk", STREAMS_OF_TWO_CALLS)
def test_calls_are_put_together_however_they_are_streamed(server, quirk):
    result = run(server, events(*STREAMS_OF_TWO_CALLS[quirk], delta("stop")), says("Done."))
    assert [call.args for call in result.tool_calls] == [{"n": 1}, {"n": 2}]


def test_a_server_that_does_not_stream(server):
    whole = {"choices": [{"message": {"content": "Hello."}, "finish_reason": "stop"}]}
    assert run(server, Response(json.dumps(whole))).answer == "Hello."


def test_usage_comes_from_the_last_chunk(server):
    usage = {"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 5}}
    result = run(server, events(delta("stop", content="a"), {"choices": [], "usage": usage}))
    assert result.usage.model_dump() == {"prompt_tokens": 9, "cached_tokens": 5, "completion_tokens": 2}


def test_reasoning_is_sent_back_within_a_turn(server):
    first = events(delta(reasoning_content="Twice."), part(ONE, "double"), delta("tool_calls"))
    run(server, first, says("2"))
    assert server.bodies[1]["messages"][-2]["reasoning_content"] == "Twice."


@pytest.mark.parametrize("label", ["length", "stop", "tool_calls"])
def test_cut_off_arguments_never_run_and_stay_out_of_the_history(server, label):
    result = run(server, events(part('{"n": 12', "double"), delta(label)), says("Sorry."))
    assert [message.status for message in result.messages if message.role == "tool"] == ["error"]
    assert server.bodies[1]["messages"][-2]["tool_calls"][0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize(
    "fault",
    [
        refuses(503, "loading", retry_after="0"),
        refuses(429, "slow down", retry_after="Wed, 21 Oct 2015 07:28:00 GMT"),
        events(delta(content="Half a sen"), done=False),
        events(delta(content="Half a sen"), {"error": {"message": "worker died"}}),
        refuses(500, "error parsing tool call"),
        says(""),
    ],
)
def test_a_passing_fault_is_survived(server, fault):
    assert run(server, fault, says("Whole.")).answer == "Whole."


@pytest.mark.parametrize(
    ("fault", "status", "advice"),
    [
        (refuses(401, "bad key secret-key"), "model_error", "SMALTI_API_KEY"),
        (refuses(404, "no such model"), "model_error", "base URL"),
        (refuses(400, "m does not support tools"), "model_error", "--calling prompted"),
        (refuses(500, "request exceeds the available context size"), "context_overflow", "window"),
        (refuses(429, "come back tomorrow", retry_after="86400"), "model_error", "later"),
        (refuses(502, "the run failed", x_should_retry="false"), "model_error", "the run failed"),
        (Response("<html>Welcome</html>"), "model_error", "base URL"),
        (Response('{"status": "ok"}'), "model_error", "base URL"),
    ],
)
def test_a_lasting_fault_is_explained_and_not_sent_again(server, fault, status, advice):
    result = run(server, fault, api_key="secret-key")
    assert (result.status, len(server.bodies)) == (status, 1)
    assert advice in result.error
    assert "secret-key" not in result.error


def test_an_option_that_the_server_refuses_is_dropped(server):
    assert run(server, refuses(400, "Unknown field: chat_template_kwargs"), says("a")).answer == "a"
    assert ["chat_template_kwargs" in body for body in server.bodies] == [True, False]


WANTS_NEWER_NAME = refuses(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")


@pytest.mark.parametrize(("options", "limit"), [({}, 2048), ({"max_completion_tokens": 50}, 50)])
def test_the_limit_on_a_reply_is_kept_under_its_newer_name(server, options, limit):
    assert run(server, WANTS_NEWER_NAME, calls("double", n=1), says("2"), options=options).answer == "2"
    assert [(b.get("max_tokens"), b["max_completion_tokens"]) for b in server.bodies[1:]] == [
        (None, limit)
    ] * 2


def test_a_limit_that_is_refused_by_both_names_is_dropped(server):
    assert (
        run(server, WANTS_NEWER_NAME, refuses(400, "max_completion_tokens is too large"), says("a")).answer
        == "a"
    )
    assert not {"max_tokens", "max_completion_tokens"} & server.bodies[-1].keys()


@pytest.mark.parametrize(
    "said",
    [
        "request (9000 tokens) exceeds the available context size (4096 tokens), try increasing it",
        json.dumps({"type": "exceed_context_size_error", "n_prompt_tokens": 9000, "n_ctx": 4096}),
        "input length (9000 tokens) exceeds the model's maximum context length (4096 tokens)",
        "This model's maximum context length is 4096 tokens.",
        "You passed 9000 input tokens. However, the model's context length is only 4096 tokens",
        "The decoder prompt (length 9000) is longer than the maximum model length of 4096.",
        "The input (9000 tokens) is longer than the model's context length (4096 tokens).",
    ],
)
def test_each_servers_overflow_is_known_and_tells_the_window(said):
    error = interpret("server", 400, json.dumps({"error": said}), httpx.Headers())
    assert (type(error), error.window) == (ContextOverflow, 4096)


@pytest.mark.parametrize(
    "said",
    [
        "The model produced output that does not match the expected peg-native format",
        "XML syntax error on line 3: element <parameter> closed by </function>",
        "expected element type <function> but have <parameter>",
        "failed to parse JSON: unexpected end of JSON input",
        "empty function name",
        'llama-server returned invalid tool call arguments for "double": unexpected end of JSON input',
    ],
)
def test_the_model_is_told_of_a_call_that_the_server_could_not_parse(server, said):
    assert run(server, refuses(500, said), says("Whole.")).answer == "Whole."
    assert "Write it again" in server.bodies[1]["messages"][-1]["content"]


def test_llama_cpps_router_is_asked_for_the_models_own_window(server):
    server.answers_gets = False
    server.pages = {
        "/props": {"role": "router", "default_generation_settings": {"n_ctx": 0}},
        "/props?model=m": {"default_generation_settings": {"n_ctx": 4096}},
    }
    assert asyncio.run(OpenAICompatible(server.url, "m").find_window()) == 4096


@pytest.mark.parametrize("model", ["Qwen/Qwen3-1.7B", "Qwen3.5-4B", "SmolLM3-3B"])
def test_every_family_runs_at_temperature_zero_with_no_penalty(server, model):
    run(server, says("a"), model=model)
    assert (server.bodies[0]["temperature"], server.bodies[0].get("presence_penalty")) == (0, None)


def test_a_server_that_is_down():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"
        result = Agent(OpenAICompatible(url, retries=0)).run("Hello.")
    assert result.status == "model_error"
    assert f"Cannot reach {url}" in result.error


@pytest.mark.parametrize("url", ["localhost:8080", "ftp://host", "http://", "http://host:port"])
def test_what_is_no_url_is_refused(url):
    with pytest.raises(UsageError, match="not a base URL"):
        OpenAICompatible(url)


def test_half_a_character_does_not_stop_a_request(server):
    server.will(says("Fine."))
    assert Agent(OpenAICompatible(server.url)).run("bad \udcff byte").answer == "Fine."
    assert server.bodies[0]["messages"][-1]["content"] == "bad ? byte"
