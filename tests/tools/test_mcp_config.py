import json
import sys

import pytest

from smalti.cli.toolbox import configured_servers
from smalti.errors import SmaltiError
from smalti.mcp import Server, read_servers, server_tools
from support.command import smalti

TIME = {"command": sys.executable, "args": ["-m", "mcp_server_time", "--local-timezone", "UTC"]}
URL = "http://127.0.0.1:1/mcp"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "vscode.json",
            f'{{\n// mine\n"inputs": [], "servers": {{"a": {{"type": "http", "url": "{URL}",}},}}}}',
        ),
        ("settings.json", json.dumps({"mcp": {"servers": {"a": {"url": URL}}}})),
        ("windsurf.json", json.dumps({"mcpServers": {"a": {"serverUrl": URL}}})),
        ("gemini.json", json.dumps({"theme": "x", "mcpServers": {"a": {"httpUrl": URL}}})),
        ("zed.json", json.dumps({"context_servers": {"a": {"url": URL}}})),
        ("codex.toml", f'[mcp_servers.a]\nurl = "{URL}"\n[mcp_servers.b]\ncommand = "x"\nenabled = false'),
    ],
)
def test_each_clients_own_file_is_read(write, name, text):
    assert read_servers(write(name, text, "utf-8-sig")) == [Server(name="a", url=URL)]


def test_variables_are_filled_in_as_shells_and_editors_do(monkeypatch, workspace):
    monkeypatch.setenv("EMPTY", "")
    monkeypatch.setenv("KEY", 'a"b')
    server = Server(
        name="a", command="x", args=["${EMPTY:-d}", "${EMPTY}", "${env:KEY}", "${workspaceFolder}"]
    )
    assert server.expanded(workspace).args == ["d", "", 'a"b', str(workspace)]


def test_an_entry_that_cannot_be_used_does_not_stop_the_rest(write, caplog):
    entries = {
        "old": {"type": "sse", "url": URL},
        "empty": {},
        "odd": 3,
        "asks": {"command": "x", "args": ["${input:key}"]},
        "unset": {"command": "${NO_SUCH_VARIABLE}"},
        "gone": {"command": "no-such-program"},
        "t" * 60: TIME,
    }
    with server_tools(read_servers(write("mcp.json", json.dumps({"mcpServers": entries})))) as tools:
        assert len({tool.name for tool in tools}) == 2 and all(len(tool.name) == 64 for tool in tools)
    assert [message.endswith("It is left out.") for message in caplog.messages] == [True] * 6
    with pytest.raises(SmaltiError, match="SSE"):
        read_servers(write("one.json", json.dumps({"mcpServers": {"old": entries["old"]}})))


def test_an_editors_servers_start_only_once_they_are_trusted(write, workspace):
    write(".vscode/mcp.json", json.dumps({"servers": {"time": TIME}}))
    assert configured_servers(workspace) == []
    smalti("trust", "-w", workspace)
    assert configured_servers(workspace) == [Server(name="time", **TIME)]
