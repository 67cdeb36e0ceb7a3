import re

from playwright.sync_api import expect

from support import scans
from support.chat_server import says, unbriefed
from support.pages import drop, press, send, visit


def test_browsing_and_searching_reach_every_file(page, app, write):
    for number in range(2100):
        write(f"many/{number:04}.log", "")
    write("many/zebra.log", "")
    write("papers/mill.txt", "Opening hours.\n\n" * 99 + "The millstone is dressed in March.")
    write("papers/broken.pdf", b"damaged")
    visit(page, app)
    press(page, "Files")
    expect(page.locator(".indexing")).to_contain_text(re.compile("Indexed: 2 of 2.*Cannot be read: 1"))
    press(page, "many/ Folder")
    press(page, "Show more")
    expect(page.locator(".files .listed")).to_have_count(100)
    assert page.locator("aside").evaluate("side => side.scrollTop") > 1000
    page.get_by_label("Search names and text").fill("ZEB")
    expect(page.locator(".files .title")).to_have_text(["many/zebra.log"])
    page.get_by_label("Search names and text").fill("millsto")
    page.get_by_role("button", name="papers/mill.txt The millstone").click()
    expect(page.locator("#viewer mark")).to_contain_text("millstone")


def test_scans_are_indexed_when_asked(page, app, write):
    write("a.png", scans.saved(scans.page("The harbour closes at dusk")))
    visit(page, app)
    press(page, "Files")
    page.get_by_label("Search names and text").fill("harbour")
    press(page, "Read the rest")
    expect(page.locator(".files .title")).to_have_text(["a.png"])


def test_a_folder_is_dropped_anywhere(page, app, workspace, tmp_path):
    for name in ("my bills/a.txt", "my bills/二月/b.txt", "my bills/.git/config"):
        (file := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(name)
    visit(page, app)
    page.get_by_label("Message").wait_for()
    drop(page, tmp_path / "my bills")
    expect(page.get_by_label("Message")).to_have_value('"uploads/my bills/" ')
    assert sorted(file.name for file in workspace.rglob("*") if file.is_file()) == ["a.txt", "b.txt"]
    assert (workspace / "uploads/my bills/二月/b.txt").read_text() == "my bills/二月/b.txt"


def upload(page, *names):
    files = [{"name": name, "mimeType": "text/plain", "buffer": b"x"} for name in names]
    page.locator(".composer [type=file]").set_input_files(files)


def test_an_upload_that_fails_is_named_and_stops_no_other(page, app):
    visit(page, app)
    press(page, "中文")
    page.get_by_label("消息").wait_for()
    upload(page, "a.txt", "汉" * 81, "c d.txt")
    expect(page.get_by_label("消息")).to_have_value('uploads/a.txt "uploads/c d.txt" ')
    expect(page.locator("#uploads")).to_contain_text("汉" * 81 + " 文件名最长 240 字节")


def test_enter_waits_for_an_upload(page, app, server):
    server.will(says("Seen."))
    held = []
    page.route("**/api/files?*", lambda route: held.append(route))
    visit(page, app)
    upload(page, "a.txt")
    expect(page.locator("#uploads progress")).to_be_visible()
    send(page, "Look at")
    expect(page.get_by_role("button", name="Send")).to_have_attribute("aria-busy", "true")
    held[0].continue_()
    expect(page.locator(".request")).to_have_text("Look at uploads/a.txt")


def test_at_names_a_file_and_an_empty_chat_suggests_questions(page, app, server, write):
    write("fees.csv", "boat,fee\nTern,80\nGull,9\n")
    write("docs/harbour rules.md", "No swimming.")
    server.will(says("Yes."))
    visit(page, app)
    press(page, "Which boat has the highest total “fee” in fees.csv?")
    expect(page.get_by_label("Message")).to_have_value("Which boat has the highest total “fee” in fees.csv?")
    page.get_by_label("Message").fill("问问@rul")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(["docs/harbour rules.md"])
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator(".turn footer")).to_be_visible()
    asked = server.bodies[0]["messages"][-1]["content"]
    assert unbriefed(asked) == '问问"docs/harbour rules.md"' and "fees.csv" not in asked
