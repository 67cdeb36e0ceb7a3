import os
from pathlib import Path

import pytest

from smalti import Agent
from smalti.models import Ollama, OpenAICompatible, ScriptedModel, choose_model
from smalti.models.base import BACKENDS
from support.command import smalti

PLUGIN = """
from smalti.models import ScriptedModel

class Echo(ScriptedModel, prefix="echo"):
    @classmethod
    def from_name(cls, name, base_url=None):
        return cls([f"I am {name}."])
"""


def test_a_backend_registers_itself_and_its_subclass_does_not_take_its_place(monkeypatch):
    monkeypatch.setitem(BACKENDS, "saying", None)  # so that it is removed afterwards

    class Saying(ScriptedModel, prefix="saying"):
        def __init__(self, name):
            super().__init__([name])

    class Other(Ollama): ...

    assert Agent("saying:a:b").run("Hello").answer == "a:b"
    assert type(choose_model("ollama:qwen3:4b")) is Ollama
    assert type(choose_model("qwen3:4b", "http://127.0.0.1:1/v1")) is OpenAICompatible


@pytest.mark.parametrize(("source", "shown"), [(PLUGIN, "I am tall."), ("1 / 0", "echo cannot be loaded")])
def test_a_command_finds_an_installed_packages_backend(source, shown, tmp_path):
    (tmp_path / "echoing.py").write_text(source)
    (about := Path(tmp_path, "echoing-1.dist-info")).mkdir()
    (about / "METADATA").write_text("Name: echoing\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[smalti.backends]\necho = echoing:Echo\n")
    paths = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    done = smalti("run", "-m", "echo:tall", "Who?", env=os.environ | {"PYTHONPATH": paths})
    assert shown in done.stdout + done.stderr
