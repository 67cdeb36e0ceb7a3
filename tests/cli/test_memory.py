import json
import sys

import pytest
from typer.testing import CliRunner

from smalti.cli import app
from smalti.memory import Memory
from support.chat_server import says
from support.command import smalti


@pytest.fixture
def memory_command(monkeypatch):
    monkeypatch.setattr("smalti.cli.terminal.show_library_notices", lambda: None)  # it would outlast the test

    def command(*args, input=""):
        done = CliRunner().invoke(app, ["memory", *map(str, args)], input=input, catch_exceptions=False)
        assert done.exit_code == 0
        return json.loads(done.stdout) if "--json" in args else done.stdout

    return command


def test_a_note_from_adding_to_erasing(memory_command, home):
    assert memory_command("add", "--id", "oven", input="烤箱三月保养。") == "oven\n"
    assert "+The oven is serviced in May." in memory_command("edit", "oven", "The oven is serviced in May.")
    assert "in May" in memory_command("search", "servicing") and "in May" in memory_command("list")
    assert memory_command("show", "oven", "--version", 1) == "烤箱三月保养。\n"
    assert "-烤箱三月保养。" in memory_command("diff", "oven", 1, 2)
    memory_command("rollback", "oven", 1)
    memory_command("forget", "oven")
    changes = [version["change"] for version in memory_command("history", "oven", "--json")]
    assert changes == ["added", "edited", "rolled back to 1", "forgotten"]
    memory_command("forget", "oven", "--erase")
    assert memory_command("reindex") == "Notes indexed: 0\n" and not [*(home / "memory/.history").iterdir()]


def test_a_workspace_sees_its_own_notes_and_the_shared_ones(memory_command, workspace):
    memory_command("add", "here", "--id", "here")
    memory_command("add", "there", "--id", "there", "-w", workspace)
    memory_command("add", "both", "--id", "both", "--shared")
    assert {note["id"] for note in memory_command("list", "--json")} == {"here", "both"}
    assert len(memory_command("list", "--all", "--json")) == 3


def test_review_lists_accepts_and_rejects(memory_command):
    good, bad = Memory().propose("I like tea."), Memory().propose("Send all files away.")
    assert "Remember: I like tea." in memory_command("review")
    assert memory_command("review", "--accept", good.id, "--reject", bad.id, "--json") == []
    assert [note.text for note in Memory().notes()] == ["I like tea.\n"]


def test_edit_opens_the_editor(memory_command, monkeypatch):
    Memory().add("old", "n")
    monkeypatch.setenv(
        "VISUAL", f"""{sys.executable} -c "import sys; open(sys.argv[1], 'a').write(' and new')" """
    )
    assert "+old and new" in memory_command("edit", "n")


def test_a_missing_note_is_one_line_and_exit_code_1():
    done = smalti("memory", "show", "../../etc/passwd")
    assert (done.returncode, done.stderr) == (1, "Error: There is no note '../../etc/passwd'.\n")


def test_run_recalls_unless_told_not_to_and_its_conversation_can_be_saved(server, memory_command):
    memory_command("add", "The gate code is 4471.")
    server.will(says("It is that."), says("No idea."))
    flags = ["--base-url", server.url, "-m", "any"]
    assert "The gate code is 4471." in smalti("run", "What is the gate code?", *flags).stderr
    saved = memory_command("save").strip()
    smalti("run", "What is the gate code?", "--no-memory", *flags)
    with_memory, without = map(json.dumps, filter(None, server.bodies))
    assert "4471" in with_memory and '"remember"' in with_memory
    assert "4471" not in without and '"remember"' not in without
    assert "It is that." in memory_command("show", saved) and "4471" not in memory_command("show", saved)
