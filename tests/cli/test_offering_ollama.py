import sys

import pexpect
import pytest

from support.chat_server import Response
from support.command import smalti

LISTED = [
    {"name": "qwen3:4b", "details": {"family": "qwen3"}},
    {"name": "all-minilm:latest", "details": {"family": "bert"}},
    {"name": "big:cloud", "remote_host": "https://example.org"},
]


@pytest.fixture(autouse=True)
def ollama(server, monkeypatch):
    server.pages["/api/tags"] = {"models": LISTED}
    monkeypatch.setenv("OLLAMA_HOST", server.url.removesuffix("/v1"))
    monkeypatch.setenv("HF_ENDPOINT", server.url)


def test_its_local_chat_models_are_listed():
    assert [word for word in smalti("models", "list").stdout.split() if word.startswith("ollama:")] == [
        "ollama:qwen3:4b"
    ]


def test_at_a_terminal_one_is_chosen_and_nothing_is_downloaded(server, workspace):
    server.will(Response('{"message": {"content": "Hello there."}, "done": true}'))
    command = pexpect.spawn(
        sys.executable, ["-m", "smalti", "run", "Hi", "-w", str(workspace)], encoding="utf-8"
    )
    command.expect("1  ollama:qwen3:4b.*Which one")
    command.sendline("1")
    command.expect("Hello there.")
    command.expect(pexpect.EOF)
    assert {*server.paths} == {"/api/tags", "/api/chat"}


def test_without_a_terminal_they_are_named_before_the_download(server, workspace):
    server.will(Response("", 404))
    assert "name one: ollama:qwen3:4b." in smalti("run", "Hi", "-w", workspace).stderr
    assert server.paths[0] == "/api/tags"
