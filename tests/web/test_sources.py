"""An answer's sources, and the files that a turn made, as the pages show them."""

import re

import pytest
from playwright.sync_api import expect

from support import documents, scans
from support.chat_server import calls, says
from support.pages import HOSTILE, downloaded, press, send, visit

FEE = "The mooring fee is 85 a month."
ANSWERING = [calls("ask_files"), says("Words: 85\nAnswer: The mooring fee is 85."), says("yes")]
NAME = "<b> rules & 港口"
FILES = {
    ".md": lambda: f"# Harbour\n\n{HOSTILE}\n\n" + "Nothing here.\n\n" * 200 + FEE,
    ".docx": lambda: documents.docx(HOSTILE, "Nothing here.", FEE),
    ".pdf": lambda: documents.pdf("Harbour rules", "\n" * 30 + FEE),
    ".png": lambda: scans.saved(scans.page("Harbour rules." + "\n" * 8 + FEE)),
}


@pytest.mark.parametrize("suffix", FILES)
def test_a_citation_opens_its_file_at_the_passage(page, app, server, write, suffix):
    write(NAME + suffix, FILES[suffix]())
    server.will(*ANSWERING)
    visit(page, app)
    send(page, "What is the mooring fee?")
    expect(page.locator(".verdict")).to_contain_text("✓ Checked")
    expect(page.locator(".call")).to_be_hidden()
    page.locator(".source").click()
    expect(page.locator("#viewer h2")).to_have_text(NAME + suffix)
    if suffix in (".md", ".docx"):
        expect(page.locator("#viewer mark")).to_contain_text(FEE)
        expect(page.locator("#viewer mark")).to_be_in_viewport()
        expect(page.locator(".document")).to_contain_text(HOSTILE)
        assert page.locator("#viewer :is(img, script, b)").count() == 0
    else:
        expect(page.locator(".paper img")).to_have_js_property("complete", True)
        paper, mark = (page.locator(selector).last.bounding_box() for selector in (".paper", ".marked"))
        assert 0.55 < (mark["y"] - paper["y"]) / paper["height"] < 0.7
    page.keyboard.press("Escape")
    expect(page.locator(".source")).to_be_focused()


def test_a_quote_that_is_gone_and_a_damaged_file_are_told(page, app, server, write):
    write("rules.pdf", documents.pdf(FEE, "Other rules"))
    server.will(*ANSWERING)
    visit(page, app, f"chat/{app.run('What is the mooring fee?')['conversation']}")
    write("rules.pdf", documents.pdf("No fees any more.", "Other rules"))
    page.locator(".source").click()
    expect(page.locator("#viewer")).to_contain_text("could not be found here")
    press(page, "Next")
    expect(page.locator(".pager")).to_contain_text("Page 2 of 2")
    write("rules.pdf", b"damaged")
    press(page, "中文")
    page.locator(".source").click()
    expect(page.locator("#viewer")).to_contain_text("rules.pdf 已损坏")


def test_a_figure_opens_its_query_and_rows_to_sort_and_download(page, app, server, write):
    write("berths.csv", "boat,fee,paid\nTern,80.2,no\n=1+1,1200.1,no\nGull,9,no\nSkua,5,yes\n")
    sql = "SELECT sum(fee) FROM berths WHERE paid = 'no'"
    server.will(calls("ask_files"), says(sql), says(sql), says("They owe 1,289.30."))
    visit(page, app)
    send(page, "How much is owed in berths.csv?")
    press(page, "1,289.30: show its query")
    expect(page.locator("#viewer .code")).to_have_text(sql)
    fees = page.locator("#viewer table").last.locator("td:nth-child(3)")
    press(page, "fee")
    expect(fees).to_have_text(["9", "80.2", "1200.1"])
    assert b"'=1+1,1200.1" in downloaded(page, "Download: The rows behind it, csv")
    write("berths.csv", "boat,fee,paid\nTern,1,no\n")
    page.locator(".source").click()
    expect(page.locator("#viewer")).to_contain_text(re.compile("as the run recorded them.*1289.3", re.DOTALL))


def test_a_set_of_changes_has_one_approval_with_previews_and_one_undo(
    page, app, server, write, workspace, walls
):
    sums = write("sums.csv", "a,b\n1,2\n")
    picture = scans.saved(scans.page("A chart"))
    write("drawn.png", picture)
    code = "open('sums.csv', 'a').write('3,<i>4\\n')\nimport shutil\nshutil.copy('drawn.png', 'chart.png')"
    server.will(calls("run_python", code=code), says("Done."))
    visit(page, app)
    send(page, "Go on")
    expect(page.locator(".changes li")).to_contain_text(["Change sums.csv", "Create chart.png"])
    press(page, "Preview sums.csv")
    expect(page.locator("#viewer td")).to_have_text(["a", "b", "1", "2", "3", "<i>4"])
    press(page, "Allow once")
    expect(page.locator(".picture img")).to_have_js_property("naturalWidth", 760)
    press(page, "Undo")
    expect(page.get_by_text("These changes were undone.")).to_be_visible()
    assert sums.read_text() == "a,b\n1,2\n" and not (workspace / "chart.png").exists()


def test_an_old_turn_gives_its_own_file_and_undo_spares_a_later_edit(page, serve, server, workspace):
    app, file = serve(yes=True), workspace / "a.txt"
    server.will(
        *(
            step
            for text in ("one", "two")
            for step in (calls("write_file", path="a.txt", content=text), says("Saved."))
        )
    )
    first, second = app.run("a"), app.run("b")
    visit(page, app, f"runs/{first['run_id']}")
    assert downloaded(page, "Download a.txt") == b"one"
    visit(page, app, f"runs/{second['run_id']}")
    expect(page.get_by_role("heading", name="b", exact=True)).to_be_visible()
    file.write_text("mine")
    press(page, "Download a.txt")
    expect(page.get_by_role("alert")).to_contain_text("that version was not kept")
    press(page, "Undo")
    press(page, "Cancel")
    expect(page.get_by_text("Changed or deleted since this run: a.txt")).to_be_visible()
    assert file.read_text() == "mine"
    press(page, "Undo")
    press(page, "Undo anyway")
    expect(page.get_by_text("These changes were undone.")).to_be_visible()
    assert file.read_text() == "one"


def test_a_workbook_has_a_preview_of_each_sheet_with_the_quoted_row(app, write):
    write("a.xlsx", documents.xlsx(First=[["x"]], Second=[[n, f"item {n}"] for n in range(1000)]))
    shown = app.post("/api/files/preview", json={"path": "a.xlsx", "quote": "700 | item 700"}).json()
    assert (shown["sheet"], shown["marked"], shown["rows"][700 - shown["start"]]) == (
        "Second",
        [700],
        ["700", "item 700"],
    )


@pytest.mark.parametrize("path", ["../secret.txt", "link.txt"])
@pytest.mark.parametrize("more", [{}, {"version": "0" * 64}])
def test_no_view_leads_outside_the_workspace(app, workspace, path, more):
    (secret := workspace.parent / "secret.txt").write_text("secret")
    (workspace / "link.txt").symlink_to(secret)
    assert app.post("/api/files/preview", json={"path": path, **more}).status_code == 403
    assert app.get("/api/files/picture", params={"path": path, **more}).status_code == 403
    assert app.get("/api/files/browse", params={"folder": ".."}).status_code == 403


def test_a_drawing_is_never_served_as_a_page(app, write):
    write("a.svg", '<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>')
    assert app.get("/api/files/picture?path=a.svg").headers["content-disposition"].startswith("attachment")


def test_formulas_and_links_in_an_answer(page, app, server):
    server.will(says(r"See https://a.example/x_y and \(x^2\) in __init__.py. $$\frac{1}{2}$$"))
    visit(page, app)
    send(page, "Hello")
    expect(page.locator(".answer math msup, .answer math mfrac")).to_have_text(["x2", "12"])
    expect(page.locator(".answer a")).to_have_attribute("href", "https://a.example/x_y")
    press(page, "Copy")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
