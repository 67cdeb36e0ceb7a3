import itertools
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smalti import Agent, RunResult, tool
from smalti.agent.context.excerpts import excerpt
from smalti.agent.context.tokens import size_of, tokens_in
from smalti.agent.journal import journal_path, read_journal
from smalti.errors import ContextOverflow
from smalti.models import EmbeddedModel, OpenAICompatible, ScriptedModel
from smalti.skills import file_reader, todo
from support.chat_server import calls, refuses, says
from support.steps import call, following, views

REQUEST = "Find the harbour code."


@tool(read_only=True)
def page(n: int, words: int = 100):
    return f"Page {n}. " + "lorem ipsum " * (words // 2)


def assert_sound(messages):
    assert messages[0].role == "system"
    assert REQUEST in [message.content for message in messages if message.role == "user"]
    waiting = []
    for message in messages:
        if message.role == "tool":
            assert message.tool_call_id == waiting.pop(0)
        else:
            assert not waiting
            waiting = [c.id for c in getattr(message, "tool_calls", ())]
    assert not waiting


def test_500_steps_fit_in_8k_with_few_breaks_and_nothing_lost():
    pages = [[call("page", n=n), call("page", n=-n)] if n % 7 == 1 else call("page", n=n) for n in range(498)]
    model = ScriptedModel(
        [call("todo", add=["买灯", "Pay"]), call("todo", done=[2]), *pages, "Done."], window=8192
    )
    result = Agent(model, [page, todo], max_steps=501).run(REQUEST)
    assert (result.status, len(model.requests)) == ("success", 501)
    for request in model.requests[2:]:
        assert_sound(request.messages)
        assert size_of(request.messages) <= 8192 * 0.75
        assert "Still to do:\n1. 买灯" in views(request.messages)
    pairs = itertools.pairwise(request.messages for request in model.requests)
    assert 5 < sum(now[: len(before)] != before for before, now in pairs) < 500 / 15
    recorded = RunResult.from_events(read_journal(journal_path(result.run_id)))
    assert recorded == result and page(0) in views(recorded.messages)


@given(
    sizes=st.lists(st.lists(st.sampled_from([2, 300, 900, 9000]), min_size=1, max_size=6), max_size=12),
    window=st.sampled_from([2048, 4096, 8192]),
)
def test_any_mix_of_results_stays_inside_the_window(sizes, window):
    numbers = itertools.count()
    model = ScriptedModel(
        [*([call("page", n=next(numbers), words=words) for words in step] for step in sizes), "Done."],
        window=window,
    )
    assert Agent(model, [page]).run(REQUEST).status == "success"
    for request in model.requests:
        assert_sound(request.messages)
        assert size_of(request.messages) <= window * 0.85


@given(st.text("ab 1\n港", max_size=3000), st.integers(20, 400))
def test_an_excerpt_keeps_to_its_size(text, tokens):
    assert tokens_in(excerpt(text, ["ab", "港"], tokens)) <= tokens + 15


def test_a_summary_keeps_what_the_request_is_about():
    def log(n: int):
        return "noise line\n" * 150 + ("The harbour code is 7741.\n" if n == 0 else "") + "noise line\n" * 150

    model = ScriptedModel([*(call("log", n=n) for n in range(8)), "Done."], window=8192)
    assert Agent(model, [log]).run(REQUEST).compaction
    assert "7741" in model.requests[-1].messages[2].content


def test_a_long_result_goes_to_a_file_and_can_be_read_on():
    text = "".join(f"line {n}\n" for n in range(50_000)) + "The lamp is green.\n" + "end\n" * 900

    def dump():
        return text

    def read_on(**args):
        def reply(request):
            (result_id,) = set(re.findall(r'read_result\(id="(\w+)"', views(request.messages)[0]))
            return call("read_result", id=result_id, **args)

        return reply

    replies = [call("dump"), read_on(offset=5000), read_on(find="lamp"), call("read_result", id="x"), "Done."]
    model = ScriptedModel(replies, window=8192)
    result = Agent(model, [dump]).run(REQUEST)
    preview, part, found, unknown = views(result.messages)
    assert preview.startswith("line 0\n") and len(preview) < 2500
    assert part.startswith(text[5000:7000]) and "offset=7000" in part
    assert "The lamp is green." in found and unknown.startswith("Error: No result")
    assert Path(result.messages[3].saved_to).read_text() == text
    assert journal_path(result.run_id).stat().st_size < 30_000
    assert [len(request.tools) for request in model.requests[:2]] == [1, 2]


def test_a_file_tool_shortens_itself_and_says_where_to_go_on(workspace, write, home):
    write("long.txt", text := "".join(f"第{n}行。\n" for n in range(20_000)))
    model = ScriptedModel([call("file_reader", path="long.txt", max_chars=100_000), "Done."], window=4096)
    output = Agent(model, [file_reader], workspace=workspace).run(REQUEST).messages[3].result.output
    assert output["content"] == text[: output["next_offset"]] and 500 < output["next_offset"] < 1024
    assert not (home / "results").exists()


def limited_to(window, complaint, steps=15):
    numbers = itertools.count()

    def respond(body):
        if len(json.dumps(body)) // 4 > window:
            respond.refusals += 1
            return refuses(400, complaint)
        return calls("page", n=n, words=600) if (n := next(numbers)) < steps else says("Done.")

    respond.refusals = 0
    return respond


@pytest.mark.parametrize(
    "complaint",
    [
        "request (9000 tokens) exceeds the available context size (4096 tokens)",
        "This model's maximum context length is 4096 tokens. However, you requested 9000",
        "the input length exceeds the context length",
    ],
)
def test_an_overflow_leads_to_compaction_and_teaches_the_window(server, complaint):
    server.will(respond := limited_to(4096, complaint))
    server.answers_gets = False
    result = Agent(OpenAICompatible(server.url), [page]).run(REQUEST)
    assert (result.answer, len(result.tool_calls), respond.refusals) == ("Done.", 15, 1)


@pytest.mark.parametrize(
    "pages",
    [
        {"/props": {"default_generation_settings": {"n_ctx": 4096}}},
        {
            "/v1/models": {
                "data": [{"id": "other", "max_model_len": 99999}, {"id": "m", "max_model_len": 4096}]
            }
        },
        {
            "/v1/models": {"data": [{"id": "m"}]},
            "/api/v0/models": {"data": [{"id": "m", "loaded_context_length": 4096}]},
        },
    ],
)
def test_a_server_that_tells_its_window_never_has_to_refuse(server, pages):
    server.will(respond := limited_to(4096, "maximum context length"))
    server.answers_gets, server.pages = False, pages
    assert (Agent(OpenAICompatible(server.url, "m"), [page]).run(REQUEST).answer, respond.refusals) == (
        "Done.",
        0,
    )


def test_a_server_that_counts_the_reply_too_is_asked_for_a_shorter_one(server):
    def respond(body):
        fits = len(json.dumps(body["messages"])) // 4 + body["max_tokens"] <= 2048
        return says("Done.") if fits else refuses(400, "This model's maximum context length is 2048 tokens.")

    server.will(respond)
    assert Agent(OpenAICompatible(server.url)).run(REQUEST).answer == "Done."


def test_a_request_that_cannot_fit_is_never_cut():
    model = following(lambda request: ContextOverflow("Too long.", 2048))
    result = Agent(model, [page]).run(REQUEST * 1000)
    assert (result.status, len(model.requests)) == ("context_overflow", 1)


def test_a_long_conversation_fits_the_real_engines_window(tiny, monkeypatch):
    monkeypatch.setenv("SMALTI_CONTEXT", "512")
    agent = Agent(EmbeddedModel(tiny, options={"max_tokens": 40}))
    history = Agent(ScriptedModel(["Noted."])).run("The sea is calm today. " * 150).context
    result = agent.run("Say only: yes", history=history)
    assert result.compaction and result.status != "context_overflow"


def test_a_to_do_list_too_long_to_show_still_works():
    items = [f"第{n}件事：" + "很长的说明" * 8 for n in range(30)]
    model = ScriptedModel(
        [call("todo", add=items), call("todo", done=list(range(2, 31))), "Done."], window=4096
    )
    assert views(Agent(model, [todo]).run(REQUEST).messages)[1] == f"Still to do:\n1. {items[0]}"


def test_a_skills_instructions_outlast_a_compaction_and_so_does_the_tool_list(workspace, write):
    write("skills/s/SKILL.md", "---\ndescription: d\n---\nThe rules.")
    write("skills/s/more.md", "A file.")
    loading = [call("load_skill", name="s"), call("load_skill", name="s", file="more.md")]
    model = ScriptedModel([*loading, *(call("page", n=n, words=400) for n in range(8)), "Done."], window=4096)
    context = Agent(model, [page], workspace=workspace).run(REQUEST).context
    assert views(context)[0].startswith("The rules.") and "A file." not in views(context)
    Agent(later := ScriptedModel(["Yes."]), [page], workspace=workspace).run("More?", history=context)
    assert later.requests[0].tools == model.requests[-1].tools
