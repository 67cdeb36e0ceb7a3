import io
import struct
import zlib

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from smalti.errors import ToolError
from smalti.evidence import Quote
from smalti.files.documents import read_document
from smalti.files.documents.locating import with_its_box
from smalti.files.scans import OutOfTime, scanning_for
from smalti.messages import ToolCall
from smalti.search.files import search_files
from smalti.tools import Workspace
from support.scans import page, saved

BILL = "青禾粮油有限公司\nRye flour, four sacks\t360.00\nUnsalted butter\t71.00\n应付总额\t431.00"


def lines_of(file):
    return [" ".join(line.split()) for line in read_document(file).text.splitlines()]


@pytest.mark.parametrize("degrees", [0, 90, 180, 270, 7, -12])
def test_a_page_is_read_in_rows_however_it_is_turned_and_a_quote_has_its_box(write, degrees):
    picture = page(BILL).rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    file = write("bill.PNG", saved(picture))
    assert lines_of(file) == BILL.replace("\t", " ").splitlines()
    quote = with_its_box(Quote(path="bill.PNG", text="应付总额  431.00", page=1), file, "431.00")
    part = picture.crop(
        [round(share * side) for share, side in zip(quote.box, picture.size * 2, strict=True)]
    )
    rest = page(BILL.replace("431.00", "")).rotate(degrees, expand=True, fillcolor="white")
    same_place = rest.crop(
        [round(share * side) for share, side in zip(quote.box, picture.size * 2, strict=True)]
    )
    assert quote.scanned and part.convert("L").getextrema()[0] < 50 < same_place.convert("L").getextrema()[0]


def test_prose_in_two_columns_is_read_one_column_after_the_other(write):
    sides = [[f"The {side} column has line {n} here" for n in range(1, 6)] for side in ("left", "right")]
    file = write("a.png", saved(page("\n".join(map("\t".join, zip(*sides, strict=True))), 1000)))
    assert lines_of(file) == [*sides[0], *sides[1]]


def test_pictures_are_read_as_people_save_them(write):
    picture, turned = page("Total to pay\t12.50"), Image.Exif()
    turned[0x0112] = 6
    see_through = Image.merge(
        "LA", (Image.new("L", picture.size), picture.convert("L").point(lambda v: 255 - v))
    )
    files = {
        "phone.jpeg": saved(picture.rotate(90, expand=True), "JPEG", exif=turned),
        "clear.png": saved(see_through),
        "misnamed.jpg": saved(
            picture.convert("L").convert("I").point(lambda v: v * 256).convert("I;16"), "TIFF"
        ),
    }
    assert [lines_of(write(name, data)) for name, data in files.items()] == [["Total to pay 12.50"]] * 3
    fax = write(
        "fax.tif", saved(picture.convert("1"), "TIFF", save_all=True, append_images=[page("Second page")])
    )
    assert (lines_of(fax)[-1], [n for _, n in read_document(fax).pages]) == ("Second page", [1, 2])


def test_a_scanned_page_inside_a_text_pdf_is_read_and_cited(write, ask):
    canvas = Canvas(data := io.BytesIO())
    canvas.drawString(50, 800, "This lease is for the shop.")
    canvas.showPage()
    canvas.drawImage(ImageReader(page("The deposit is 900 euros.")), 20, 300, 550, 430)
    canvas.drawString(50, 20, "Page 2")
    canvas.save()
    assert read_document(write("lease.pdf", data.getvalue())).scanned == [2]
    result = ask(
        "What is the deposit?",
        ToolCall(name="ask_files"),
        "Words: 900 euros\nAnswer: It is 900 euros.",
        "yes",
    )
    (quote,) = result.evidence
    assert (result.assurance, quote.place) == ("checked", "lease.pdf, page 2 (scanned)") and quote.box[
        3
    ] < 0.3


def test_text_is_kept_by_content_and_a_glance_recognises_nothing(write, workspace):
    data, folder = saved(page("The gate code is 4471.")), Workspace(workspace)
    write("a.png", data)
    write("photo.png", saved(page("")))
    assert not search_files(folder, ["a.png"], "gate", None, is_glance=True).hits
    with scanning_for(0), pytest.raises(OutOfTime):
        read_document(workspace / "a.png")
    findings = search_files(folder, ["a.png", "photo.png"], "gate", None)
    assert "4471" in findings.hits[0].found.passage.text and not findings.limits
    with scanning_for(0):
        assert "4471" in read_document(write("copy.jpg", data)).text


def test_a_model_that_cannot_see_reads_a_pictures_text(write, ask):
    write("note.png", saved(page("The gate code is 4471.")))
    result = ask(
        "Read note.png", ToolCall(name="read_file", args={"path": "note.png"}), "The gate code is 4471."
    )
    assert "read from a scan" in result.prompts[-1] and result.evidence[0].scanned


def with_size(width, height):
    data = saved(Image.new("1", (1, 1)))
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (with_size(11_000, 11_000), "million pixels"),
        (with_size(10**6, 10**6), "million pixels"),
        (b"not a picture", "damaged"),
        (saved(page("Total"), "JPEG")[:900], "damaged"),
        (saved(Image.new("L", (1, 3000), "white")), "No text"),
    ],
    ids=["large", "huge", "other", "cut", "thin"],
)
def test_a_picture_that_cannot_be_read_says_why(write, data, words):
    with pytest.raises(ToolError, match=words):
        read_document(write("a.png", data))
