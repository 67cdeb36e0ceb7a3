"""The real engine, on the smallest model."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import httpx
import pytest

from smalti import Agent, Extension
from smalti.models import EmbeddedModel
from smalti.models.engine import life_lock, running_engines
from support.command import smalti, start

STORY = "Write a very long story about a lighthouse."


@pytest.fixture
def agent(tiny):
    return Agent(EmbeddedModel(tiny, options={"max_tokens": 30}))


def test_a_second_command_loads_no_model_and_reads_no_system_prompt(tiny, workspace):
    first, second = (
        smalti("run", request, "-m", tiny, "-w", workspace, "--max-steps", 1, "--json")
        for request in ("What is 12 * 34?", "What is 56 + 78?")
    )
    assert ("Loading" in first.stderr, "Loading" in second.stderr) == (True, False)
    usage = json.loads(second.stdout)["usage"]
    assert usage["prompt_tokens"] - usage["cached_tokens"] < 30 < usage["cached_tokens"]


def test_commands_that_start_together_share_one_engine(tiny):
    commands = [
        start("run", "What is the capital of Italy?", "-m", tiny, "--toolset", "none") for _ in range(2)
    ]
    outputs = [command.communicate(timeout=200) for command in commands]
    assert ["Rome" in answer for answer, _ in outputs] == [True, True]
    assert sum("Loading" in progress for _, progress in outputs) == 1
    (engine,) = running_engines()
    assert str(engine.pid) in smalti("models", "ps").stdout
    smalti("models", "stop")
    assert running_engines() == []


def test_an_engine_killed_in_mid_reply_comes_back(agent):
    killed = []

    def kill_once(event):
        if event.type == "text_delta" and not killed:
            killed.append(running_engines()[0].pid)
            os.kill(killed[0], signal.SIGKILL)

    result = agent.run(STORY, on_event=kill_once)
    assert result.status in ("success", "answer_cut_off")
    assert [engine.pid != killed[0] for engine in running_engines()] == [True]


def test_only_the_user_can_use_the_engine(agent):
    agent.run("Hello.")
    (engine,) = running_engines()
    assert engine.url.startswith("http://127.0.0.1:")
    assert Path(engine.folder, "engine.json").stat().st_mode & 0o077 == 0
    assert httpx.post(f"{engine.url}/v1/chat/completions", json={}, trust_env=False).status_code == 401


def test_a_stopped_run_frees_the_engine(tiny, agent, monkeypatch):
    monkeypatch.setenv("SMALTI_CONTEXT", "4096")
    endless = Agent(EmbeddedModel(tiny, options={"ignore_eos": True, "max_tokens": 3000}))
    for event in endless.stream(STORY):
        if event.type == "text_delta":
            break
    assert agent.run("Hello.").answer
    assert "cancel task" in running_engines()[0].log.read_text()


def test_an_idle_engine_exits(agent, monkeypatch):
    monkeypatch.setenv("SMALTI_IDLE_SECONDS", "2")
    agent.run("Hello.")
    (folder,) = Path(os.environ["SMALTI_HOME"], "engines").iterdir()
    with life_lock(folder).acquire(timeout=60):
        pass
    assert running_engines() == []


def test_a_prompt_beyond_the_window_is_a_named_reason(agent, monkeypatch):
    monkeypatch.setenv("SMALTI_CONTEXT", "256")
    assert agent.run("word " * 1000).status == "context_overflow"


@pytest.mark.parametrize("kept_bytes", [4, 50_000, 20_000_000])
def test_a_cut_model_file_is_named(tiny, write, kept_bytes):
    with tiny.open("rb") as file:
        path = write("cut.gguf", file.read(kept_bytes))
    done = smalti("run", "Hello.", "-m", path)
    assert done.returncode == 1
    assert "cut.gguf" in done.stderr
    assert "download it again" in done.stderr


FORGETFUL_TEMPLATE = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{{ turn.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n<think></think>{% endif %}"
)


def test_each_prompt_extends_the_last_under_a_template_that_rewrites_earlier_turns(tiny, tmp_path):
    model = tmp_path / "forgetful.gguf"
    rewrite = [sys.executable, "-m", "gguf.scripts.gguf_new_metadata", tiny, model]
    subprocess.run([*rewrite, "--chat-template", FORGETFUL_TEMPLATE], check=True, capture_output=True)

    class OneWord(Extension):
        async def around_model(self, request, proceed):
            return await proceed(replace(request, grammar='root ::= "Yes"'))

    agent, history, usages = Agent(EmbeddedModel(model), extensions=[OneWord()]), [], []
    for request in ("Is rye a grain?", "And oats?", "And spelt?"):
        result = agent.run(request, history=history)
        history, usages = result.history, [*usages, result.usage]
    assert result.answer == "Yes"
    assert [after.cached_tokens > before.prompt_tokens for before, after in pairwise(usages)] == [True, True]
