import json
import os
import pty
import subprocess

import pytest

from support.chat_server import calls, says
from support.command import COMMAND, smalti


@pytest.fixture
def arguments(workspace, write, server):
    def arguments(new="2"):
        write("a.txt", "one\ntwo\n")
        server.will(calls("edit_file", path="a.txt", old="two", new=new), says("Done."))
        return ["run", "Change it.", "-w", str(workspace), "--base-url", server.url]

    return arguments


def at_a_terminal(arguments, typed):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, *arguments], stdin=theirs, stderr=theirs, stdout=subprocess.DEVNULL
    ) as process:
        os.write(ours, typed.encode())
        process.wait(100)
    shown = os.read(ours, 100_000).decode()
    os.close(ours), os.close(theirs)
    return process.returncode, shown


def edited(workspace):
    return (workspace / "a.txt").read_text() != "one\ntwo\n"


def test_with_no_terminal_the_run_is_saved_and_piped_text_is_no_answer(arguments, workspace):
    done = smalti(*arguments(), "--json", input="y\n")
    printed = json.loads(done.stdout)
    assert (done.returncode, printed["status"], edited(workspace)) == (3, "waiting_for_approval", False)
    assert "+2" in printed["pending"]["preview"] and "+2" in done.stderr
    assert (smalti(*arguments(), "-y").returncode, edited(workspace)) == (0, True)


def test_once_shows_the_diff_with_no_control_codes_and_is_not_remembered(arguments, workspace):
    code, shown = at_a_terminal(arguments("\x1b[2J\r2\u202e"), "what?\ny\n")
    assert (code, edited(workspace), shown.count("Allow?")) == (0, True, 2)
    assert "-two" in shown and "\x1b[2J" not in shown and "\u202e" not in shown
    assert smalti(*arguments()).returncode == 3


def test_always_lasts_until_it_is_taken_back(arguments, workspace):
    at_a_terminal(arguments(), "a\n")
    assert (smalti(*arguments()).returncode, edited(workspace)) == (0, True)
    assert smalti("approvals", "-w", workspace).stdout == "edit_file\n"
    assert smalti("approvals", "-w", workspace.parent).stdout == ""
    smalti("approvals", "--forget", "-w", workspace)
    assert smalti(*arguments()).returncode == 3


def test_a_refusal_carries_its_reason(arguments, workspace, server):
    assert (at_a_terminal(arguments(), "n\n不要用数字\n")[0], edited(workspace)) == (0, False)
    assert "不要用数字" in server.bodies[-1]["messages"][-1]["content"]
    assert json.loads(smalti("stats", "--json").stdout)["by_tool"]["edit_file"]["error_count"] == 1


def test_a_files_control_codes_do_not_reach_the_terminal_as_json_either(workspace, write):
    write("a.txt", text := "普通的文字 and plain words \x1b[2J\x9b2J\x7f" + " and more of them" * 20)
    printed = smalti("tool", "read_file", '{"path": "a.txt"}', "-w", workspace).stdout
    assert not set(printed) & set("\x1b\x9b\x7f")
    assert json.loads(printed)["output"]["content"] == text.replace("\x1b[2J", "")  # a log's styling
