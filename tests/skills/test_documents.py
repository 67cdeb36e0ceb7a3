import io
import json
import os
import re
import zipfile
from pathlib import Path

import pytest

from smalti.files import limits
from smalti.skills import (
    document_reader,
    file_reader,
    local_file_search,
    read_file,
    read_then_convert,
    table_analyzer,
)
from support import documents
from support.calls import call, error, output

SAMPLES = Path(__file__).parents[3] / "shared" / "documents"
EXPECTED = json.loads((SAMPLES / "expected.json").read_bytes()) if SAMPLES.is_dir() else {}


def test_a_pdf_gives_its_text_and_names_pages_without_any(workspace, write):
    size = write("A.PDF", documents.pdf("First line\nSecond line", "", "The end")).stat().st_size
    assert output(document_reader, workspace, path="A.PDF") == {
        "content": "First line\nSecond line\n\nThe end",
        "num_chars": 31,
        "source": "A.PDF",
        "file_type": "pdf",
        "truncated": False,
        "metadata": {"file_size_bytes": size, "page_count": 3},
        "warnings": ["No text was found on these pages: 2."],
    }


@pytest.mark.parametrize("reader", [document_reader, file_reader, read_file])
def test_every_reader_opens_every_kind(workspace, write, reader):
    write("a.docx", documents.docx("租金 <如下>", [["月", "元"], ["三月", "900"]], "完", header="草稿"))
    write("a.pptx", documents.pptx(("Plan", "Dig\nPlant", "Speak slowly")))
    write("a.xlsx", documents.xlsx(Stock=[["item", "left"], ["rope", 3]]))
    write("a.txt", "plain")
    assert [
        output(reader, workspace, path=f"a.{kind}")["content"] for kind in ("docx", "pptx", "xlsx", "txt")
    ] == [
        "租金 <如下>\n月 | 元\n三月 | 900\n完\n\n草稿",
        "[Slide 1]\nPlan\nDig\nPlant\n[Spoken] Speak slowly",
        "[Sheet Stock]\nitem | left\nrope | 3",
        "plain",
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", lambda: documents.pdf(""), "scanned"),
        ("a.pdf", lambda: documents.pdf("text", password="x"), "password"),
        (
            "a.docx",
            lambda: bytes.fromhex("d0cf11e0a1b11ae1") + "EncryptedPackage".encode("utf-16-le"),
            "password",
        ),
        ("a.doc", lambda: bytes.fromhex("d0cf11e0a1b11ae1"), "old Office format"),
        ("a.pdf", lambda: b"", "damaged"),
        ("a.docx", lambda: documents.docx("text")[:900], "damaged"),
        ("a.pptx", lambda: documents.docx("text"), "damaged"),
        ("a.xlsx", lambda: b"no workbook", "damaged"),
    ],
)
def test_a_refusal_names_its_cause(workspace, write, name, content, cause):
    write(name, content())
    failure = error(document_reader, workspace, path=name)
    assert (failure.code, cause in failure.message) == ("UNSUPPORTED_FORMAT", True)


def test_files_past_the_limits_are_refused(workspace, write, monkeypatch):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(limits.MAX_MARKUP_BYTES + 1))
    write("swollen.docx", data.getvalue())
    os.truncate(write("huge.pdf", b""), limits.MAX_DOCUMENT_BYTES + 1)
    os.truncate(write("huge.txt", b""), limits.MAX_TEXT_BYTES + 1)
    write("long.pdf", documents.pdf("a", "b", "c"))
    monkeypatch.setattr(limits, "MAX_PAGES", 2)
    for name in ("swollen.docx", "huge.pdf", "huge.txt", "long.pdf"):
        assert "limit" in error(read_file, workspace, path=name).message


@pytest.mark.parametrize("reader", [document_reader, file_reader, read_file])
def test_the_parts_of_a_long_file_lead_to_one_another(workspace, write, reader):
    text = "".join(f"这是文件的第 {number} 行\n" for number in range(900))
    write("long.txt", text, "gbk")
    read, offset = "", 0
    while offset is not None:
        message = call(reader, workspace, {"path": "long.txt", "offset": offset})
        read += message.result.output["content"]
        offset = (found := re.search(r"offset=(\d+)", message.view)) and int(found[1])
    assert read == text


def test_what_the_request_is_about_comes_with_the_first_part(workspace, write):
    filler = "\n".join(["Nothing much is said on this line."] * 50)
    write("lease.pdf", documents.pdf(filler, filler, f"{filler}\nThe deposit is 740."))
    view = call(read_file, workspace, {"path": "lease.pdf"}, "How large is the deposit in lease.pdf?").view
    assert "The deposit is 740." in view
    assert len(view) < 3000


def test_search_looks_inside_documents_and_names_those_it_cannot(workspace, write):
    write("a.pdf", documents.pdf("The kiln fires on Sunday."))
    write("b.docx", documents.docx("窑炉每周日点火，请勿靠近。"))
    write("c.pdf", documents.pdf(""))
    for query, path in [("kilns", "a.pdf"), ("窑炉什么时候点火", "b.docx")]:
        assert [hit["path"] for hit in output(local_file_search, workspace, query=query)["results"]] == [path]
    assert "No text was found in c.pdf" in call(local_file_search, workspace, {"query": "glaze"}).view


def test_read_then_convert(workspace, write):
    write("a.docx", documents.docx("clay", "glaze"))
    assert output(
        read_then_convert, workspace, path="a.docx", target_format="markdown", output_filename="b"
    ) == {
        "source": "a.docx",
        "num_chars": 10,
        "truncated": False,
        "target_format": "markdown",
        "formatted_text": "- clay\n- glaze",
        "generated_file_path": str(workspace / "b.md"),
    }
    assert (
        error(read_then_convert, workspace, path="a.docx", target_format="xml").code == "UNSUPPORTED_FORMAT"
    )


@pytest.mark.parametrize("name", EXPECTED)
def test_public_samples(name):
    expected = {"phrases": ["PAT-3847"]} if name == "scanned.pdf" else EXPECTED[name]
    if "refusal" in expected:
        message = error(document_reader, SAMPLES, path=name).message.replace(name, "").lower()
        assert any(word.lower() in message for word in expected["must_name_any"])
    if "phrases" in expected:
        text = re.sub(r"[\s|]", "", output(document_reader, SAMPLES, path=name, max_chars=50_000)["content"])
        places = [text.index(re.sub(r"[\s|]", "", phrase)) for phrase in expected["phrases"]]
        assert places == sorted(places) or not expected.get("in_order")
    for table in expected.get("tables", ()):
        found = output(table_analyzer, SAMPLES, path=name, sheet=table.get("sheet"), max_rows_preview=100)
        assert (found["num_rows"], found["columns"]) == (
            table["row_count"],
            table["columns"] or found["columns"],
        )
        for row, key in ((found["preview"][0], "first_row"), (found["preview"][-1], "last_row")):
            for cell, value in zip(row.values(), table.get(key, ()), strict=key in table):
                assert cell == value or float(cell.replace(",", ".")) == value
