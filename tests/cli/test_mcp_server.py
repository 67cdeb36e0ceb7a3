import asyncio
import os
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client

from smalti.memory import Memory
from support.chat_server import refuses, says
from support.command import smalti


def session(workspace, work, *flags):
    async def connected():
        arguments = ["-m", "smalti", "mcp", "-w", str(workspace), *map(str, flags)]
        program = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        async with Client(stdio_client(program, sys.__stderr__)) as client:
            await work(client)

    asyncio.run(connected())


def test_the_official_client_uses_the_skills_and_the_memory_within_the_rules(workspace, write):
    file = write("笔记.txt", "黑麦")
    (workspace.parent / "secret.txt").write_text("secret")

    async def work(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert {"calculator", "file_reader", "run_python", "remember", "recall"} <= tools.keys() - {"task"}
        assert tools["calculator"].input_schema["required"] == ["expression"]
        assert (await client.call_tool("calculator", {"expression": "6 * 7"})).structured_content[
            "result"
        ] == 42
        assert (await client.call_tool("read_file", {"path": "笔记.txt"})).content[0].text == "黑麦"
        await client.call_tool("remember", {"fact": "The gate code is 4471."})
        assert "4471" in (await client.call_tool("recall", {"query": "gate"})).content[0].text
        for name, arguments in [
            ("read_file", {"path": "../secret.txt"}),
            ("write_file", {"path": "笔记.txt", "content": "x"}),
            ("execute", {"command": "true"}),
            ("forget", {"fact": "the gate code"}),
            ("calculator", {}),
        ]:
            assert (await client.call_tool(name, arguments)).is_error, name
        await client.call_tool("run_python", {"code": "open('笔记.txt', 'w').write('x')"})
        with pytest.raises(MCPError, match="no tool named"):
            await client.call_tool("nothing", {})

    session(workspace, work)
    assert file.read_text(encoding="utf-8") == "黑麦"
    assert [note.scope for note in Memory().notes()] == [str(workspace)]


def test_flags_choose_the_tools_and_a_change_can_be_undone(workspace, write):
    file, own = (
        write("a.txt", "rye"),
        write("own.py", "print('loading')\ndef shout():\n    print('hey')\n    return 1"),
    )

    async def work(client):
        assert [tool.name for tool in (await client.list_tools()).tools] == ["write_file", "shout"]
        assert (await client.call_tool("shout")).content[0].text == "1"
        await client.call_tool("write_file", {"path": "a.txt", "content": "oats"})

    session(workspace, work, "-y", "--toolset", "write_file", "--no-memory", "--functions", own)
    assert file.read_text() == "oats"
    smalti("undo")
    assert file.read_text() == "rye"


def test_another_assistant_gets_only_the_answer_and_its_evidence(workspace, write, server):
    write("lease.md", "The deposit is 900 euros. The door code is 4471.")
    server.answers_gets = False
    server.will(
        says("Words: 900 euros\nAnswer: The deposit is 900 euros."), says("yes"), refuses(400, "Gone.")
    )

    async def work(client):
        (tool,) = (await client.list_tools()).tools
        assert {"answer", "assurance", "evidence"} <= {*tool.output_schema["required"]}
        assert tool.annotations.read_only_hint and tool.annotations.open_world_hint is False
        result = await client.call_tool("ask_files", {"question": "What is the deposit?"})
        given = result.structured_content
        assert (given["answer"], given["assurance"]) == ("The deposit is 900 euros.", "checked")
        assert [quote["text"] for quote in given["evidence"]] == ["The deposit is 900 euros."]
        assert "4471" not in result.model_dump_json()
        failed = await client.call_tool("ask_files", {"question": "What is the deposit?"})
        assert failed.is_error and "Gone." in failed.content[0].text

    session(workspace, work, "--toolset", "ask_files", "--no-memory", "--base-url", server.url)


def test_a_specialist_makes_a_file_for_another_assistant(workspace, write, server):
    write("a.csv", "item,price\nrye,3\n")
    server.answers_gets = False
    server.will(says("convert a.csv -> a.xlsx"))

    async def work(client):
        result = await client.call_tool("make_files", {"request": "Convert a.csv to a.xlsx"})
        assert [file["path"] for file in result.structured_content["evidence"]] == ["a.xlsx"]

    session(workspace, work, "--base-url", server.url)
    assert (workspace / "a.xlsx").exists()
