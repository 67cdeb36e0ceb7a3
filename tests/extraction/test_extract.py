import csv
import datetime
import json
import re
import threading
from decimal import Decimal

import openpyxl
import pydantic
import pytest

import smalti as library
from smalti.errors import UsageError
from smalti.models import ScriptedModel
from support import documents
from support.chat_server import refuses, says
from support.command import smalti, start
from support.scans import page, saved
from support.served import until

FIELDS = ("--field", "shop", "--field", "day:date", "--field", "total:NUMBER:what was paid: in all")


def copying(asked):
    """A model that copies what follows each label, and doubts a tip."""
    if "<document>" not in asked:
        return "no" if "Tip" in asked else "yes"
    text, _, wanted = asked.partition("</document>\n")
    labels = [part.partition(" (")[0] for part in wanted.split(" | ")]
    spellings = {label: "total|tip" if label == "total" else label for label in labels}
    own = {label: re.search(rf"(?im)^(?:{words}):? +(.+)", text) for label, words in spellings.items()}
    return "\n".join(f"{label}: {match[1] if match else 'none'}" for label, match in own.items())


@pytest.fixture
def extract(server, workspace, tmp_path):
    server.answers_gets = False
    server.will(lambda body: says(copying(body["messages"][-1]["content"])))

    def extract(name, *more, fields=FIELDS):
        done = smalti("extract", workspace, *fields, "-o", tmp_path / name, "--base-url", server.url, *more)
        if name.endswith(".jsonl") and (tmp_path / name).exists():
            done.rows = [json.loads(line) for line in (tmp_path / name).read_text("utf-8").splitlines()]
        return done

    return extract


def files_read(server):
    return sum("<document>" in body["messages"][-1]["content"] for body in server.bodies)


def test_each_file_has_a_row_with_typed_values_and_their_sources_or_its_reason(extract, write):
    write("a.png", saved(page("Shop\tTern Mills\nDay\t25/03/2025\nTotal\t1,204.50")))
    write("b/二月.txt", "shop: 青禾\nday: 03/02/2025\ntotal: 71元\n谢谢惠顾，欢迎下次光临。", "gbk")
    write("c.pdf", documents.pdf("Total 1", password="x"))
    write("d.jpg", b"damaged")
    write("e.txt", " \n")
    write("f.zip", b"")
    done = extract("out.jsonl")
    first, *failed, second = done.rows
    assert [first[key] for key in ("file", "shop", "day", "total")] == [
        "a.png",
        "Tern Mills",
        "2025-03-25",
        1204.5,
    ]
    assert first["evidence"]["total"]["scanned"] and first["evidence"]["total"]["box"][0] > 0.4
    assert [second[key] for key in ("file", "day", "total", "doubts")] == ["b/二月.txt", "2025-02-03", 71, {}]
    assert second["evidence"]["total"] == {
        "kind": "quote",
        "path": "b/二月.txt",
        "text": "total: 71元",
        "page": None,
        "line": 3,
    }
    for row, reason in zip(failed, ("password", "damaged", "blank"), strict=True):
        assert row["total"] is None and reason in row["error"] and f"{row['file']}: " in done.stderr
    assert done.returncode == 0 and ".zip" in done.stderr and "a.png: " not in done.stderr


def test_a_workbook_colours_doubts_shows_sources_and_holds_no_formula(extract, write, tmp_path):
    write("a.txt", "shop: =HYPERLINK(1)\nday: 03/04/2025\nTip 2.50")
    extract("out.xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    _, shop, day, total, doubts = book.active[2]
    assert (shop.data_type, day.value, total.value) == ("s", datetime.datetime(2025, 4, 3), 2.5)
    assert [cell.fill.fgColor.rgb == "FFFFE699" for cell in (shop, day, total)] == [False, True, True]
    assert "Tip 2.50" in total.comment.text and "2025-03-04" in doubts.value
    assert [cell.value for cell in book["Sources"][4]][:5] == [
        "a.txt",
        2,
        "total",
        "2.50",
        "a.txt, line 3: “Tip 2.50”",
    ]
    extract("out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["shop"] == "'=HYPERLINK(1)"


def test_a_decimal_point_that_a_scan_may_have_lost_is_doubted(extract, write):
    write("a.png", saved(page("Total\t4625\nCard\t46.25")))
    assert extract("out.jsonl").rows[0]["doubts"]["total"] == "4625 may also mean 46.25."


def test_a_second_run_reads_only_what_changed_and_keeps_a_corrected_table(extract, write, server, tmp_path):
    for name in "abc":
        write(f"{name}.txt", "day: 03/04/2025\ntotal: 1")
    extract("out.jsonl")
    write("a.txt", "total: 2")
    write("b.txt", "").unlink()
    write("d.txt", "day: 12/31/2025")
    (tmp_path / "out.jsonl").write_text("corrected")
    rows = extract("out.jsonl").rows
    assert [(row["total"], row["day"]) for row in rows] == [
        (2, None),
        (1, "2025-03-04"),
        (None, "2025-12-31"),
    ]
    assert files_read(server) == 5 and (tmp_path / "out.old.jsonl").read_text() == "corrected"
    extract("out.jsonl", "--fresh")
    assert files_read(server) == 8 and len(list(tmp_path.glob("out.*"))) == 2


def test_a_kill_loses_and_repeats_no_row(extract, write, server, workspace, tmp_path):
    for number in range(30):
        write(f"{number:02}.txt", f"total: {number}")
    (reply,), go_on = server.responses, threading.Event()
    server.will(lambda body: reply(body) if files_read(server) < 15 or go_on.wait(60) else None)
    with start(
        "extract", workspace, *FIELDS, "-o", tmp_path / "out.jsonl", "--base-url", server.url
    ) as command:
        until(lambda: files_read(server) >= 15)
        command.kill()
    go_on.set()
    assert [row["total"] for row in extract("out.jsonl").rows] == list(range(30))
    assert files_read(server) <= 30 + 4


def test_a_file_that_the_model_failed_on_is_tried_again(extract, write, server):
    write("a.txt", "total: 5")
    server.will(refuses(400, "Not now."), *server.responses)
    failed = extract("out.jsonl")
    assert failed.returncode == 1 and "Not now." in failed.rows[0]["error"]
    assert extract("out.jsonl").rows[0]["total"] == 5


def test_a_long_document_is_searched_for_each_field(extract, write, server):
    filler = "".join(f"Clause {n} binds both parties for as long as they wish.\n\n" for n in range(400))
    write("lease.md", f"shop: Tern\n\n{filler}total: 900\n\n{filler}")
    (row,) = extract("out.jsonl").rows
    assert (row["shop"], row["total"], row["evidence"]["total"]["line"]) == ("Tern", 900, 803)
    assert max(len(body["messages"][-1]["content"]) for body in server.bodies) < 2500


@pytest.mark.parametrize(
    ("name", "fields", "words"),
    [
        ("out.pdf", FIELDS, ".xlsx"),
        ("out.csv", (), "--field"),
        ("out.csv", ("--field", "a:money"), "no type"),
        ("out.csv", ("--field", "File"), "already a column"),
        ("out.csv", ("absent", *FIELDS), "no file or folder named absent"),
    ],
)
def test_a_wrong_command_is_told_before_any_work(extract, write, server, name, fields, words):
    write("a.txt", "total: 5")
    done = extract(name, fields=fields)
    assert done.returncode == 2 and words in done.stderr and not server.bodies


class Line(pydantic.BaseModel):
    item: str
    price: Decimal | None


class Invoice(pydantic.BaseModel):
    number: str = pydantic.Field(description="the invoice's own")
    due: datetime.date | None = None
    lines: list[Line]


def test_python_gets_its_model_with_the_rows_and_nothing_that_was_made_up(write):
    file = write("a.txt", "Invoice 007\nRye  4.50\nRye  4.50\nOats  3.00\nYeast\nTotal  12.00")
    rows = "Rye | 4.50\nRye | 4.5\nRye | 4.50\nOats | 3.00\nYeast | 3.00\nSpelt | 9.99"
    model = ScriptedModel(["number: 007\ndue: 2025-01-01", "yes", "due: 1 Jan 2025", rows])
    (found,) = library.extract(file, Invoice, model=model)
    lines = [
        Line(item=item, price=price) for item, price in [("Rye", "4.5")] * 2 + [("Oats", 3), ("Yeast", None)]
    ]
    assert found.value == Invoice(number="007", lines=lines)
    assert found.doubts.keys() == {"due", "price"} and found.rows[1]["item"].quote.line == 3
    assert "number (the invoice's own)" in model.requests[0].messages[-1].content

    (found,) = library.extract([file], Invoice, model=ScriptedModel(["number: none\ndue: none", "none"]))
    assert found.value is None and found.error.startswith("number:")
    with pytest.raises(UsageError, match="must be a str"):
        library.extract(file, pydantic.create_model("Odd", paid=(bool, ...)), model=model)


@pytest.mark.parametrize(("last", "assurance"), [("total: 17", "checked"), ("Thank you", "unchecked")])
def test_a_question_about_all_the_files_covers_them_all(write, ask, last, assurance):
    for number in range(11):
        write(f"bills/{number:02}.txt", f"A bill\ntotal: {95 if number == 9 else number + 20}")
    write("bills/11.txt", f"A bill\n{last}")
    write("rota.txt", "Mondays")
    copies = [lambda request: copying(request.messages[-1].content)] * (23 + (assurance == "checked"))
    sql = "SELECT file FROM documents ORDER BY total DESC LIMIT 1;"
    replies = ["lookup", "tally", "total: number", *copies, sql, sql, "bills/09.txt is the highest."]
    result = ask("Which bill is the highest?", *replies, live=True, calling="guided")
    assert result.answer.startswith("bills/09.txt is the highest. (12 files were read.)")
    assert (result.assurance, len(result.evidence[0].paths)) == (assurance, 12)
    assert ("bills/11.txt" in result.answer) == (assurance == "unchecked")
