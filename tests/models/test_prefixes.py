"""What the real engine has to read, for an ordinary model and for a hybrid such as Qwen3.5."""

import asyncio
import logging
import math
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from smalti import Agent
from smalti.messages import AssistantMessage, SystemMessage, UserMessage
from smalti.models import EmbeddedModel, Request
from smalti.models.engine import measure_programs, running_engines
from support.hybrid import write_hybrid

RULES = {name: f"{name} rules. " + f"Keep to the {name} rules. " * 20 for name in ("harbour", "bakery")}
EXAMPLE = [UserMessage(content="Is rye a grain?"), AssistantMessage(content="Yes")]
ASKED = [f"{word} " * 150 for word in ("oats", "spelt", "barley")]


@pytest.fixture
def hybrid(tmp_path):
    return EmbeddedModel(write_hybrid(tmp_path / "any-name.gguf"))


@pytest.fixture(params=["ordinary", "hybrid"])
def model(request):
    if request.param == "hybrid":
        return request.getfixturevalue("hybrid")
    return EmbeddedModel(request.getfixturevalue("tiny"))


def usage(model, rules, *turns, is_aside=False):
    said = [(AssistantMessage if n % 2 else UserMessage)(content=turn) for n, turn in enumerate(turns)]
    messages = [SystemMessage(content=RULES[rules]), *EXAMPLE, *said]
    request = Request(messages, (), 'root ::= "Yes"', is_aside=is_aside, examples=2)

    async def ask():
        async with model.connect() as complete:
            return await complete(request, lambda text: None)

    completion = asyncio.run(ask())
    assert completion.text == "Yes"
    return completion.usage


def restart():
    for engine in running_engines():
        engine.stop()


def test_each_prefix_is_read_once_through_long_requests_other_prompts_and_restarts(model):
    first = {rules: usage(model, rules, "Hi") for rules in RULES}
    assert first["harbour"].cached_tokens == 0
    for asked in ASKED:
        for rules in RULES:
            assert usage(model, rules, asked).cached_tokens > 0.9 * first[rules].prompt_tokens
        if asked == ASKED[1]:
            restart()


def test_a_conversation_is_kept_while_another_prefix_is_restored(model):
    usage(model, "bakery", "Hi")
    restart()
    before = usage(model, "harbour", ASKED[0])
    usage(model, "bakery", "Hi")
    assert usage(model, "harbour", ASKED[0], "Yes", "And?").cached_tokens >= before.prompt_tokens


def test_nothing_that_the_user_asked_is_saved(model, home):
    usage(model, "harbour", "Hi")
    (saved,) = home.glob("engines/*/*.prompt")
    content = saved.read_bytes()
    usage(model, "harbour", ASKED[0])
    assert [path.read_bytes() for path in home.glob("engines/*/*.prompt")] == [content]


def test_a_damaged_prefix_is_read_again(hybrid, home):
    agent = Agent(EmbeddedModel(hybrid.path, options={"max_tokens": 1}), system_prompt=RULES["harbour"])
    agent.run("Hi")
    restart()
    (saved,) = home.glob("engines/*/*.prompt")
    saved.write_bytes(saved.read_bytes()[:100_000])
    assert agent.run("Hi").status != "model_error"
    assert not saved.exists() or saved.stat().st_size > 100_000


def test_the_least_used_prefix_gives_way(tiny, home, monkeypatch):
    usage(EmbeddedModel(tiny), "harbour", "Hi")
    (first,) = home.glob("engines/*/*.prompt")
    monkeypatch.setenv("SMALTI_PREFIXES_MB", str(round(first.stat().st_size * 1.5e-6)))
    usage(EmbeddedModel(tiny), "bakery", "Hi")
    assert [path != first for path in home.glob("engines/*/*.prompt")] == [True]


def test_many_agents_that_run_once_leave_a_specialists_prefix_on_disk(hybrid, home, monkeypatch):
    usage(hybrid, "harbour", "Hi", is_aside=True)
    (specialists,) = home.glob("engines/*/*.prompt")
    monkeypatch.setattr("smalti.models.engine.prefixes._MOST_OF_AGENTS", 2)
    monkeypatch.setenv("SMALTI_PREFIXES_MB", str(math.ceil(specialists.stat().st_size * 3.5e-6)))
    for number in range(8):
        monkeypatch.setitem(RULES, "once", f"{number} {RULES['bakery']}")
        usage(hybrid, "once", "Hi")
    assert specialists.exists()
    assert len(list(home.glob("engines/*/*.prompt"))) == 3


def test_timing_another_build_leaves_the_prefixes(tiny, home):
    usage(EmbeddedModel(tiny), "harbour", "Hi")
    (saved,) = home.glob("engines/*/*.prompt")
    pytest.importorskip("support.llama_server").write_program(home / "servers/built/llama-server")
    measure_programs(tiny, "tiny")
    assert saved.exists()


def test_a_long_conversation_of_a_hybrid_keeps_few_checkpoints_and_its_prefix(hybrid):
    prefix, turns, before = usage(hybrid, "harbour", "Hi").prompt_tokens, [ASKED[0]], 0
    for _ in range(8):
        step = usage(hybrid, "harbour", *turns)
        assert step.cached_tokens >= before
        turns, before = [*turns, "Yes", ASKED[1][:300]], step.prompt_tokens
    (engine,) = running_engines()
    engine.ask("/slots/0?action=save", {"filename": "whole"})
    assert 0 < int(re.findall(r"appended (\d+) context checkpoint", engine.log.read_text())[-1]) <= 6
    assert usage(hybrid, "harbour", ASKED[2]).cached_tokens > 0.9 * prefix


def test_an_earlier_answer_that_speaks_of_the_thought_tag_is_not_cut(hybrid):
    whole, short = (usage(hybrid, "harbour", "Hi", f"{start}</think>", "And?") for start in ("x" * 50, ""))
    assert whole.prompt_tokens == short.prompt_tokens + 50


def test_the_user_sees_how_far_a_long_prompt_is_read(hybrid, monkeypatch, caplog):
    monkeypatch.setattr("smalti.system.progress._SECONDS_BETWEEN_REPORTS", 0)
    with caplog.at_level(logging.INFO, "smalti"):
        usage(hybrid, "harbour", ASKED[0])
    assert sum("The model is reading" in message for message in caplog.messages) > 2


def test_runs_in_parallel_slots_read_a_prefix_once_between_them(model):
    usage(model, "bakery", "Hi")
    wide = EmbeddedModel(model.path, slots=3)
    with ThreadPoolExecutor(3) as pool:
        usages = list(pool.map(lambda word: usage(wide, "harbour", word), ["Oats", "Spelt", "Rye"]))
    assert sorted(u.cached_tokens > u.prompt_tokens / 2 for u in usages) == [False, True, True]
    (engine,) = running_engines()
    assert [(slot["n_ctx"], "id_task" in slot) for slot in engine.ask("/slots")] == [(8192, True)] * 3
    usage(model, "bakery", "Hi")
    assert running_engines() == [engine]


def test_an_engine_with_more_slots_leaves_the_prefixes_of_one_with_fewer(hybrid):
    whole = usage(hybrid, "harbour", "Hi").prompt_tokens
    usage(EmbeddedModel(hybrid.path, slots=2), "harbour", "Hi")
    restart()
    assert usage(hybrid, "harbour", "Hi").cached_tokens > 0.9 * whole
