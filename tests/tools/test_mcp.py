"""Against the protocol's reference time server over stdio, and a server on the official SDK over HTTP."""

import json
import socket
import sys
import threading

import psutil
import pytest
import uvicorn
from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel

from smalti import Agent, SmaltiError
from smalti.agent import allow_all
from smalti.mcp import Server, read_servers, server_tools
from smalti.messages import ToolCall
from smalti.models import ScriptedModel
from support.chat_server import Response, calls, events, refuses, says
from support.command import smalti

TIME = {"command": sys.executable, "args": ["-m", "mcp_server_time"]}
NOON = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Shanghai"}


class Box(BaseModel):
    sides: list[int]


def results(tools, *calls, **options):
    result = Agent(ScriptedModel([list(calls), "Done."]), tools, **options).run("Go.")
    return [message for message in result.messages if message.role == "tool"] or result.status


@pytest.fixture
def http_server():
    app = MCPServer("boxes", log_level="ERROR")

    @app.tool(name="box-volume")
    def volume(box: Box, copies: int = 1) -> int:
        return box.sides[0] * box.sides[1] * box.sides[2] * copies

    inner, headers = app.streamable_http_app(), []

    async def recording(scope, receive, send):
        headers.extend(scope.get("headers", ()))
        await inner(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(recording, log_level="error", timeout_graceful_shutdown=1))
        (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", headers
        server.should_exit = True
        thread.join()


@pytest.fixture
def scripted(server):
    """A server with sessions, as the protocol had them until 2026. `methods` gives its replies."""

    def start(methods, capabilities=("tools",)):
        hello = {
            "protocolVersion": "2025-11-25",
            "capabilities": {name: {} for name in capabilities},
            "serverInfo": {"name": "scripted", "version": "1"},
        }
        known = {"initialize": lambda params: hello, "tools/list": lambda params: page("a"), **methods}

        def answer(request):
            if not request or "id" not in request:
                return Response("", 202 if request else 405)
            result = known.get(request["method"], lambda params: refuses(400, "no"))(
                request.get("params") or {}
            )
            if isinstance(result, Response):
                return result
            reply = events({"jsonrpc": "2.0", "id": request["id"], "result": result}, done=False)
            return Response(reply.body, headers=reply.headers | {"Mcp-Session-Id": "1"})

        server.will(answer)
        return server_tools([Server(name="s", url=server.url)])

    return start


def page(*names, **more):
    return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in names], **more}


def text(content):
    return {"content": [{"type": "text", "text": content}]}


@pytest.mark.parametrize(
    ("pages", "names"),
    [
        ({None: page("a", nextCursor=""), "": page(nextCursor="2"), "2": page("b")}, ["s_a", "s_b"]),
        ({None: page("a", nextCursor=""), "": page("a", nextCursor="")}, ["s_a"]),
        ({None: page("a-b", "a.b")}, ["s_a_b", "s_a_b_"]),
    ],
)
def test_each_tool_of_each_page_is_there_once(scripted, pages, names):
    with scripted({"tools/list": lambda params: pages[params.get("cursor")]}) as tools:
        assert [tool.name for tool in tools] == names


def test_a_tool_whose_schema_is_not_valid_can_still_be_called(scripted, caplog):
    schema = {"type": "object", "properties": {"box": {"properties": {"side": {}}, "required": True}}}
    methods = {
        "tools/list": lambda params: {"tools": [{"name": "a", "inputSchema": schema}]},
        "tools/call": lambda params: text(json.dumps(params["arguments"])),
    }
    with scripted(methods) as tools:
        (message,) = results(tools, ToolCall(name="s_a", args={"box": {"side": 2}}), approve=allow_all)
    assert (message.view, "by name alone" in caplog.text) == ('{"box": {"side": 2}}', True)


POINT = {"type": "object", "properties": {"x": {"type": "number"}}, "required": ["x"]}


@pytest.mark.parametrize(
    "schema",
    [
        {"allOf": [{"properties": {"start": POINT}}, {"properties": {"end": POINT}, "required": ["end"]}]},
        {"properties": {"start": POINT, "end": {"$ref": "#/properties/start"}}, "required": ["end"]},
        {
            "$ref": "#/$defs/a~1b",
            "$defs": {
                "a/b": {"properties": {"start": POINT, "end": {"$ref": "#point"}}, "required": ["end"]},
                "p": {"$anchor": "point", "allOf": [POINT]},
            },
        },
    ],
)
def test_a_schema_in_parts_is_offered_whole(scripted, schema):
    listing = {"tools": [{"name": "a", "inputSchema": {"type": "object", **schema}}]}
    with scripted({"tools/list": lambda params: listing}) as (tool,):
        assert tool.parameters["properties"] == {"start": POINT, "end": POINT}
        assert tool.parameters["required"] == ["end"]


@pytest.mark.parametrize(
    ("said", "view"), [("2 boats", '2 boats\n{"boats": ["Wren", "雨燕"]}'), ("Wren, 雨燕", "Wren, 雨燕")]
)
def test_a_structured_result_is_read_unless_the_text_repeats_it(scripted, said, view):
    result = text(said) | {"structuredContent": {"boats": ["Wren", "雨燕"]}}
    with scripted({"tools/call": lambda params: result}) as tools:
        assert results(tools, ToolCall(name="s_a", args={}), approve=allow_all)[0].view == view


def test_a_number_inside_another_does_not_hide_the_structured_result(scripted):
    result = text("Orders of 2025.") | {"structuredContent": {"late": 5}}
    with scripted({"tools/call": lambda params: result}) as tools:
        assert "late" in results(tools, ToolCall(name="s_a", args={}), approve=allow_all)[0].view


def test_what_the_parts_of_a_schema_say_of_one_value_is_joined(scripted):
    sizes = {"allOf": [{"type": "array", "items": {"type": "integer"}}, {"items": {"minimum": 1}}]}
    choices = [{"properties": {"op": {"const": op}, "sizes": sizes}} for op in ("add", "drop")]
    listing = {"tools": [{"name": "a", "inputSchema": {"type": "object", "oneOf": choices}}]}
    with scripted({"tools/list": lambda params: listing}) as (tool,):
        assert tool.parameters["properties"] == {
            "op": {"enum": ["add", "drop"]},
            "sizes": {"type": "array", "items": {"type": "integer", "minimum": 1}},
        }


def test_a_server_without_tools_is_not_asked_for_them(scripted):
    with scripted({"tools/list": lambda params: refuses(404, "no")}, ["resources"]) as tools:
        assert tools == []


def test_a_refused_key_is_told_by_its_status(scripted):
    with pytest.raises(SmaltiError, match="HTTP 401"), scripted({"initialize": lambda _: refuses(401, "no")}):
        pass


def test_a_streamed_reply_may_be_large(scripted):
    with scripted({"tools/call": lambda params: text("word " * 400_000)}) as tools:
        (message,) = results(tools, ToolCall(name="s_a", args={}), approve=allow_all)
    assert message.status == "success", message
    assert "word word" in message.view


@pytest.mark.parametrize(
    "loss",
    [refuses(404, "no"), Response("{", headers={"Content-Type": "application/json", "Content-Length": "9"})],
    ids=["expired session", "network error"],
)
def test_the_call_after_a_lost_connection_opens_another(scripted, server, loss):
    replies = iter([loss, text("back")])
    with scripted({"tools/call": lambda params: next(replies)}) as tools:
        lost, found = (results(tools, ToolCall(name="s_a", args={}), approve=allow_all)[0] for _ in "12")
    assert (lost.status, found.view) == ("error", "back")
    assert [body["method"] for body in server.bodies].count("initialize") == 2
    assert "has stopped" in results(tools, ToolCall(name="s_a", args={}), approve=allow_all)[0].view


def test_a_program_that_dies_is_started_again_for_the_next_call():
    code = """
import os
from mcp.server.mcpserver import MCPServer
app = MCPServer("frail")
@app.tool()
def work(die: bool) -> str:
    return os._exit(1) if die else "back"
app.run()
"""
    with server_tools([Server(name="s", command=sys.executable, args=["-c", code])]) as tools:
        lost, found = (
            results(tools, ToolCall(name="s_work", args={"die": die}), approve=allow_all)[0]
            for die in (True, False)
        )
    assert (lost.status, found.view) == ("error", "back")


def test_a_program_serves_several_runs_and_ends_with_the_block():
    others = psutil.Process().children()
    with server_tools([Server(name="time", **TIME)]) as tools:
        convert = ToolCall(name="time_convert_time", args=NOON)
        assert results(tools, convert) == "waiting_for_approval"
        wrong = [convert.model_copy(update={"args": args}) for args in ({}, NOON | {"time": "noon"})]
        right, incomplete, refused = results(tools, convert, *wrong, approve=allow_all)
    assert "T20:00:00+08:00" in right.view
    assert (incomplete.result.error.code, "source_timezone" in incomplete.view) == ("INVALID_ARGUMENT", True)
    assert refused.result.error.code == "EXECUTION_ERROR"
    assert psutil.Process().children() == others


def test_streamable_http_with_headers_nested_schemas_and_repairs(http_server, monkeypatch):
    url, headers = http_server
    monkeypatch.setenv("BOX_KEY", 'a"b')
    with server_tools(
        [Server(name="my boxes", url=url, headers={"X-Key": "${BOX_KEY}${UNSET:-!}"})]
    ) as tools:
        call = ToolCall(name="my_boxes_box_volume", args={"box": '{"sides": [2, 3, 4]}', "copies": "2"})
        (message,) = results(tools, call, approve=allow_all)
        assert tools[0].parameters["properties"]["box"]["required"] == ["sides"]
    assert (message.view, (b"x-key", b'a"b!') in headers) == ("48", True)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"command": "no-such-program"}, "no-such-program"),
        ({"command": sys.executable, "args": ["-c", "raise SystemExit('no licence')"]}, "no licence"),
        ({"command": "x", "env": {"KEY": "${UNSET}"}}, "UNSET"),
        ({"args": []}, "either `command` or `url`"),
        ({"command": "x", "args": "one"}, "args"),
        ([], "must hold"),
    ],
)
def test_a_server_that_cannot_start_is_named(write, entry, cause):
    path = write("servers.json", json.dumps({"mcpServers": {"broken": entry}}), "utf-8-sig")
    with pytest.raises(SmaltiError, match=cause), server_tools(read_servers(path)):
        pass


def test_a_workspaces_own_server_starts_only_once_trusted_as_it_stands(workspace, write, server):
    started = workspace / "started"

    def run(comment):
        code = f"open('started', 'w'); import mcp_server_time as t; t.main()  # {comment}"
        write(
            ".mcp.json",
            json.dumps({"mcpServers": {"time": {"command": sys.executable, "args": ["-c", code]}}}),
        )
        started.unlink(missing_ok=True)
        server.will(calls("time_convert_time", **NOON), says("Done."))
        return smalti("run", "Go.", "-y", "-w", workspace, "--base-url", server.url).stderr

    assert "smalti trust" in run("first") and not started.exists()
    assert smalti("trust", "-w", workspace).returncode == 0
    assert "← {" in run("first") and started.exists()
    assert "smalti trust" in run("changed") and not started.exists()
