import asyncio
import json
import re
from dataclasses import replace

import pytest
import regex
from pydantic import BaseModel

from smalti import Agent
from smalti.agent import Extension
from smalti.messages import UserMessage
from smalti.models import Ollama, OpenAICompatible, Request
from smalti.models.constraints.patterns import string_schema
from smalti.skills import toolset
from smalti.specialists.prompt import Prompt
from support.command import smalti
from support.grammars import specialists_grammars

BRIEF = {"max_tokens": 150}


@pytest.fixture(params=["ollama", "ollama's /v1", "llama.cpp"])
def model(request, tiny):  # `tiny` must be fetched before the test has a home of its own
    if request.param == "llama.cpp":
        return OpenAICompatible(request.getfixturevalue("llama_server"), options=BRIEF, timeout=60)
    url = request.getfixturevalue("ollama")
    if request.param == "ollama":
        return Ollama("tiny", url, options={"num_predict": 150, "num_ctx": 4096}, timeout=60)
    return OpenAICompatible(f"{url}/v1", "tiny", options=BRIEF, timeout=60)


def asking(model, ask):
    async def asked():
        assert await model.find_calling() == "guided"
        async with model.connect() as complete:
            return await ask(lambda purpose, request: complete(request, lambda text: None))

    return asyncio.run(asked())


def test_a_model_that_cannot_call_tools_by_itself_makes_a_valid_call(model):
    cities = []

    def weather(city: str) -> str:
        """Today's weather in a city."""
        cities.append(city)
        return "Sunny"

    class MustCall(Extension):
        async def around_reply(self, facts, proceed):
            return await proceed(replace(facts, must_call=True))

    agent = Agent(model, [weather], max_steps=2, extensions=[MustCall()])
    agent.run("Is it sunny in Paris today?")
    assert "Paris" in cities


def test_a_typed_answer_is_valid(model):
    class Capital(BaseModel):
        city: str

    assert Agent(model, output_type=Capital).run("What is the capital of France?").output.city


def test_the_default_tools_schema_is_taken(model, workspace):
    result = Agent(model, toolset("default,web"), max_steps=1, workspace=workspace).run("Hello\n\nthere")
    assert result.status != "model_error", result.error


def test_a_choice_comes_with_its_odds(model):
    judge = Prompt(
        "judge", "Reply yes or no.", [("Is snow hot?", "no"), ("Is ice cold?", "yes")], most_tokens=2
    )
    assert 0 < asking(model, lambda consult: judge.chance_of_yes(consult, "Is fire hot?")) < 1


def test_each_specialists_reply_keeps_to_its_grammar(model, workspace):
    for name, (grammar, _, _) in specialists_grammars(workspace).items():
        request = Request([UserMessage(content="Go.")], grammar=grammar, sampling={"max_tokens": 8})
        reply = asking(model, lambda consult, request=request: consult("", request))
        schema, written = string_schema(grammar), json.dumps(reply.text, ensure_ascii=False)[1:-1]
        pattern = schema.get("pattern") or "|".join(
            re.escape(json.dumps(w, ensure_ascii=False)[1:-1]) for w in schema["enum"]
        )
        assert written and regex.fullmatch(pattern, written, partial=reply.cut_off, timeout=20), (
            name,
            reply.text,
        )


def test_an_overflow_is_known_for_one(llama_server, ollama):
    for model in (OpenAICompatible(llama_server), Ollama("tiny", ollama, window=4096)):
        result = Agent(model).run("word " * 9000)
        assert result.status == "context_overflow", result.error


@pytest.mark.parametrize(("name", "remedy"), [("absent", "`ollama pull absent`"), ("bare", "Add a TEMPLATE")])
def test_ollamas_faults_name_their_remedy(ollama, name, remedy):
    result = Agent(Ollama(name, ollama)).run("Hello")
    assert result.status == "model_error" and remedy in result.error


def test_a_running_ollamas_models_are_listed(ollama, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", ollama)
    assert "ollama:tiny:latest" in smalti("models", "list").stdout
