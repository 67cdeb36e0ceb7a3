"""The app by keyboard alone, under an accessibility check, on a first start, and with a real model."""

import threading

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from smalti.errors import ModelError
from smalti.memory import Memory
from smalti.models import OpenAICompatible
from smalti.system.progress import Meter
from support.chat_server import calls, says
from support.pages import press, send, tab_to, visit
from support.served import in_a_thread

SQL = "SELECT sum(fee) FROM fees"


@pytest.fixture
def script(server, write):
    write("fees.csv", "boat,fee\nTern,80\nGull,9\n")
    write("a.txt", "rye")
    edit = calls("edit_file", path="a.txt", old="rye", new="oats")
    server.will(calls("ask_files"), says(SQL), says(SQL), says("They come to 89."), edit, says("Changed."))


def test_by_keyboard_alone(page, app, script, workspace):
    def enter(name, *, then):
        tab_to(page, name)
        page.keyboard.press("Enter")
        expect(page.get_by_text(then).first).to_be_visible()

    visit(page, app)
    expect(page.get_by_label("Message")).to_be_focused()
    page.keyboard.type("Total fee in @fee")
    expect(page.get_by_role("listbox")).to_be_visible()
    page.keyboard.press("Tab")
    enter("Send", then="Checked")
    enter("89: show", then="The rows behind it")
    enter("boat", then="Gull")
    page.keyboard.press("Escape")
    tab_to(page, "Message")
    page.keyboard.type("Change it")
    enter("Send", then="Allow once")
    enter("Allow once", then="Undo")
    enter("Undo", then="were undone")
    assert (workspace / "a.txt").read_text() == "rye"


@pytest.mark.parametrize(("width", "scheme", "language"), [(1280, "light", "en"), (360, "dark", "zh")])
def test_no_screen_has_a_serious_fault_of_accessibility_or_is_too_wide(
    page, app, script, width, scheme, language
):
    conversation = (run := app.run("Total fee in fees.csv?"))["conversation"]
    app.run("Change it", conversation=conversation)
    extraction = app.post("/api/extractions", json={"paths": ["a.txt"], "fields": [{"name": "grain"}]}).json()
    for text in ("One.", "Two."):
        Memory().add(text, "a")
    Memory().propose("The van is blue.")
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    page.add_init_script(f"if (location.host) localStorage.language = '{language}'")
    drawer = [".drawer"] if width < 800 else []
    screens = [
        ("chat", [], ".suggestions button"),
        (f"chat/{conversation}", [".folded > summary"], ".approval"),
        (f"chat/{conversation}", [".source"], "#viewer table"),
        (f"chat/{conversation}", [".choices"], "dialog"),
        ("chat", [*drawer, "aside .segments button + button", ".files .listed"], "#viewer .document"),
        ("extract/new", [], ".files .listed"),
        (f"extract/{extraction['id']}", [], ".doubtful"),
        (f"extract/{extraction['id']}", [".cell"], ".editor"),
        ("runs", [".filters summary"], "[type=date]"),
        (f"runs/{run['run_id']}", [".span summary"], ".span .code"),
        ("skills/grep", [], ".fields"),
        ("memory/%3Da", [], ".diff"),
        ("memory/review", [], ".detail .card"),
    ]
    visit(page, app)
    for place, clicks, seen in screens:
        page.goto("about:blank")
        page.goto(f"{app.url}/#/{place}")
        for selector in clicks:
            page.locator(selector).first.click()
        expect(page.locator(seen).first).to_be_visible()
        found = Axe().run(page).response["violations"]
        serious = [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]
        assert serious == [], place
        boxes = page.locator("html, #bar, aside, .detail, .scroller, #viewer .body")
        assert boxes.evaluate_all("all => all.every(box => box.scrollWidth <= box.clientWidth)"), place


def test_on_a_phone_the_drawer_closes_on_the_current_conversation(page, app, server):
    server.will(says("Yes."))
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, app, f"chat/{app.run('a')['conversation']}")
    page.locator(".drawer").click()
    page.locator(".listed").click()
    expect(page.locator(".answer")).to_be_visible()


def test_a_first_start_shows_the_download_and_why_it_failed(page, server, workspace, monkeypatch):
    go_on = threading.Event()

    def fetch(name, base_url, experts):
        if go_on.is_set():
            return OpenAICompatible(server.url, "scripted")
        Meter("Downloading smol, 1.80 GB").show(40, 100)
        go_on.wait(60)
        raise ModelError("No model is available.")

    monkeypatch.setattr("smalti.cli.building.open_model", fetch)
    monkeypatch.setattr("smalti.system.progress._SECONDS_BETWEEN_REPORTS", -1)
    server.answers_gets = False
    with in_a_thread(workspace=str(workspace)) as app:
        visit(page, app)
        expect(page.locator(".model-status")).to_contain_text("Downloading smol, 1.80 GB · 40%")
        press(page, "中文")
        expect(page.locator(".model-status")).to_contain_text("正在下载 smol")
        go_on.set()
        expect(page.locator(".model-status")).to_contain_text("没有可用的模型。")
        press(page, "再试一次")
        expect(page.locator(".model-status")).to_be_hidden()
        page.goto("about:blank")


def test_a_real_model_answers_from_an_upload_and_is_stopped(page, tiny, workspace):
    with in_a_thread(model=str(tiny), workspace=str(workspace), toolset="read_only", memory=False) as app:
        visit(page, app)
        file = {
            "name": "harbour rules.txt",
            "mimeType": "text/plain",
            "buffer": b"The mooring fee is 85 pounds.",
        }
        page.locator(".composer [type=file]").set_input_files(file)
        expect(page.get_by_label("Message")).to_have_value('"uploads/harbour rules.txt" ')
        page.keyboard.type("What is the mooring fee?")
        page.keyboard.press("Enter")
        page.locator(".source").first.click(timeout=180_000)
        expect(page.locator("#viewer mark")).to_contain_text("85 pounds")
        send(page, "Write a long story about the sea. " * 150)
        press(page, "Stop")
        expect(page.locator(".stopped")).to_have_text("Stopped")
        page.goto("about:blank")
