"""Conversations and runs: finding them, and losing nothing in them."""

import json
import re
import threading
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from smalti import Agent
from smalti.memory import Memory
from smalti.models import ScriptedModel
from support.chat_server import calls, pauses, refuses, says
from support.command import smalti
from support.pages import choose, downloaded, press, send, visit

EDIT = calls("edit_file", path="a.txt", old="rye", new="rye, oats")


def said_in(body):
    return [message["content"].rpartition("\n\n")[2] for message in body["messages"][1:]]


def offered_in(body):
    return {tool["function"]["name"] for tool in body["tools"]}


def test_search_rename_export_and_delete(page, app, server, home):
    server.will(says("Other."), says("The 黑麦 is in bin four."))
    app.run("Hello")
    conversation = app.run("Where is the rye?")["conversation"]
    for number in range(20):
        app.run(f"And {number}?", conversation=conversation)
    visit(page, app)
    page.get_by_label("Search conversations").fill("黑麦 BIN")
    expect(page.locator(".listed")).to_have_count(1)
    page.locator(".listed").click()
    press(page, "Rename")
    page.get_by_label("Title").fill("Grain")
    page.keyboard.press("Enter")
    expect(page.locator(".listed .title")).to_have_text("Grain")
    assert re.match(r"# Grain\s+---\s+> Where is the rye\?\s+The 黑麦", downloaded(page, "Export").decode())
    assert list((home / "runs/earlier").iterdir())
    press(page, "Delete")
    page.locator("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Nothing was found.")).to_be_visible()
    left = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert b"Other." in left and b"bin four" not in left and b"Grain" not in left


def test_a_retry_that_fails_keeps_the_answer_and_a_message_can_be_edited(page, app, server):
    server.will(says("One."), refuses(400, "no"), says("Two."), says("Three."))
    visit(page, app)
    send(page, "a")
    press(page, "Retry")
    expect(page.locator(".stopped")).to_contain_text("Model error")
    page.reload()
    expect(page.get_by_text("One.")).to_be_visible()
    send(page, "b")
    expect(page.locator(".turn", has_text="Two.").locator(".verdict")).to_be_visible()
    assert said_in(server.bodies[-1]) == ["a", "One.", "b"]
    page.get_by_role("button", name="Edit").first.click()
    page.get_by_label("Your request").fill("c")
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_have_text(["Three."])
    assert said_in(server.bodies[-1]) == ["c"]
    page.reload()
    page.get_by_text("Earlier tries: 3").click()
    expect(page.locator(".earlier .request")).to_have_text(["a", "a", "b"])


def test_a_retry_offers_to_undo_first(page, serve, server, write):
    file = write("a.txt", "rye")
    server.will(EDIT, says("Added."), EDIT, says("Added again."))
    visit(page, serve(yes=True))
    send(page, "Add oats")
    press(page, "Retry")
    press(page, "Undo, then ask")
    expect(page.get_by_text("Added again.")).to_be_visible()
    assert file.read_text() == "rye, oats"


def test_a_stopped_reply_stays_for_the_user_and_the_model(page, app, server):
    server.will(pauses("The moon is", threading.Event()), says("Short."))
    visit(page, app)
    send(page, "Describe the moon")
    page.get_by_text("The moon is").click()
    page.keyboard.press("Escape")
    expect(page.locator(".stopped")).to_have_text("Stopped")
    page.reload()
    expect(page.locator(".answer")).to_have_text("The moon is")
    send(page, "Go on")
    expect(page.get_by_text("Short.")).to_be_visible()
    assert "The moon is" in server.bodies[-1]["messages"][-2]["content"]


def test_a_restriction_outlasts_a_reload_and_a_change_of_language(page, app, server):
    server.will(says("Yes."))
    visit(page, app, f"chat/{app.run('a')['conversation']}")
    choose(page, Toolset="read_only")
    page.reload()
    press(page, "中文")
    page.get_by_label("消息").wait_for()
    send(page, "b")
    expect(page.locator(".verdict")).to_have_count(2)
    assert "edit_file" in offered_in(server.bodies[0]) - offered_in(server.bodies[-1])


def test_a_stricter_server_holds_for_old_chats_old_pages_and_resumed_runs(serve, server, write):
    write("a.txt", "rye")
    server.will(EDIT, says("Yes."))
    before, strict = serve(), serve(toolset="read_only")
    waiting, known = before.run("a"), before.json("site")["defaults"]
    assert strict.json(f"conversations/{waiting['conversation']}")["choices"]["toolset"] == "read_only"
    assert strict.post(f"/api/runs/{waiting['run_id']}/resume").status_code == 409
    restricted = strict.run("b", choices=known, defaults=known)
    assert "edit_file" not in offered_in(server.bodies[-1])
    assert before.json(f"conversations/{restricted['conversation']}")["choices"]["toolset"] == "read_only"


def test_resume_takes_the_settings_as_they_are_now(page, app, server):
    server.will(*(calls("calculator", expression=f"{n} + 1") for n in range(3)), says("Done."))
    visit(page, app)
    choose(page, Step_limit=1)
    send(page, "Count")
    expect(page.locator(".stopped")).to_contain_text("Out of steps")
    choose(page, Step_limit=9)
    press(page, "Resume")
    expect(page.locator(".answer")).to_contain_text("Done.")


def test_an_approval_tells_what_has_become_of_it(page, app, server, write):
    write("a.txt", "rye")
    server.will(EDIT, says("Left."), EDIT, says("Fine."))
    visit(page, app)
    send(page, "Add oats")
    expect(page.locator("aside .badge")).to_have_text("Waits for approval")
    write("a.txt", "rye and more")
    press(page, "Allow once")
    expect(page.locator(".approval")).to_contain_text("A file changed after you were asked")
    page.get_by_label("Why not?").fill("too much")
    page.keyboard.press("Enter")
    expect(page.locator(".folded > summary .badge")).to_have_text("Refused")
    expect(page.locator(".verdict")).to_be_visible()
    send(page, "Add oats after all")
    expect(page.locator(".approval")).to_be_visible()
    send(page, "Never mind")
    expect(page.locator(".stopped")).to_have_text("Not approved: the chat went on")


def test_a_crash_and_a_refusing_model_show_as_failures(page, app, server, any_sandbox):
    server.will(calls("run_python", code="1 / 0"), refuses(400, "no"))
    visit(page, app, f"runs/{app.run('Divide')['run_id']}")
    expect(page.locator(".span .badge")).to_have_text(["Failed", "Failed"])


def test_runs_are_paged_filtered_and_kept_up_to_date(page, app, server, workspace, home):
    ids = [
        Agent(ScriptedModel([f"Answer {n}."]), workspace=workspace).run(f"Run {n}").run_id for n in range(60)
    ]
    (home / "runs" / f"{ids[-3]}.jsonl").write_text("{\n")
    visit(page, app, "runs")
    press(page, "Show more")
    expect(page.locator(".listed")).to_have_count(60)
    expect(page.locator(".listed .bad")).to_have_text("Damaged")
    page.locator(".listed").last.click()
    expect(page.get_by_role("heading", name="Run 0")).to_be_visible()
    server.will(calls("calculator", expression="1 + 1"), pauses("It", go_on := threading.Event(), " is 2."))
    app.start("Newest")
    expect(page.locator(".listed")).to_have_count(61)
    expect(page.locator(".listed").last).to_be_in_viewport()
    page.get_by_text("Filters").click()
    page.get_by_label("Status").select_option("running")
    expect(page.locator(".listed")).to_have_count(1)
    page.locator(".listed").click()
    page.locator(".span summary", has_text="calculator").last.click()
    go_on.set()
    expect(page.locator(".detail .markdown")).to_contain_text("It is 2.")
    expect(page.locator(".span[open]")).to_have_count(1)
    page.get_by_label("Status").select_option("")
    page.get_by_label("Search runs").fill("answer 17")
    expect(page.locator(".listed .title")).to_contain_text(["Run 17"])
    page.get_by_label("Until").fill(str(date.today() - timedelta(1)))
    expect(page.get_by_text("Nothing was found.")).to_be_visible()


@pytest.mark.parametrize(
    ("flags", "found"),
    [
        (["--search", "ＲＹＥ"], ["Where?"]),
        (["--status", "model_error"], ["Why?"]),
        (["--model", "SCRIPT", "--until", date.today()], ["Why?", "Where?"]),
        (["--since", date.today() + timedelta(1)], []),
    ],
)
def test_the_command_filters_runs(flags, found):
    Agent(ScriptedModel(["By the rye."])).run("Where?")
    Agent(ScriptedModel([])).run("Why?")
    assert [run["prompt"] for run in json.loads(smalti("runs", *flags, "--json").stdout)] == found


@pytest.mark.parametrize("damage", ["", "{\n"])
def test_a_damaged_turn_or_index_spoils_nothing_else(app, server, home, damage):
    server.will(says("Yes."))
    conversation = app.run("a")["conversation"]
    (home / "runs" / f"{app.run('b', conversation=conversation)['run_id']}.jsonl").write_text(damage)
    (home / "run-index-1.sqlite").write_text("damaged" * 100)
    assert [one["title"] for one in app.json("conversations")] == ["a"]
    app.run("c", conversation=conversation)
    assert said_in(server.bodies[-1]) == ["a", "Yes.", "c"]


@pytest.mark.parametrize("change", ["none", "edit", "forget", "erase"])
def test_a_conversations_note_is_kept_up_until_the_user_changes_it(app, server, change):
    server.will(says("Yes."))
    memory, saving = Memory(), {"choices": {"save": "conversation"}}
    conversation = app.run("a", **saving)["conversation"]
    (note,) = memory.notes()
    if change != "none":
        memory.add("Mine.", note.id) if change == "edit" else memory.forget(note.id, erase=change == "erase")
    before = memory.notes()
    app.run("b", conversation=conversation, **saving)
    assert (memory.notes() == before) == (change != "none")


def test_a_run_that_this_server_cannot_go_on_with_names_the_way(page, app, server, write, workspace):
    server.will(refuses(400, "no"))
    own = write("own.py", "def twice(n: int):\n    return 2 * n")
    smalti("run", "a", "-w", workspace, "--base-url", server.url, "--functions", own)
    visit(page, app, "runs")
    expect(page.locator(".detail")).to_contain_text("smalti resume")
    assert page.get_by_role("button", name="Resume").count() == 0


def test_addresses_outlast_details_signing_in_and_a_link_from_elsewhere(page, app, server):
    server.will(says("Yes."))
    page.goto(f"{app.url}/#/chat/{app.run('a')['conversation']}")
    page.get_by_label("Token").fill(app.token)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Details").click()
    page.get_by_role("link", name="Chat", exact=True).click()
    expect(page.locator(".answer")).to_have_text("Yes.")
    page.goto(f"{app.url}/#/chat/nonsense")
    expect(page.get_by_text("There is nothing at this address.")).to_be_visible()
    page.goto("about:blank")
    page.context.clear_cookies()
    page.set_content(f'<a href="{app.link}">In</a>')
    page.get_by_text("In").click()
    expect(page.get_by_label("Message")).to_be_visible()
