"""No change to a note is lost or unseen."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from smalti.memory import Memory
from support.pages import press, visit


def test_a_draft_outlasts_a_reload_and_meets_a_change_made_meanwhile(page, app):
    (memory := Memory()).add("Rye on Monday.", "a")
    visit(page, app, "memory/%3Da")
    press(page, "Edit")
    page.get_by_label("Text").fill("Rye on Tuesday.")
    memory.add("Rye on Monday. Oats too.", "a")
    press(page, "Save")
    expect(page.locator(".detail")).to_contain_text("The note was changed after you began")
    page.reload()
    expect(page.get_by_label("Text")).to_have_value("Rye on Tuesday.")
    expect(page.locator(".labelled .code")).to_have_text("Rye on Monday. Oats too.")
    assert memory.get("a").text == "Rye on Monday. Oats too."
    press(page, "Save mine in its place")
    expect(page.locator(".markdown")).to_have_text("Rye on Tuesday.")


@pytest.mark.parametrize("begun_from", [{"before": "old"}, {"if_version": 1}])
def test_of_saves_at_once_only_one_passes(app, begun_from):
    Memory().add("old", "a")
    with ThreadPoolExecutor(8) as pool:
        saves = pool.map(
            lambda n: app.put("/api/memory/note?id=a", json={"text": f"new {n}", **begun_from}), range(8)
        )
    assert sorted(save.status_code for save in saves) == [200] + [409] * 7


@pytest.mark.parametrize("action", ["Forget", "Roll back to this"])
def test_forgetting_and_rolling_back_meet_a_change_on_disk(page, app, action):
    (memory := Memory()).add("One.", "a")
    file = memory.folder / memory.add("Two.", "a").path
    visit(page, app, "memory/%3Da")
    expect(page.locator(".markdown")).to_have_text("Two.")
    file.write_text(file.read_text().replace("Two.", "By hand."))
    press(page, action)
    expect(page.get_by_role("alert")).to_contain_text("changed meanwhile")
    expect(page.locator(".markdown")).to_have_text("By hand.")


def test_a_proposal_shows_what_it_replaces_and_a_double_click_decides_once(page, app, workspace):
    (memory := Memory()).add("Budget is 700.", scope=str(workspace))
    for fact in ("Budget is 900.", "The van is blue."):
        memory.propose(fact, str(workspace))
    visit(page, app, "memory/review")
    expect(page.locator(".diff .removed")).to_have_text("-Budget is 700.")
    page.get_by_role("button", name="Reject").first.dblclick()
    expect(page.get_by_text("Rejected")).to_have_count(1)
    assert len(memory.proposals()) == 1
    press(page, "Undo")
    expect(page.get_by_role("button", name="Reject")).to_have_count(2)
    budget = next(proposal for proposal in memory.proposals() if "900" in proposal.fact)
    assert (
        app.post(f"/api/memory/proposals/{budget.id}", json={"accept": True, "replaces": ""}).status_code
        == 409
    )


def test_a_forgotten_note_and_the_beginning_of_a_word_are_found(page, app):
    memory = Memory()
    for name in ("oven", "sourdough", "van"):
        memory.add(f"The {name} is new.", name)
    memory.forget("van")
    visit(page, app, "memory")
    page.get_by_label("Search").fill("sourd")
    expect(page.locator(".listed .title")).to_have_text(["The sourdough is new."])
    page.get_by_label("Search").fill("")
    page.get_by_label("Forgotten ones").check()
    page.get_by_role("link", name="The van").click()
    press(page, "Roll back to this")
    expect(page.locator(".markdown")).to_have_text("The van is new.")
