"""Guided calling on each kind of server, and the grammars that it sends."""

import json
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import jsonschema
import llguidance
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from smalti import Agent
from smalti.calling.guided.allowed import Allowed
from smalti.calling.guided.grammar import literal
from smalti.calling.guided.json_forms import Step
from smalti.errors import UsageError
from smalti.messages import AssistantMessage, ToolCall
from smalti.models import OpenAICompatible
from smalti.models.constraints.patterns import as_one_lexeme, string_schema
from smalti.models.constraints.proof import WORD
from smalti.skills import calculator, toolset
from smalti.tools import Doubt, Tool
from support.chat_server import delta, events, refuses, says
from support.grammars import specialists_grammars, steps_grammars

GRAMMAR_IN = {
    "llamacpp": lambda body: body["grammar"],
    "vllm": lambda body: body["structured_outputs"]["grammar"],
    "sglang": lambda body: body["ebnf"],
}
LM_STUDIO = "organization_owner"
CALL = {"calls": [{"action": "calculator", "arguments": {"expression": "17 * 23"}}]}


def owned_by(server, owner, *replies, name="m"):
    server.pages["/v1/models"] = {"data": [{"id": name, "owned_by": owner}]}
    server.will(*(says(reply) if isinstance(reply, str) else reply for reply in replies))
    return OpenAICompatible(server.url, retries=0)


def thinks(text, finish="stop"):
    return events(delta(reasoning_content=text), delta(finish))


@pytest.mark.parametrize("owner", GRAMMAR_IN)
def test_each_server_is_sent_the_grammar_in_its_own_field(server, owner):
    model = owned_by(server, owner, WORD, 'Tool: calculator(expression="17 * 23")', "Answer: It is 391.")
    result = Agent(model, [calculator]).run("What is 17 * 23?")
    assert (result.answer, result.assurance, result.model) == ("It is 391.", "checked", "m")
    assert "calculator(" in GRAMMAR_IN[owner](server.bodies[1])
    for body in server.bodies:
        assert len({"grammar", "structured_outputs", "ebnf", "response_format", "tools"} & body.keys()) == 1


@pytest.mark.parametrize("give", [says, thinks])
def test_a_server_that_takes_schemas_is_shown_and_asked_for_json(server, give):
    replies = [WORD, CALL, {"calls": [], "reply": 'It is "391".'}]
    model = owned_by(server, LM_STUDIO, *(give(json.dumps(reply)) for reply in replies))
    result = Agent(model, [calculator]).run("What is 17 * 23?")
    assert (result.answer, result.assurance) == ('It is "391".', "checked")
    for body, reply in zip(server.bodies, replies, strict=True):
        jsonschema.validate(reply, body["response_format"]["json_schema"]["schema"])
    shown = [
        json.loads(turn["content"]) for turn in server.bodies[-1]["messages"] if turn["role"] == "assistant"
    ]
    assert shown[-1] == CALL and "Tool:" not in json.dumps(server.bodies[-1]["messages"])


def test_a_long_answer_in_json_streams_as_plain_text(server):
    answer = '第一行 "quoted" 😀\n' * 30 + "End."
    written = json.dumps({"calls": [], "reply": answer})
    pieces = events(*(delta(content=written[n : n + 5]) for n in range(0, len(written), 5)), delta("stop"))
    stream = Agent(owned_by(server, LM_STUDIO, f'"{WORD}"', pieces), [calculator]).stream("Tell me a story.")
    shown = [event.text for event in stream if event.type == "text_delta"]
    assert len(shown) > 20 and "".join(shown) == stream.result.answer == answer


@pytest.mark.parametrize("reason", ["length", "stop"])
def test_a_call_in_json_that_is_cut_off_is_not_made(server, reason):
    cut = events(delta(content=json.dumps(CALL)[:-7]), delta(reason))
    result = Agent(owned_by(server, LM_STUDIO, f'"{WORD}"', cut), [calculator]).run("What is 17 * 23?")
    assert result.status == "unreadable_replies"
    assert all(m.status == "error" for m in result.messages if m.role == "tool")


def test_a_server_is_proved_once_for_many_runs_and_commands(server):
    model = owned_by(server, "vllm", lambda body: says(WORD if WORD in json.dumps(body) else "Hello."))
    with ThreadPoolExecutor(4) as pool:
        assert {result.answer for result in pool.map(Agent(model).run, ["Hi"] * 4)} == {"Hello."}
    Agent(OpenAICompatible(server.url)).run("Hi")
    assert [WORD in json.dumps(body) for body in server.bodies] == [True] + [False] * 5


@pytest.mark.parametrize("calling", [None, "guided"])
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (says("Hello!"), "ignored"),
        (refuses(400, "Invalid grammar specification."), "refused"),
        (thinks("The user wants", "length"), "thinks first"),
    ],
)
def test_a_server_that_does_not_obey_is_named_and_gets_native_calls(server, caplog, calling, reply, cause):
    agent = Agent(owned_by(server, "vllm", reply, "Hello."), [calculator], calling=calling)
    assert [agent.run("Hi").answer for _ in range(2)] == ["Hello."] * 2
    (warning,) = [record.message for record in caplog.records if record.levelno == logging.WARNING]
    assert "Using native calls, since vLLM" in warning and cause in warning
    assert all("tools" in body and "structured_outputs" not in body for body in server.bodies[1:])


def test_a_server_that_stops_obeying_gives_an_error_and_is_proved_again(server, write, workspace):
    write("lease.md", "The deposit is 900.")
    agent = Agent(
        owned_by(server, LM_STUDIO, f'"{WORD}"', "The deposit is 30."), toolset(), workspace=workspace
    )
    first, second = (agent.run("What is the deposit?") for _ in range(2))
    assert first.status == "model_error" and "did not keep to the JSON schema" in first.error
    assert agent.model.calling == "native" and second.assurance != "checked"


def test_the_specialists_work_through_a_schema(server, write, workspace):
    write("lease.md", "The deposit is 900 euros.")
    replies = [WORD, "lookup", "Words: 900 euros\nAnswer: The deposit is 900 euros.", "yes"]
    model = owned_by(server, LM_STUDIO, *map(json.dumps, replies))
    result = Agent(model, toolset(), workspace=workspace).run("What is the deposit?")
    assert (result.answer, result.assurance) == ("The deposit is 900 euros.", "checked")
    for body, reply in zip(server.bodies, replies, strict=True):
        jsonschema.validate(reply, body["response_format"]["json_schema"]["schema"])


def test_an_unknown_server_gets_native_calls_and_no_trial_unless_its_kind_is_named(
    server, caplog, monkeypatch
):
    Agent(owned_by(server, "a-proxy", "Hello."), [calculator]).run("Hi")
    assert ["tools" in body for body in server.bodies] == [True] and not caplog.records
    Agent(OpenAICompatible(server.url), [calculator], calling="guided").run("Hi")
    assert "may ignore the grammar" in caplog.text and len(server.bodies) == 2
    monkeypatch.setenv("SMALTI_SERVER", "sglang")
    Agent(owned_by(server, "a-proxy", WORD, "Answer: Hello."), [calculator]).run("Hi")
    assert all("ebnf" in body for body in server.bodies[2:])
    with pytest.raises(UsageError, match="LM Studio"):
        OpenAICompatible(server.url, server="other")


def test_a_named_strategy_asks_the_server_nothing_more(server):
    Agent(owned_by(server, "vllm", "Hello."), [calculator], calling="native").run("Hi")
    assert server.paths == ["/v1/chat/completions"]


def test_the_only_model_of_a_server_gets_what_its_family_needs(server):
    Agent(owned_by(server, "vllm", WORD, "Hello.", name="Qwen/Qwen3-4B")).run("Hi")
    assert (server.bodies[-1]["model"], server.bodies[-1]["reasoning_effort"]) == ("Qwen/Qwen3-4B", "none")


@pytest.mark.parametrize(
    ("owner", "refusal", "remedy"),
    [
        (
            LM_STUDIO,
            refuses(
                400, "The number of tokens to keep from the initial prompt is greater than the context length"
            ),
            "higher context length",
        ),
        (
            "sglang",
            refuses(400, "Input length (900 tokens) exceeds the maximum allowed length (500 tokens)"),
            "--context-length",
        ),
        ("vllm", refuses(400, "This model's maximum context length is 512 tokens."), "--max-model-len"),
        (
            "vllm",
            refuses(400, "You must provide a chat template if the tokenizer does not define one."),
            "--chat-template",
        ),
        ("library", refuses(404, "model 'llama9' not found"), "`ollama pull llama9`"),
        (
            "library",
            refuses(500, "model requires more system memory (9 GiB) than is available"),
            "smaller model",
        ),
        (LM_STUDIO, thinks("Hmm, " * 20, "length"), "Turn it off in the server's own settings"),
    ],
)
def test_an_error_names_its_remedy(server, owner, refusal, remedy):
    assert remedy in Agent(owned_by(server, owner, refusal)).run("Hi").error


def test_a_step_allows_in_json_what_it_allows_in_its_grammar():
    tools = {tool.name: tool for tool in map(Tool, toolset())}
    schema = Step(tools, Allowed({"read_file": {"path": Doubt("", ["a.txt"])}}, False, 1)).schema
    good, bad = ({"action": "read_file", "arguments": {"path": path}} for path in ("a.txt", "b.txt"))
    replies = [
        {"calls": [good]},
        {"calls": [bad]},
        {"calls": [good, good]},
        CALL,
        {"calls": [], "reply": "No."},
    ]
    is_valid = jsonschema.Draft202012Validator(schema).is_valid
    assert list(map(is_valid, replies)) == [True, False, False, False, False]


@given(st.dictionaries(st.from_regex(r"[a-z_]+", fullmatch=True), st.text() | st.lists(st.integers())))
def test_any_call_is_shown_in_json_as_it_was_made(arguments):
    text, step = f"Tool: {ToolCall(name='f', args=arguments)}", Step({}, Allowed({}))
    assert step.as_text(json.loads(step.reworded(AssistantMessage(content=text)).content)) == text


def by_pattern(grammar):
    schema = string_schema(grammar)
    if "enum" in schema:
        return schema["enum"].__contains__
    return lambda text: bool(regex.fullmatch(schema["pattern"], json.dumps(text, ensure_ascii=False)[1:-1]))


class Bytes:
    eos_token_id, bos_token_id, special_token_ids = 256, None, (256,)
    tokens = (*(bytes([byte]) for byte in range(256)), b"<end>")

    def __call__(self, text):
        return list(text if isinstance(text, bytes) else text.encode())


def by_llguidance(grammar):
    vocabulary = llguidance.LLTokenizer(llguidance.TokenizerWrapper(Bytes()))
    fresh = llguidance.LLMatcher(
        vocabulary, llguidance.grammar_from("gbnf", as_one_lexeme(grammar)), log_level=0
    )
    assert not fresh.is_error(), fresh.get_error()
    return lambda text: (
        (matcher := fresh.deep_copy()).consume_tokens(list(text.encode())) and matcher.is_accepting()
    )


def by_xgrammar(grammar):
    if not (find_spec("xgrammar") or os.environ.get("REQUIRE_TRANSFORMERS")):
        pytest.skip("xgrammar needs PyTorch")
    import xgrammar

    compiled = xgrammar.GrammarCompiler(xgrammar.TokenizerInfo([])).compile_grammar(grammar)

    def takes(text):
        matcher = xgrammar.GrammarMatcher(compiled, terminate_without_stop_token=True)
        return matcher.accept_string(text) and matcher.is_terminated()

    return takes


@pytest.mark.parametrize("engine", [by_pattern, by_llguidance, by_xgrammar])
def test_every_grammar_means_the_same_to_each_engine(engine, workspace):
    grammars = specialists_grammars(workspace) | ({} if engine is by_pattern else steps_grammars())
    assert len(grammars) > 20
    for name, (grammar, good, bad) in grammars.items():
        takes = engine(grammar)
        assert [text for text in good if not takes(text)] + list(filter(takes, bad)) == [], name


@given(
    st.text(st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from('\n"\\[](){}.*|'), min_size=1)
)
def test_any_name_stays_text_in_a_pattern(name):
    takes = by_pattern(f'root ::= {literal(name)} "!"?')
    assert takes(name) and not takes(f"{name}x") and not takes(name[:-1])
