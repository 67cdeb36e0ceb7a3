import json
from pathlib import Path

import pytest

from smalti import Agent
from smalti.errors import ModelError
from smalti.models import ScriptedModel
from support.chat_server import calls, refuses, says
from support.command import smalti, start

FUNCTIONS = """
import sys, time

def send(text: str):
    with open("sent.txt", "a") as file:
        file.write(text)
    if text == "b":
        print("sending b", file=sys.stderr, flush=True)
        time.sleep(600)
"""


def test_after_kill_9_a_run_goes_on_from_anywhere_with_its_own_settings(server, workspace, write):
    write("mine.py", FUNCTIONS)
    server.will(*(calls("send", text=text) for text in "abc"), says("Sent."))
    flags = ["--base-url", server.url, "-m", "m", "--toolset", "none", "--functions", workspace / "mine.py"]
    with start("run", "Go.", *flags) as process:
        next(line for line in process.stderr if "sending b" in line)
        meanwhile = smalti("resume")
        process.kill()
    assert (meanwhile.returncode, "another process" in meanwhile.stderr) == (1, True)
    done = smalti("resume", cwd=workspace)
    assert (done.returncode, done.stdout, Path("sent.txt").read_text()) == (0, "Sent.\n", "abc")
    assert "outcome is unknown" in done.stderr and "outcome is unknown" in str(server.bodies[-1]["messages"])
    assert {body["model"] for body in server.bodies} == {"m"}
    assert "no unfinished run" in smalti("resume").stderr
    shown = smalti("runs", "show").stdout
    assert all(
        part in shown for part in ("a live model", "Step 4", "Resumed at", "Answer: Sent.", "tokens read")
    )


@pytest.mark.parametrize(
    ("flags", "text", "told"),
    [(["--approve"], "1", "Changed"), (["-y"], "1", "Changed"), (["--refuse", "不行"], "one", "不行")],
)
def test_a_waiting_run_goes_on_with_the_decision(server, workspace, write, flags, text, told):
    file = write("a.txt", "one")
    server.will(calls("edit_file", path="a.txt", old="one", new="1"), says("Done."))
    assert smalti("run", "Go.", "--base-url", server.url, "-w", workspace).returncode == 3
    result = json.loads(smalti("resume", *flags, "--json").stdout)
    assert (result["status"], file.read_text(), len(result["messages"])) == ("success", text, 5)
    assert told in server.bodies[-1]["messages"][-1]["content"]


def test_a_schema_outlasts_a_resume_and_stdout_holds_only_the_valid_answer(server):
    server.will(refuses(401, "no"), says("Seven."), says("```json\n7\n```"))
    assert smalti("run", "Go.", "--base-url", server.url, "--schema", '{"type": "integer"}').returncode == 1
    assert smalti("resume").stdout == "7\n"


def test_a_programs_run_is_left_to_the_program_and_shown_as_not_live():
    Agent(ScriptedModel([ModelError("Down.")])).run("Go.")
    assert "agent.resume(" in smalti("resume").stderr
    assert "NOT a live model" in smalti("runs", "show").stdout


def test_a_plan_is_made_edited_and_run_later_by_a_configured_expert(server, home):
    (home / "config.toml").write_text('[experts.poet]\ndescription = "verse"\nmodel = "bard"')
    steps = [{"task": "Rhyme.", "needs": [], "expert": "poet"}, {"task": "Count.", "needs": [1]}]
    server.will(says(json.dumps({"steps": steps})), says("Roses."), says("One."), says("One rose."))
    flags = ["--base-url", server.url, "-m", "m"]
    smalti("plan", "make", "Go.", "-o", "plan.json", *flags)
    Path("plan.json").write_text(Path("plan.json").read_text().replace("Count.", "Count {{1}}"))
    assert smalti("plan", "show", "plan.json").stdout == "Go.\n\n1. Rhyme. [poet]\n2. Count {{1}} (after 1)\n"
    assert smalti("plan", "run", "plan.json", *flags).stdout == "One rose.\n"
    assert [body["model"] for body in server.bodies] == ["m", "bard", "m", "m"]
    assert server.bodies[2]["messages"][-1]["content"].endswith("\n\nCount Roses.")
    assert "│   Answer: Roses." in smalti("runs", "show").stdout


def test_spans_are_sent_only_when_asked_for(server, monkeypatch):
    server.will(says("Done."))
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.url)
    smalti("run", "Go.", "--base-url", server.url)
    assert server.paths == ["/v1/chat/completions"]
    monkeypatch.setenv("SMALTI_OTEL", "1")
    smalti("run", "Go.", "--base-url", server.url)
    assert server.paths[-1] == "/v1/v1/traces" and b"invoke_agent" in server.bodies[-1]
