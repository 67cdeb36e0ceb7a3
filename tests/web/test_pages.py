import json
import re
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from smalti.memory import Memory
from smalti.web.pages import STATIC
from support.chat_server import calls, pauses, says
from support.command import COMMAND, smalti
from support.course import PYTHON, TEAM_FILES, Course
from support.pages import HOSTILE, press, send, visit
from support.sentences import raised_in, written_in
from support.served import in_a_process


def test_signing_in_and_out_by_keyboard(page, app):
    page.goto(app.url)
    for token in ("wrong", app.token):
        expect(page.get_by_label("Token")).to_be_focused()
        page.keyboard.type(token)
        page.keyboard.press("Enter")
        expect(
            page.get_by_role("alert") if token == "wrong" else page.get_by_label("Message")
        ).to_be_visible()
    press(page, "Sign out")
    expect(page.get_by_text("printed in the terminal")).to_be_visible()


def test_a_reply_streams_as_markdown_and_outlives_a_reload(page, app, server):
    rest = f" {HOSTILE} ![cat](http://pictures.example/cat.png) [go](javascript:alert(3))"
    server.will(
        calls("calculator", **{" expression": "6 * 7"}),
        pauses("It is **42**.", go_on := threading.Event(), rest),
    )
    visit(page, app)
    send(page, f"Six sevens? {HOSTILE}")
    expect(page.locator(".markdown strong")).to_have_text("42")
    page.get_by_label("Message").fill("A draft")
    page.reload()
    expect(page.locator(".markdown strong")).to_have_text("42")
    expect(page.get_by_label("Message")).to_have_value("A draft")
    go_on.set()
    expect(page.locator(".markdown")).to_contain_text(HOSTILE)
    expect(page.locator(".markdown a")).to_have_text(["cat"])
    page.locator(".folded > summary").click()
    page.locator(".call summary").click()
    expect(page.locator(".call")).to_contain_text(re.compile(r"ms.*6 \* 7.*trimmed the name.*42", re.DOTALL))
    assert page.locator("main img, main script").count() == 0


def test_enter_does_not_send_while_composing_or_with_shift(page, app, server):
    server.will(says("好。"))
    visit(page, app)
    box, keyboard = page.get_by_label("Message"), page.context.new_cdp_session(page)
    box.focus()
    keyboard.send("Input.imeSetComposition", {"text": "nihao", "selectionStart": 5, "selectionEnd": 5})
    keyboard.send(
        "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13}
    )
    keyboard.send("Input.insertText", {"text": "你好"})
    box.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    for key in ("Shift+Enter", "a", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".markdown")).to_have_text("好。")
    assert [body["messages"][-1]["content"] for body in server.bodies] == ["你好\na"]


def test_upload_approve_download_stop_retry_and_earlier_conversations(page, app, server):
    edit = calls("edit_file", path="uploads/麦.txt", old="rye", new="spelt")
    server.will(edit, says("Changed."), pauses("Well", threading.Event()), says("Welcome."))
    visit(page, app)
    page.locator("[type=file]").set_input_files(
        {"name": "麦.txt", "mimeType": "text/plain", "buffer": b"rye\n"}
    )
    expect(page.get_by_label("Message")).to_have_value("uploads/麦.txt ")
    press(page, "Send")
    expect(page.locator(".approval .added").last).to_have_text("+spelt")
    press(page, "Allow once")
    with page.expect_download() as download:
        press(page, "Download uploads/麦.txt")
    assert (download.value.suggested_filename, Path(download.value.path()).read_text()) == (
        "麦.txt",
        "spelt\n",
    )
    send(page, "Thanks")
    expect(page.locator(".markdown").last).to_have_text("Well")
    press(page, "Stop")
    expect(page.locator(".stopped")).to_have_text("Stopped")
    press(page, "Retry")
    expect(page.locator(".answer")).to_have_text(["Changed.", "Welcome."])
    page.get_by_role("link", name="New chat").click()
    expect(page.locator(".turn")).to_have_count(0)
    page.locator(".listed").click()
    expect(page.locator(".markdown")).to_have_text(["Changed.", "Welcome."])
    press(page, "Files")
    press(page, "uploads/ Folder")
    press(page, "Mention uploads/麦.txt")
    expect(page.get_by_label("Message")).to_have_value("uploads/麦.txt ")


def test_settings_plans_and_todos(page, app, server):
    plan = says(json.dumps({"steps": [{"task": "Mix", "needs": []}, {"task": "Bake", "needs": [1]}]}))
    todos = [calls("todo", add=["Flour", "Salt"]), calls("todo", done=[1]), says("Listed.")]
    server.will(
        *todos, plan, says("Mixed."), pauses("Ba", go_on := threading.Event(), "ked."), says("Bread.")
    )
    visit(page, app)
    page.locator(".choices").click()
    page.get_by_label("Toolset").select_option("long")
    press(page, "Done")
    send(page, "List it")
    expect(page.locator(".checklist li")).to_have_text(["✓1. Flour", "○2. Salt"])
    expect(page.locator(".turn footer")).to_be_visible()
    page.locator(".choices").click()
    page.get_by_label("Plan first").check()
    page.keyboard.press("Escape")
    send(page, "Make bread")
    steps = page.locator(".checklist").last.locator("li")
    expect(steps).to_have_text(["✓1. Mix", "◉2. Bake"])
    go_on.set()
    expect(steps).to_have_text(["✓1. Mix", "✓2. Bake"])
    page.locator(".turn").nth(1).get_by_role("link", name="Details").click()
    expect(page.locator(".sub-heading")).to_contain_text(["Make bread", "Mix", "Bake"])


def test_an_open_page_gets_over_a_killed_server(page, server, workspace):
    server.answers_gets = False
    server.will(calls("calculator", expression="6 * 7"), pauses("It", threading.Event()), says("It is 42."))
    command = [*COMMAND, "serve", "--base-url", server.url, "-w", workspace, "--port"]
    with in_a_process(*command, 0) as app:
        visit(page, app)
        send(page, "Six sevens?")
        expect(page.locator(".markdown")).to_have_text("It")
    expect(page.get_by_text("The server is away")).to_be_visible()
    with in_a_process(*command, app.url.rpartition(":")[2]):
        press(page, "Resume")
        expect(page.locator(".markdown")).to_have_text("It is 42.")
        expect(page.locator(".call")).to_have_count(1)
    page.errors[:] = [error for error in page.errors if "net::ERR_" not in error]


def test_the_runs_page_shows_the_prompt_the_files_and_resumes(page, app, server):
    server.will(calls("write_file", path="a.txt", content=HOSTILE), says("Saved."))
    app.run("Save it", choices={"max_steps": 1})
    visit(page, app, "runs")
    press(page, "Resume")
    expect(page.locator(".detail .markdown")).to_have_text("Saved.")
    page.locator(".span summary").last.click()
    expect(page.locator(".span[open]")).to_contain_text(
        re.compile("Raw reply.*Saved.*Prompt.*Save it.*onerror", re.DOTALL)
    )
    expect(page.locator(".chip")).to_contain_text("a.txt")


def test_the_skills_page(page, app):
    visit(page, app, "skills/calculator")
    result = page.locator(".outcome")
    page.get_by_label("expression").fill("6 * 7")
    press(page, "Run")
    expect(result).to_contain_text('"result": 42')
    press(page, "Error sample")
    press(page, "Run")
    expect(result).to_contain_text('"status": "error"')
    press(page, "JSON")
    page.get_by_label("JSON").fill("{")
    press(page, "Run")
    expect(page.get_by_role("alert")).to_contain_text("one JSON object")
    page.get_by_label("JSON").fill('{"expression": "1 + 1"}')
    press(page, "Form")
    expect(page.get_by_label("expression")).to_have_value("1 + 1")
    expect(page.get_by_role("row", name="All 2 1")).to_be_visible()
    press(page, "Clear")
    expect(page.get_by_text("No tool has been run here yet.")).to_be_visible()


def test_a_tools_form_keeps_digits_lists_and_what_was_typed(page, serve, write):
    own = write(
        "own.py",
        "def echo(number: int, kinds: list[str]):\n    return {'next': number + 1, 'count': len(kinds)}",
    )
    app = serve(functions=[str(own)])
    visit(page, app, "skills/echo")
    page.get_by_label("kinds").fill("md, txt")
    page.get_by_label("number").fill("1234567890123456789")
    press(page, "中文")
    page.get_by_text("正常样例").wait_for()
    page.get_by_label("number").press("Enter")
    expect(page.locator(".outcome")).to_contain_text(re.compile(r'"next": 1234567890123456790,\s+"count": 2'))
    visit(page, app, "skills/write_file")
    page.get_by_label("content").wait_for()
    press(page, "运行")
    page.locator(".chip button").first.click()
    expect(page.locator(".document")).to_contain_text("wheat")
    visit(page, app, "skills/unknown")
    expect(page.get_by_text("这个地址没有对应的内容")).to_be_visible()


def test_the_memory_page(page, app, workspace):
    memory, scope = Memory(), str(workspace)
    memory.add("The oven is serviced in March.", "a/b #1?", scope)
    memory.add(f"黄油周二送到。{HOSTILE}", scope=scope)
    memory.add("Another workspace's oven.", scope="elsewhere")
    memory.propose("The van is blue.", scope)
    visit(page, app, "memory")
    press(page, "Accept")
    expect(page.locator(".listed")).to_have_count(3)
    page.get_by_label("Search").fill("ovens")
    expect(page.locator(".listed")).to_have_count(1)
    page.locator(".listed").click()
    press(page, "Edit")
    page.get_by_label("Text").fill("The oven is serviced in May.")
    press(page, "中文")
    expect(page.get_by_label("内容")).to_have_value("The oven is serviced in May.")
    press(page, "English")
    press(page, "Save")
    expect(page.locator(".diff .added")).to_have_text("+The oven is serviced in May.")
    press(page, "Forget")
    expect(page.get_by_text("This note is forgotten")).to_be_visible()
    page.get_by_role("button", name="Roll back to this").last.click()
    expect(page.locator(".markdown")).to_have_text("The oven is serviced in March.")
    page.get_by_role("link", name="New note").click()
    page.get_by_label("Text").fill("Salt is in bin 4.")
    press(page, "Save")
    expect(page.get_by_role("heading", name="Salt is in bin 4.")).to_be_visible()
    stale = {"text": "x", "before": "an older text"}
    assert app.put("/api/memory/note", params={"id": "a/b #1?"}, json=stale).status_code == 409


def test_the_evaluations_page_leads_to_a_failed_run(page, app, server, write):
    tasks = [{"id": n, "level": n, "prompt": f"Say {n}", "expect": {"answer": [n]}} for n in ("yes", "no")]
    server.will(says("yes"))
    file = write("tasks.jsonl", "\n".join(map(json.dumps, tasks)))
    smalti("eval", file, "--base-url", server.url, "--calling", "native", "--calling", "prompted")
    visit(page, app, "evaluations")
    expect(page.get_by_role("button", name="default: 2/4")).to_be_visible()
    press(page, "no · default · prompted: 0/1")
    page.get_by_role("link", name="no", exact=True).click()
    expect(page.get_by_role("heading", name="Say no")).to_be_visible()
    smalti("eval", file, "--base-url", server.url, "--limit", 1)
    page.go_back()
    expect(page.locator("tbody td")).to_contain_text(
        ["Missed", "no", "default", "prompted", "Say no", "yes", "no"]
    )
    expect(page.locator("tbody tr")).to_have_count(1)
    assert page.get_by_text("Add the other evaluations").count() == 0
    visit(page, app, "evaluations/unknown")
    expect(page.get_by_text("There is nothing at this address.")).to_be_visible()


def test_every_page_fits_a_phone_in_chinese_and_in_the_dark(page, app, server):
    server.will(
        calls("calculator", expression="1" * 80), says("x" * 300 + "\n\n|a|\n|-|\n|" + "y" * 200 + "|")
    )
    run = app.run("z" * 300)
    Memory().add("w" * 300, "w")
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, app)
    press(page, "Light or dark")
    press(page, "中文")
    places = [
        f"chat/{run['conversation']}",
        "runs",
        f"runs/{run['run_id']}",
        "extract/new",
        "skills/grep",
        "memory/=w",
        "evaluations",
    ]
    for place, said in zip(
        places, ["重试", "筛选", "时间线", "开始读取", "错误样例", "版本", "还没有评测结果"], strict=True
    ):
        page.goto(f"{app.url}/#/{place}")
        expect(page.get_by_text(said).first).to_be_visible()
        boxes = page.locator("html, #bar, aside, .detail, .scroller")
        assert boxes.evaluate_all("all => all.every(box => box.scrollWidth <= box.clientWidth)"), place
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 24, 27)")


def test_each_wording_exists_in_both_languages():
    words = (STATIC / "words.js").read_text(encoding="utf-8")
    known = re.findall(r'^  "?([\w ]+)"?: \[\s*".+?",\s*".*[一-鿿].*",?\s*\]', words, re.MULTILINE)
    used = {
        key
        for file in STATIC.rglob("*.js")
        for key in re.findall(r'\bt\("(\w+)"', file.read_text(encoding="utf-8"))
    }
    assert used <= set(known) and len(known) == len(set(known)) == words.count(": [")


def test_each_refusal_of_the_api_has_a_translation_and_none_is_stale():
    known = json.loads((STATIC / "messages.json").read_bytes())
    not_for_pages = ("serving.py", "guard.py", "access.py")
    files = [file for file in STATIC.parent.rglob("*.py") if "openai" not in file.parts]
    assert not raised_in(file for file in files if file.name not in not_for_pages) - known.keys()
    assert not known.keys() - written_in(STATIC.parents[1].rglob("*.py"))


@pytest.mark.parametrize("is_team", [False, True], ids=["ours", "a team's"])
def test_the_courses_scripts_open_at_their_pages(page, tmp_path, is_team):
    if is_team and not TEAM_FILES.exists():
        pytest.skip("There are no files of a real team")
    code, python = Course(tmp_path, is_team).root / "code", PYTHON or COMMAND[0]
    with in_a_process(python, "b2_webui_server.py", "--port", 0, cwd=code) as app:
        page.goto(app.link)
        expect(page.locator(".listed")).to_have_count(10)
        sample = json.loads((tmp_path / "data/tool_inputs/tool_input_calculator.json").read_bytes())
        expect(page.get_by_label("expression")).to_have_value(sample["expression"])
        press(page, "Run")
        expect(page.locator(".outcome")).to_contain_text('"status": "success"')
        expect(page.get_by_role("button", name="Clear")).to_be_visible()
        for returned in ("1", "2"):
            (tmp_path / "skills/own.py").write_text(f"def own():\n    return {returned}")
            assert app.post("/api/tools/own", json={}).json()["view"] == returned
        (tmp_path / "skills/own.py").write_text("def own(:")
        page.reload()
        page.get_by_role("link", name="own Cannot be loaded").click()
        expect(page.locator(".detail")).to_contain_text("SyntaxError")
    with in_a_process(
        python, "full_demo_webui_server.py", "--host", "127.0.0.1", "--port", 0, cwd=code
    ) as app:
        page.goto(app.link)
        expect(page.locator(".choices")).to_contain_text("extended_tools")
        page.locator(".choices").click()
        page.get_by_role("combobox", name="Model").select_option("mock")
        page.get_by_label("Memory folder").select_option("outputs/web_memory")
        page.get_by_label("Keep this conversation").select_option("conversation")
        press(page, "Done")
        send(page, "Convert this to JSON:\na: 1")
        with page.expect_download() as download:
            page.locator(".chip button").last.click()
        assert json.loads(Path(download.value.path()).read_bytes()) == {"a": "1"}
        assert len(Memory(tmp_path / "outputs/web_memory").notes()) == 1
        planned = app.run("Calculate 6 * 7, then 8 + 9", choices={"model": "mock", "plan": True})
        assert "42" in planned["answer"] and "17" in planned["answer"] and not planned["live"]
        write = "Read docs/a.txt and docs/b.txt and save as both.md"
        failed = app.run(write, choices={"model": "mock", "plan": True})
        assert (failed["status"], failed["files"]) == ("steps_failed", [])
        visit(page, app, "memory")
        page.get_by_label("Memory folder").select_option("outputs/web_memory")
        page.reload()
        expect(page.locator(".listed")).to_have_count(1)
        page.goto("about:blank")
