import io
import json
import re
import threading

import openpyxl
import pytest
from playwright.sync_api import expect

from support.chat_server import says
from support.pages import HOSTILE, downloaded, press, visit
from support.served import until

TOTAL = {"paths": ["bills"], "fields": [{"name": "total", "type": "number"}]}


@pytest.fixture
def go_on(server, write):
    """A model that copies each bill's total, and waits for this event before the second bill."""
    write("bills/a.txt", f"{HOSTILE}\ntotal: 12.50")
    write("bills/b.txt", "Thank you")
    write("bills/c.pdf", b"damaged")

    def reply(body):
        asked = body["messages"][-1]["content"]
        assert "Thank you" not in asked or event.wait(60)
        return says(
            "yes" if "<document>" not in asked else "total: 12.50" if "12.50" in asked else "total: none"
        )

    server.will(reply)
    yield (event := threading.Event())
    event.set()


def test_rows_arrive_and_a_cell_is_checked_corrected_and_downloaded(page, app, go_on):
    visit(page, app, "extract")
    press(page, "Add bills")
    page.get_by_label("Column name").fill("total")
    page.get_by_label("Type").select_option("number")
    page.reload()
    press(page, "Read the files")
    press(page, "12.50")
    expect(page.locator("#viewer mark")).to_have_text("total: 12.50")
    expect(page.locator(".detail")).to_contain_text("Running")
    go_on.set()
    expect(page.locator(".detail")).to_contain_text(
        re.compile("3 of 3 files read.*c.pdf is damaged", re.DOTALL)
    )
    page.locator(".doubtful button").click()
    expect(page.locator("#viewer h2")).to_have_text("bills/b.txt")
    for typed in ("seven", "1234567890123456789"):
        page.locator("#viewer").get_by_label("total").fill(typed)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("plain digits")
    expect(page.get_by_role("button", name="1234567890123456789")).to_be_focused()
    sheet = openpyxl.load_workbook(io.BytesIO(downloaded(page, "Download xlsx"))).active
    assert [cell.value for cell in sheet["B"]] == ["total", 12.5, "1234567890123456789", None]
    assert sheet["B3"].comment.text == "Corrected by hand."


def test_it_stops_goes_on_after_a_restart_keeps_corrections_and_is_deleted(serve, go_on, server, home, write):
    app = serve()
    path = f"/api/extractions/{app.post('/api/extractions', json=TOTAL).json()['id']}"
    until(lambda: "Thank you" in str(server.bodies))
    app.post(f"{path}/stop")
    go_on.set()
    until(lambda: app.get(path).json()["status"] in ("interrupted", "success"))
    until(lambda: app.get(f"{path}/rows").json())
    cell = {"file": "bills/a.txt", "field": "total", "before": "12.50"}
    app.post(f"{path}/resume")
    until(lambda: app.get(path).json()["status"] == "success")
    assert [app.put(f"{path}/cell", json=cell | {"value": v}).status_code for v in ("13", "14")] == [200, 409]
    write("bills/d.txt", "total: 12.50")
    (app := serve()).post(f"{path}/resume")
    until(lambda: app.get(path).json()["status"] == "success")
    rows = map(json.loads, app.get(f"{path}/table?format=jsonl").text.splitlines())
    assert [row["total"] for row in rows] == [13, None, None, 12.5]
    app.delete(path).raise_for_status()
    assert app.json("extractions") == app.json("runs") == [] == list((home / "web/extractions").iterdir())
