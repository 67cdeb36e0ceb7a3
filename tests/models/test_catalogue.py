"""The hub here is a local server that refuses everything."""

import json
from hashlib import sha256

import pytest

from smalti.errors import ModelError
from smalti.memory import FastEmbedder
from smalti.models.catalogue import CATALOGUE
from smalti.models.choosing import choose_model, remembered_refusals
from support.chat_server import Response, refuses
from support.command import smalti

QUESTION = ["What is the capital of Italy?", "--toolset", "none", "--json"]
FILE = Response("GGUF", headers={"X-Linked-Etag": f'"{sha256(b"GGUF").hexdigest()}"', "Content-Length": "4"})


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


def test_a_model_that_would_crawl_here_is_not_fetched(hub, smol_is_here, monkeypatch):
    monkeypatch.setattr("smalti.models.machine.memory_bandwidth", lambda: 3)
    model = choose_model()
    assert (model.name, hub.paths) == ("smol", [])
    assert "'large': it would write at most 1.1 tokens a second" in model.warning


def test_a_named_model_is_never_replaced(smol_is_here):
    done = smalti("run", *QUESTION, "-m", "small")
    assert done.returncode == 1
    assert "Cannot get the model 'small'" in done.stderr


def test_with_no_model_at_all_the_ways_to_one_are_listed():
    done = smalti("run", *QUESTION)
    assert done.returncode == 1
    assert "No model is available" in done.stderr


def test_a_gguf_file_is_fetched_as_it_is(hub):
    hub.will(FILE)
    done = smalti("models", "pull", "small")
    assert done.stdout == f"{CATALOGUE['small'].path}\n" and "not the file that" in done.stderr
    assert CATALOGUE["small"].path.read_text() == "GGUF"


@pytest.mark.parametrize(("variable", "sent"), [("", None), ("given", "Bearer given")])
def test_a_mirror_never_gets_the_saved_login(hub, monkeypatch, write, variable, sent):
    monkeypatch.setenv("HF_TOKEN_PATH", str(write("token", "saved")))
    monkeypatch.setenv("HF_TOKEN", variable)
    monkeypatch.delenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", raising=False)
    smalti("models", "pull", "small")
    assert {headers["Authorization"] for headers in hub.headers} == {sent}


@pytest.mark.parametrize("status", [429, 503])
def test_a_passing_fault_is_forgotten_and_fetches_no_lesser_model(hub, smol_is_here, status):
    hub.will(refuses(status, "busy"))
    assert "'smol'" in smalti("models", "pull").stderr
    assert {path.split("/")[2] for path in hub.paths} == {"unsloth"}
    assert remembered_refusals() == {}


def test_a_passing_fault_that_an_earlier_version_wrote_down_does_not_hold(smol_is_here, home):
    reasons = {"large": "the hub refused it with HTTP 429", "small": "the hub refused it with HTTP 403"}
    (home / "models/refused.json").write_text(json.dumps(reasons))
    assert list(remembered_refusals()) == ["small"]


def test_modelscope_takes_the_hubs_place_and_gets_no_login(hub, monkeypatch):
    monkeypatch.setenv("SMALTI_MODELSCOPE", hub.url.removesuffix("/v1"))
    monkeypatch.setenv("HF_TOKEN", "secret")
    hub.will(FILE)
    smalti("models", "pull", "large")
    assert hub.paths == ["/models/unsloth/Qwen3.5-4B-GGUF/resolve/master/Qwen3.5-4B-Q4_K_M.gguf"]
    assert hub.headers[0]["Authorization"] is None


def test_a_file_that_is_neither_the_known_one_nor_vouched_for_is_not_kept(hub):
    hub.will(Response("<html>Sign in to the hotel's network</html>"))
    done = smalti("models", "pull", "small")
    assert (done.returncode, "checksum" in done.stderr, CATALOGUE["small"].path.exists()) == (1, True, False)


@pytest.mark.parametrize("absent", [403, 404])
def test_an_optional_file_is_left_out_only_if_the_hub_lacks_it(hub, absent):
    embedder, pooling = FastEmbedder("some/embedder", endpoint=hub.url), "1_Pooling/config.json"
    hub.will(lambda _: refuses(400, "no") if hub.paths[-1].endswith(pooling) else FILE)
    with pytest.raises(ModelError, match=pooling):
        assert embedder.weights
    assert embedder.weights_on_disk() is None
    hub.will(lambda _: refuses(absent, "no") if hub.paths[-1].endswith(pooling) else FILE)
    assert (embedder.weights[0] / "onnx/model.onnx_data").is_file()


@pytest.mark.parametrize(
    ("mode", "pooling"), [("cls_token", "CLS"), ("lasttoken", "LAST_TOKEN"), ("mean_tokens", "MEAN")]
)
def test_an_embedder_pools_as_its_files_say(write, workspace, mode, pooling):
    write(
        "1_Pooling/config.json", json.dumps({"pooling_mode_cls_token": False, f"pooling_mode_{mode}": True})
    )
    assert FastEmbedder(workspace)._pooling(workspace) == pooling
