"""On the real `tiny` model. These need the `transformers` extra."""

import asyncio
import json
import os
import re
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

from smalti import Agent
from smalti.agent.journal import journal_path, read_journal
from smalti.errors import ModelError
from smalti.messages import SystemMessage, UserMessage
from smalti.models import Request, TransformersModel, choose_model
from smalti.models.catalogue import CATALOGUE
from smalti.skills import calculator

pytestmark = pytest.mark.skipif(
    not (find_spec("transformers") or os.environ.get("REQUIRE_TRANSFORMERS")),
    reason="Transformers is an extra",
)


@pytest.fixture(scope="module")
def folder():
    from huggingface_hub import hf_hub_download

    names = ("config.json", "tokenizer_config.json", "tokenizer.json", "model.safetensors")
    return [Path(hf_hub_download(CATALOGUE["tiny"].repository, name)) for name in names][-1].parent


def test_it_streams_a_right_answer_and_counts_its_tokens(folder):
    stream = Agent(choose_model(f"transformers:{folder}"), system_prompt="Be brief.").stream(
        "What is the capital of France?"
    )
    pieces = [event.text for event in stream if event.type == "text_delta"]
    result = stream.result
    assert len(pieces) > 1 and "".join(pieces) == result.answer and "Paris" in result.answer
    assert result.live and result.usage.prompt_tokens > result.usage.completion_tokens > 0


def test_the_dtype_and_device_are_used_and_a_length_limit_is_reported(folder):
    model = TransformersModel(folder, dtype="bfloat16", device_map="cpu", options={"max_tokens": 2})
    assert Agent(model).run("Tell a long story.").status == "answer_cut_off"
    assert (str(model._runtime._model.dtype), model._runtime._model.device.type) == ("torch.bfloat16", "cpu")
    with pytest.raises(ModelError, match="no dtype"):
        TransformersModel(folder, dtype="float7")


def test_tools_go_through_a_template_that_takes_them_and_are_never_dropped(folder, tmp_path):
    plain = TransformersModel(folder)
    assert not plain.takes_tools
    assert "leaves tools out" in Agent(plain, [calculator], calling="native").run("Go.").error

    copy = shutil.copytree(folder, tmp_path / "with-tools", copy_function=os.symlink)
    config = json.loads((copy / "tokenizer_config.json").read_bytes())
    config["chat_template"] = (
        "{% for tool in tools or [] %}{{ tool | tojson }}{% endfor %}" + config["chat_template"]
    )
    (copy / "tokenizer_config.json").unlink()
    (copy / "tokenizer_config.json").write_text(json.dumps(config))
    model = TransformersModel(copy, options={"max_tokens": 1})
    read = [
        Agent(model, tools, max_steps=1, calling="native").run("Go.").usage.prompt_tokens
        for tools in ([], [calculator])
    ]
    assert model.takes_tools and read[1] > read[0] + 40


def test_a_prompt_past_the_window_is_an_overflow(folder):
    assert Agent(TransformersModel(folder, window=64)).run("word " * 100).status == "context_overflow"


def test_calls_are_guided_and_a_step_reads_only_what_is_new(folder):
    result = Agent(TransformersModel(folder), [calculator], max_steps=2).run("What is 17 * 23?")
    first, second = (e.usage for e in read_journal(journal_path(result.run_id)) if e.type == "model_replied")
    assert next(m.result.output["result"] for m in result.messages if m.role == "tool") == 391
    assert second.cached_tokens >= first.prompt_tokens > 0


def test_prompts_that_take_turns_keep_their_caches_and_their_replies(folder):
    def ask(model, rules, question):
        messages = [SystemMessage(content=f"{rules} " * 40), UserMessage(content=question)]
        request = Request(messages, grammar='root ::= "是" [a-z ]{9}', sampling={"top_logprobs": 3})

        async def asked():
            async with model.connect() as complete:
                return await complete(request, lambda text: None)

        return asyncio.run(asked())

    model = TransformersModel(folder)
    for rules in ("Rhyme.", "Be brief."):
        ask(model, rules, "Hello")
    warm, cold = (ask(each, "Rhyme.", "Name a sea.") for each in (model, TransformersModel(folder)))
    assert warm.usage.cached_tokens > 80 and cold.usage.cached_tokens == 0
    assert warm.text == cold.text and re.fullmatch("是[a-z ]{9}", warm.text)
    assert warm.first_token_odds == pytest.approx(cold.first_token_odds, abs=1e-3)
    assert len(cold.first_token_odds) == 3
