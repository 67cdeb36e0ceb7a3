"""On the real `tiny` model. These need the `transformers` extra."""

import json
import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

from smalti import Agent
from smalti.errors import ModelError
from smalti.models import TransformersModel, choose_model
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
    assert plain.calling == "prompted"
    assert "leaves tools out" in Agent(plain, [calculator], calling="native").run("Go.").error

    copy = shutil.copytree(folder, tmp_path / "with-tools", copy_function=os.symlink)
    config = json.loads((copy / "tokenizer_config.json").read_bytes())
    config["chat_template"] = (
        "{% for tool in tools or [] %}{{ tool | tojson }}{% endfor %}" + config["chat_template"]
    )
    (copy / "tokenizer_config.json").unlink()
    (copy / "tokenizer_config.json").write_text(json.dumps(config))
    model = TransformersModel(copy, options={"max_tokens": 1})
    read = [Agent(model, tools, max_steps=1).run("Go.").usage.prompt_tokens for tools in ([], [calculator])]
    assert model.calling == "native" and read[1] > read[0] + 40


def test_a_prompt_past_the_window_is_an_overflow(folder):
    assert Agent(TransformersModel(folder, window=64)).run("word " * 100).status == "context_overflow"
