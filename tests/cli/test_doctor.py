"""`smalti doctor` names each fault and its remedy, and changes nothing."""

import json

import pytest

from support.chat_server import Response, refuses
from support.command import smalti

SERVED = Response("", headers={"ETag": '"1"', "X-Repo-Commit": "a" * 40, "Content-Length": "0"})


def findings(*args, code=0):
    done = smalti("doctor", "--json", *args)
    assert done.returncode == code, done.stdout
    found = {}
    for finding in json.loads(done.stdout):
        found[finding["subject"]] = (
            f"{found.get(finding['subject'], '')}{finding['verdict']}: {finding['text']}"
        )
    return found


def test_a_real_model_and_embedder_are_loaded_and_no_engine_is_left(tiny, minilm, monkeypatch):
    monkeypatch.setenv("SMALTI_EMBEDDER", str(minilm))
    found = findings("-m", tiny)
    assert f"ok: The engine loads {tiny}" in found["Model"]
    assert found["Embedder"].startswith("ok")
    assert {"Settings", "Disk", "RAM", "Engine", "Sandbox", "Memory"} <= set(found)
    assert tiny.stem not in smalti("models", "ps").stdout


def test_one_fault_hides_no_other(write, workspace, monkeypatch):
    monkeypatch.setenv("SMALTI_MAX_STEPS", "many")
    write(".mcp.json", json.dumps({"mcpServers": {"notes": {"command": "no-such-program"}}}))
    found = findings("-m", write("broken.gguf", "GGUF"), "-w", workspace, code=1)
    assert found["Settings"].startswith("fault")
    assert "SMALTI_MAX_STEPS" in found["Settings"]
    assert "needs no-such-program" in found["MCP"]
    assert found["Model"].startswith("fault")


@pytest.mark.parametrize(
    ("reply", "code", "words"), [(SERVED, 0, "The hub serves"), (refuses(403, "no"), 1, "HF_ENDPOINT")]
)
def test_a_missing_model_is_asked_about_but_not_fetched(server, home, monkeypatch, reply, code, words):
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    server.will(reply)
    assert words in findings("-m", "tiny", code=code)["Model"]
    assert len(server.paths) == 1
    assert not (home / "models").exists()


def test_offline_asks_nobody(server, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    assert "not here yet" in findings("-m", "tiny", "--offline")["Model"]
    assert "not tried" in findings("--base-url", server.url, "-m", "mine", "--offline")["Model"]
    assert not server.paths


@pytest.mark.parametrize(
    ("reply", "code", "words"),
    [
        (Response('{"data": [{"id": "mine:latest"}]}'), 0, "serves mine"),
        (Response('{"data": [{"id": "other"}]}'), 0, "It lists other"),
        (Response('{"data": null}'), 0, "no models"),
        (Response("<html>"), 1, "/v1"),
        (refuses(401, "no"), 1, "SMALTI_API_KEY"),
    ],
)
def test_a_server_is_asked_for_its_models(server, reply, code, words):
    server.pages.clear()
    server.will(reply)
    assert words in findings("--base-url", server.url, "-m", "mine", code=code)["Model"]
