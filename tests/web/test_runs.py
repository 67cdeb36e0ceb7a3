import json
import threading

import pytest

from smalti import Agent
from smalti.agent import grants
from smalti.memory import Memory
from smalti.models import ScriptedModel
from support.chat_server import calls, pauses, refuses, says
from support.command import COMMAND, smalti
from support.served import in_a_process, until

EDIT = calls("edit_file", path="a.txt", old="rye", new="spelt")


def said_in(body):
    return [message["content"] for message in body["messages"][1:]]


def test_a_run_streams_its_events_and_replays_them_later(app, server):
    server.will(calls("calculator", expression="6 * 7"), pauses("It is", go_on := threading.Event(), " 42."))
    run_id = app.start("What is 6 times 7?")
    with app.stream("GET", f"/api/runs/{run_id}/events") as response:
        live = []
        for line in (line for line in response.iter_lines() if line.startswith("data: ")):
            live.append(json.loads(line.removeprefix("data: ")))
            if live[-1]["type"] == "text_delta" and not go_on.is_set():
                assert app.json(f"runs/{run_id}")["status"] == "running"
                go_on.set()
    assert "".join(event.get("text", "") for event in live) == "It is 42."
    assert app.events(run_id) == [event for event in live if event["type"] != "text_delta"]
    assert [(run["status"], run["tool_calls"]) for run in app.json("runs")] == [("success", 1)]


def test_a_conversation_carries_its_turns_and_a_retry_replaces_the_last(app, server):
    server.will(says("One."), says("Two."), says("Deux."), says("Three."))
    conversation = (first := app.run("a"))["conversation"]
    app.run("b", conversation=conversation)
    again = app.run("b", conversation=conversation, retry=True, choices={"max_steps": 3})
    last = app.run("c", conversation=conversation)
    assert said_in(server.bodies[2]) == ["a", "One.", "b"]
    assert said_in(server.bodies[3]) == ["a", "One.", "b", "Deux.", "c"]
    assert app.json(f"conversations/{conversation}")["runs"] == [r["run_id"] for r in (first, again, last)]
    assert [(c["conversation"], c["title"]) for c in app.json("conversations")] == [(conversation, "a")]


def test_another_workspace_has_other_conversations_and_cannot_resume_these(serve, server, tmp_path):
    server.will(refuses(400, "no"))
    run, other = serve().run("a"), serve(workspace=str(tmp_path))
    assert other.json("conversations") == []
    assert (
        other.post("/api/runs", json={"prompt": "b", "conversation": run["conversation"]}).status_code == 404
    )
    assert other.post(f"/api/runs/{run['run_id']}/resume").status_code == 409


@pytest.mark.parametrize(("allowed", "text"), [(True, "spelt"), (False, "rye")])
def test_an_approval_holds_for_the_call_that_was_shown_and_only_once(app, server, write, allowed, text):
    file = write("a.txt", "rye")
    server.will(EDIT, says("Done."))
    run = app.run("Change a.txt")
    assert run["status"] == "waiting_for_approval" and "+spelt" in run["pending"]["preview"]

    def decide(call_id):
        decision = {"call_id": call_id, "allowed": allowed, "reason": "keep rye"}
        return app.post(f"/api/runs/{run['run_id']}/approval", json=decision).status_code

    call_id = run["pending"]["call"]["id"]
    assert (decide("another"), decide(call_id), decide(call_id)) == (409, 202, 409)
    assert (app.ended(run["run_id"])["status"], file.read_text()) == ("success", text)
    assert allowed or "keep rye" in said_in(server.bodies[-1])[-1]


def test_a_turn_that_was_passed_over_can_no_longer_be_approved_or_retried(app, server, write):
    file = write("a.txt", "rye")
    server.will(EDIT, says("Left alone."))
    first = app.run("Change a.txt")
    app.run("No, leave it", conversation=first["conversation"])
    assert (
        "refused this call" in str(server.bodies[-1])
        and not app.json(f"runs/{first['run_id']}")["can_resume"]
    )
    decision = {"call_id": first["pending"]["call"]["id"], "allowed": True, "always": True}
    assert app.post(f"/api/runs/{first['run_id']}/approval", json=decision).status_code == 409
    stale = {"prompt": "a", "conversation": first["conversation"], "after": first["run_id"], "retry": True}
    assert app.post("/api/runs", json=stale).status_code == 409
    assert (file.read_text(), grants.granted(file.parent)) == ("rye", [])


def test_the_model_still_knows_a_request_that_was_stopped(app, server):
    server.will(pauses("Long", threading.Event()), says("Short."))
    run_id = app.start("Describe the moon")
    until(lambda: server.bodies)
    app.post(f"/api/runs/{run_id}/stop")
    app.run("Shorter", conversation=app.json(f"runs/{run_id}")["conversation"])
    assert said_in(server.bodies[-1])[::2] == ["Describe the moon", "Shorter"]


def test_always_is_kept_for_the_workspace(app, server, write, workspace):
    write("a.txt", "rye, rye!")
    server.will(calls("write_file", path="a.txt", content="rye"), says("Done."))
    run = app.run("Change a.txt")
    decision = {"call_id": run["pending"]["call"]["id"], "allowed": True, "always": True}
    app.post(f"/api/runs/{run['run_id']}/approval", json=decision)
    assert [file["path"] for file in app.ended(run["run_id"])["files"]] == ["a.txt"]
    server.will(calls("write_file", path="a.txt", content="oats"), says("Done."))
    assert app.run("Again")["status"] == "success" and grants.granted(workspace) == ["write_file"]


def test_stop_hangs_up_on_the_model_and_resume_goes_on(app, server):
    server.will(pauses("Long", threading.Event()), says("Short."))
    run_id = app.start("Hello")
    conversation = app.json(f"runs/{run_id}")["conversation"]
    until(lambda: server.bodies)
    assert app.post("/api/runs", json={"prompt": "b", "conversation": conversation}).status_code == 409
    assert app.post(f"/api/runs/{run_id}/resume").status_code == 409
    app.post(f"/api/runs/{run_id}/stop").raise_for_status()
    assert server.hung_up.wait(30) and app.json(f"runs/{run_id}")["status"] == "interrupted"
    app.post(f"/api/runs/{run_id}/resume").raise_for_status()
    assert app.ended(run_id)["answer"] == "Short."


@pytest.mark.parametrize(("stop", "status"), [("kill", "unfinished"), ("terminate", "interrupted")])
def test_a_restart_in_mid_run_loses_nothing_and_repeats_nothing(server, workspace, stop, status):
    server.will(
        calls("write_file", path="a.txt", content="x"), pauses("I", threading.Event()), says("Saved.")
    )
    command = [*COMMAND, "serve", "--port", 0, "--base-url", server.url, "-w", workspace]
    with in_a_process(*command) as before:
        run_id = before.start("Save x in a.txt")
        until(lambda: len(server.bodies) == 2)
        getattr(before.process, stop)()
        before.process.wait(30)
    with in_a_process(*command) as after:
        assert after.token == before.token and after.json(f"runs/{run_id}")["status"] == status
        after.post(f"/api/runs/{run_id}/resume").raise_for_status()
        assert [event["type"] for event in after.events(run_id)].count("tool_started") == 1
        assert after.json(f"runs/{run_id}")["answer"] == "Saved."


def test_the_terminal_and_the_server_resume_each_others_runs(app, server, write, workspace):
    write("a.txt", "rye")
    server.will(EDIT, says("Done."))
    assert smalti("resume", app.run("Change it")["run_id"], "--approve").stdout == "Done.\n"
    write("a.txt", "rye")
    server.will(EDIT, says("Done too."))
    waiting = json.loads(
        smalti("run", "Change it", "-w", workspace, "--base-url", server.url, "--json").stdout
    )
    decision = {"call_id": waiting["pending"]["call"]["id"], "allowed": True}
    app.post(f"/api/runs/{waiting['run_id']}/approval", json=decision).raise_for_status()
    assert app.ended(waiting["run_id"])["answer"] == "Done too."


def test_a_programs_run_is_shown_but_not_resumed(app, workspace):
    run_id = Agent(ScriptedModel([]), workspace=workspace).run("Hello").run_id
    assert not app.json(f"runs/{run_id}")["can_resume"]
    assert app.post(f"/api/runs/{run_id}/resume").status_code == 409


@pytest.mark.parametrize("calling", ["native", "guided"])
def test_the_timeline_has_sub_agents_and_each_prompt_exactly_as_sent(serve, server, calling):
    app = serve(toolset="task,calculator", calling=calling)
    server.will(calls("task", request="Add 1 and 2"), calls("calculator", expression="1 + 2"), says("3"))
    run_id = app.run("Have 1 and 2 added")["run_id"]
    timeline = app.json(f"runs/{run_id}/timeline")
    assert list(timeline["sub_runs"].values()) == ["Add 1 and 2"]
    assert [s["call"]["name"] if s["call"] else "model" for s in timeline["spans"]] == [
        *("model", "task", "model", "calculator", "model", "model")
    ]
    prompts = [
        app.json(f"runs/{s['run_id']}/prompts/{s['prompt']}") for s in timeline["spans"] if s["prompt"]
    ]
    assert prompts == [
        {"tools": [], "grammar": None} | {k: b[k] for k in prompts[0] if k in b} for b in server.bodies
    ]
    assert [event["type"] for event in app.events(run_id)].count("sub_run_event") == 6


def test_the_timeline_gives_a_second_opinion_a_span_of_its_own(app, server):
    def high_tide(port: str) -> str:
        """The time of the next high water."""
        return "noon"

    replies = ['high_tide(port="Hull")', "no", "Answer: Melville."]
    agent = Agent(ScriptedModel(replies), [high_tide], calling="guided")
    spans = app.json(f"runs/{agent.run('Who wrote Moby Dick?').run_id}/timeline")["spans"]
    assert [(span["prompt"], span["raw"]) for span in spans] == list(enumerate(replies, start=1))


def test_choices_reach_the_run(app, server, workspace):
    server.pages["/v1/models"] = {"data": [{"id": "scripted"}, {"id": "other"}]}
    server.will(says("Noted."))
    Memory().add("The gate code is 4471.")
    app.run(
        "What is the gate code?",
        choices={"model": "other", "toolset": "web", "memory": "off", "save": "global"},
    )
    body = server.bodies[-1]
    assert (body["model"], len(body["tools"]), "4471" in str(body)) == ("other", 2, False)
    assert [note.kind for note in Memory().notes(str(workspace))] == ["global"]
    app.run("What is the gate code?")
    assert "4471" in str(server.bodies[-1])


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"prompt": " "}, "empty"),
        ({}, "prompt: Field required"),
        ({"prompt": "a", "choices": {"model": "/etc/a.gguf"}}, "It may be: scripted"),
        ({"prompt": "a", "choices": {"memory_folder": "/tmp"}}, "memory_folder cannot be"),
        ({"prompt": "a", "choices": {"max_steps": 0}}, "choices.max_steps"),
    ],
)
def test_a_bad_request_names_its_fault_and_starts_nothing(app, body, said):
    response = app.post("/api/runs", json=body)
    assert response.status_code == 400 and said in response.json()["error"]["message"]
    assert app.json("runs") == []


def test_a_damaged_journal_hides_no_other_run(app, server, home):
    server.will(says("Yes."))
    damaged, whole = app.run("a"), app.run("b")
    (home / "runs" / f"{damaged['run_id']}.jsonl").write_text("{\n")
    assert [run["run_id"] for run in app.json("runs")] == [whole["run_id"]]
    assert len(app.json("conversations")) == 1


def test_a_file_that_a_tool_names_in_its_result_is_listed(serve, server, write):
    source = """
def stamp(data_root) -> dict:
    (data_root / "stamp.txt").write_text("paid")
    return {"generated_file_path": str(data_root / "stamp.txt")}
"""
    app = serve(functions=[str(write("own.py", source))])
    server.will(calls("stamp"), says("Done."))
    assert [file["path"] for file in app.run("Stamp it")["files"]] == ["stamp.txt"]
