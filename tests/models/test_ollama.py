import json

import pytest

from smalti import Agent
from smalti.messages import Media, Usage
from smalti.models import Ollama, OpenAICompatible, choose_model
from support.chat_server import Response


def lines(*chunks):
    body = "".join(f"{json.dumps(chunk, ensure_ascii=False)}\n" for chunk in chunks)
    return Response(body, headers={"Content-Type": "application/x-ndjson"})


def part(**message):
    return {"message": {"role": "assistant", "content": "", **message}, "done": False}


def end(reason="stop"):
    return part() | {"done": True, "done_reason": reason, "prompt_eval_count": 30, "eval_count": 4}


def look(n: int):
    return Media(mime_type="image/png", data="AAAA") if n == 2 else n


def test_the_window_is_set_and_calls_results_and_pictures_take_ollamas_form(server):
    calls = [
        part(tool_calls=[{"function": {"index": 0, "name": "look", "arguments": {"n": n}}}]) for n in (1, 2)
    ]
    server.will(
        lines(part(thinking="Hm."), *calls, end()), lines(part(content="好\u2028"), part(content="的"), end())
    )
    result = Agent(Ollama("qwen3:4b", server.url), [look]).run("Go.")
    assert (result.answer, result.usage) == ("好\u2028的", Usage(prompt_tokens=60, completion_tokens=8))
    body = server.bodies[1]
    assert server.paths == ["/api/chat"] * 2
    assert (body["think"], body["truncate"], body["shift"]) == (False, False, False)
    assert body["options"] == {
        "temperature": 0,
        "top_p": 1,
        "num_predict": 2048,
        "num_ctx": 8192,
        "repeat_penalty": 1,
        "presence_penalty": 0,
    }
    asked, first, _, picture = body["messages"][2:]
    assert ([c["function"]["arguments"] for c in asked["tool_calls"]], asked["thinking"]) == (
        [{"n": 1}, {"n": 2}],
        "Hm.",
    )
    assert (first["tool_name"], first["content"], picture["images"]) == ("look", "1", ["AAAA"])


@pytest.mark.parametrize(
    "fault",
    [
        lines(part(content="The answer")),
        Response(lines(part(content="The answer")).body + '{"message": {"con'),
        lines(part(content="The answer"), {"error": "the runner stopped"}),
        lines(part(content="The answer"), end("length")),
        Response('{"error": "server busy"}', 503),
        Response('{"error": "\\"m\\" does not support thinking"}', 400),
    ],
)
def test_a_fault_is_got_past(server, fault):
    server.will(fault, lines(part(content="Done."), end()))
    assert Agent(Ollama("m", server.url)).run("Go.").answer == "Done."
    assert server.bodies[-1]["options"]["num_ctx"] == 8192


def test_which_names_and_addresses_mean_ollama(monkeypatch):
    monkeypatch.setenv("SMALTI_CONTEXT", "4096")
    monkeypatch.setenv("OLLAMA_HOST", "box")
    model = choose_model("ollama:qwen3:4b")
    assert (model.name, model.base_url, model.options["num_ctx"]) == ("qwen3:4b", "http://box:11434", 4096)
    assert type(choose_model("m", "http://localhost:11434/")) is Ollama
    assert type(choose_model("m", "http://localhost:11434/v1")) is OpenAICompatible


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        (":8000", "http://127.0.0.1:8000"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("http://0.0.0.0:8000", "http://127.0.0.1:8000"),
        ("[::]:8000", "http://[::1]:8000"),
        ("::1", "http://[::1]:11434"),
        ("[::1]", "http://[::1]:11434"),
        ('"box:8000"', "http://box:8000"),
        ("box/", "http://box:11434"),
        ("box:8000/ollama", "http://box:8000/ollama"),
        ("https://box", "https://box"),
        ("https://me:word@box:8000", "https://me:word@box:8000"),
        ("ollama.com", "https://ollama.com"),
    ],
)
def test_the_host_variable_is_read_as_ollama_reads_it(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert Ollama("m").base_url == url
