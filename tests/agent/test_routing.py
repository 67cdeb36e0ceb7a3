import shutil

import pytest

from smalti import Agent
from smalti.agent import Expert, Router
from smalti.errors import ModelError
from smalti.models import EmbeddedModel, ScriptedModel
from smalti.models.engine import running_engines
from support.steps import following


def named(name, model):
    model.name = name
    return model


def router(label, large=None):
    def small(request):
        return label if "Label each request" in request.messages[0].content else "From small."

    coder = Expert("code", "writing programs", named("coder", ScriptedModel(["From coder."])))
    return Router(
        named("small", following(small)), named("large", ScriptedModel([large or "From large."])), [coder]
    )


@pytest.mark.parametrize(
    ("label", "chosen"),
    [
        ("Easy.", "small"),
        ("<think>difficult?</think>easy", "small"),
        ("difficult", "large"),
        ("not easy", "large"),
        (ModelError("Down."), "large"),
        ("code", "coder"),
    ],
)
def test_the_label_picks_the_model(label, chosen):
    result = Agent(router(label)).run("Go.")
    assert (result.model, result.answer) == (chosen, f"From {chosen}.")


def test_a_resumed_run_keeps_its_model():
    Agent(router("difficult", ModelError("Down."))).run("Go.")
    assert Agent(router("easy")).resume().answer == "From large."


def test_a_model_that_is_not_chosen_is_not_fetched():
    assert Agent(Router(ScriptedModel(["easy"]), "no-such-model.gguf")).run("Go.").status == "success"


def test_only_as_many_engines_stay_as_memory_allows(tiny, tmp_path, monkeypatch):
    other = shutil.copy(tiny, tmp_path / "other.gguf")
    small, large = (EmbeddedModel(path, options={"max_tokens": 8}) for path in (tiny, other))
    monkeypatch.setenv("SMALTI_MEMORY_GB", "2")
    chosen = Agent(Router(small, large)).run("Hi.").model
    assert [engine.name for engine in running_engines()] == [chosen]
    idle = small if chosen == "other" else large
    Agent(idle).run("Hi.")
    assert [engine.name for engine in running_engines()] == [idle.name]
    monkeypatch.setenv("SMALTI_MEMORY_GB", "5")
    Agent(large if idle is small else small).run("Hi.")
    assert len(running_engines()) == 2
