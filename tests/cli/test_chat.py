"""Through a real pseudo-terminal, with an emulator that keeps what a person would see."""

import json
import os
import threading

import pexpect
import pyte
import pytest

from support.chat_server import calls, says, unbriefed
from support.command import COMMAND, smalti


class Terminal:
    def __init__(self, *args):
        self._screen = pyte.Screen(100, 120)
        self._stream = pyte.Stream(self._screen)
        environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        self.process = pexpect.spawn(
            COMMAND[0],
            [*COMMAND[1:], *map(str, args)],
            encoding="utf-8",
            dimensions=(120, 100),
            env=environment,
        )
        self.wait_for(" in /")

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self._screen.display).rstrip()

    def wait_for(self, text, then=">"):
        while not (text in self.text and self.text.endswith(then)):
            try:
                self._stream.feed(self.process.read_nonblocking(65536, timeout=30))
            except pexpect.ExceptionPexpect:
                pytest.fail(f"{text!r} never came. The screen:\n{self.text}")

    def say(self, typed, until, then=">"):
        self.process.send(f"{typed}\r")
        self.wait_for(until, then)

    def leave(self):
        self.process.sendeof()
        self.process.expect(pexpect.EOF, timeout=60)
        return self.process.wait()


@pytest.fixture
def chat(server, workspace, monkeypatch):
    opened = []
    monkeypatch.setenv("SMALTI_BASE_URL", server.url)
    monkeypatch.chdir(workspace)
    yield lambda *args: opened.append(Terminal(*args)) or opened[-1]
    for terminal in opened:
        terminal.process.close(force=True)


def conversation(server):
    return [unbriefed(message["content"]) for message in server.bodies[-1]["messages"][1:]]


def test_chinese_several_lines_markdown_history_and_going_on(chat, server):
    server.will(
        calls("calculator", expression="6*7"),
        says("**四十二** <b>\x1b[2J"),
        says("Two."),
        says("Three."),
        says("Four."),
    )
    terminal = chat()
    terminal.say("六乘八\x7f七\\\r是\x1b\r多少", "tokens read")
    assert '→ calculator(expression="6*7")\n← 42\n四十二 <b>\\x1b[2J' in terminal.text
    terminal.say("\x1b[A", "Two.")
    assert conversation(server)[0] == conversation(server)[-1] == "六乘七\n是\n多少"
    assert terminal.leave() == 0
    terminal = chat("chat", "-c")
    terminal.say("More.", "Three.")
    assert conversation(server)[-2:] == ["Two.", "More."]
    terminal.say("/clear", "cleared")
    terminal.say("Anew.", "Four.")
    assert conversation(server) == ["Anew."]


def test_ctrl_c_stops_a_reply_or_a_question_and_the_chat_goes_on(chat, server, write):
    asked, released = threading.Event(), threading.Event()

    def slowly(body):
        asked.set()
        released.wait(60)
        return says("Too late.")

    file = write("a.txt", "one")
    server.will(slowly, calls("edit_file", path="a.txt", old="one", new="1"), says("Here."))
    terminal = chat()
    terminal.process.send("Slow.\r")
    assert asked.wait(60)
    terminal.process.sendintr()
    terminal.wait_for("Stopped.")
    released.set()
    terminal.say("Edit.", "Allow?", then="no:")
    terminal.process.sendintr()
    terminal.wait_for("^C")
    terminal.say("Hello.", "Here.")
    assert (conversation(server)[0], conversation(server)[-1], file.read_text()) == ("Slow.", "Hello.", "one")


def test_an_approval_an_undo_and_the_other_commands(chat, server, write):
    file = write("a.txt", "one")
    plan = json.dumps({"steps": [{"task": "First.", "needs": []}, {"task": "Second.", "needs": [1]}]})
    server.will(
        calls("edit_file", path="a.txt", old="one", new="1"), *map(says, ["Done.", plan, "A.", "B.", "Both."])
    )
    terminal = chat()
    terminal.say("Edit.", "│ +1", then="no:")
    terminal.say("y", "Done.")
    assert file.read_text() == "1"
    terminal.say("/undo", "Restored a.txt")
    assert file.read_text() == "one"
    for command, shown in {
        "/help": "Alt-Enter",
        "/tools": "run_python",
        "/tokens": "This chat:",
        "/model other": "The model is other.",
        "/system Be a pirate.": "is: Be a pirate.",
        "/nope": "no command /nope",
    }.items():
        terminal.say(command, shown)
    terminal.say("/plan Two things.", "2. Second. (after 1)", then="as:")
    terminal.say("y", "Both.")
    assert "✓ Step 2: B." in terminal.text
    assert (server.bodies[-1]["model"], server.bodies[-1]["messages"][0]["content"]) == (
        "other",
        "Be a pirate.",
    )


def test_without_a_terminal_there_is_no_chat():
    assert "Usage:" in smalti().stderr
    assert (smalti("chat").returncode, "needs a terminal" in smalti("chat").stderr) == (2, True)


def test_ctrl_c_during_a_change_says_that_its_outcome_is_unknown(chat, server, write):
    file = write("mine.py", "import time\n\ndef pay():\n    print('paying')\n    time.sleep(600)\n")
    server.will(calls("pay"))
    terminal = chat("chat", "--functions", file)
    terminal.say("Pay.", "paying", then="")
    terminal.process.sendintr()
    terminal.wait_for("Check pay() yourself")
