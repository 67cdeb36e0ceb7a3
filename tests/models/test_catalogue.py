"""The hub here is a local server that refuses everything."""

import json

import pytest

from smalti.models.catalogue import CATALOGUE
from support.chat_server import Response, refuses
from support.command import smalti

QUESTION = ["What is the capital of Italy?", "--toolset", "none", "--json"]


@pytest.fixture(autouse=True)
def hub(server, monkeypatch):
    server.will(refuses(403, "no"))
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    return server


@pytest.fixture
def smol_is_here(tiny, home):
    CATALOGUE["smol"].path.parent.mkdir()
    CATALOGUE["smol"].path.symlink_to(tiny)


def test_the_fallback_is_loud_every_time_and_the_refusal_is_remembered_until_a_pull(hub, smol_is_here):
    first = smalti("run", *QUESTION)
    asked = len(hub.headers)
    second = smalti("run", *QUESTION)
    for done in (first, second):
        assert json.loads(done.stdout)["model"] == "smol"
        (warning,) = [line for line in done.stderr.splitlines() if line.startswith("Warning")]
        assert all(part in warning for part in ("403", "weak in Chinese", "HF_ENDPOINT"))
    assert 0 < asked == len(hub.headers)
    assert "403" in smalti("models", "list").stdout
    smalti("models", "pull")
    assert len(hub.headers) > asked


def test_a_named_model_is_never_replaced(smol_is_here):
    done = smalti("run", *QUESTION, "-m", "small")
    assert done.returncode == 1
    assert "Cannot get the model 'small'" in done.stderr


def test_with_no_model_at_all_the_ways_to_one_are_listed():
    done = smalti("run", *QUESTION)
    assert done.returncode == 1
    assert "No model is available" in done.stderr


def test_a_gguf_file_is_fetched_as_it_is(hub):
    hub.will(Response("GGUF", headers={"ETag": '"1"', "X-Repo-Commit": "a" * 40, "Content-Length": "4"}))
    assert smalti("models", "pull", "small").stdout == f"{CATALOGUE['small'].path}\n"
    assert CATALOGUE["small"].path.read_text() == "GGUF"
