import docx
import pypdfium2
import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from smalti.files.documents import read_document
from support import documents

MARKDOWN = """# 计划

Pay **now**, see [terms](http://example.test/t), <b>as is</b>.

1. one
   - inner
2. two

Then:

1. again

| a | b |
|---|---|
| 1 | |

![outside](../secret.png)
"""


@pytest.fixture
def pdf(workspace):
    def pdf(name, text):
        page = Canvas(str(workspace / name))
        page.drawString(72, 720, text)
        page.save()

    return pdf


def test_markdown_becomes_a_word_document(make, write, workspace):
    write("plan.md", MARKDOWN)
    write("../secret.png", b"not a picture")
    assert make("Convert it.", "convert plan.md -> plan.docx").assurance == "checked"
    document = docx.Document(workspace / "plan.docx")
    styles = {paragraph.text: paragraph.style.name for paragraph in document.paragraphs}
    assert (styles["计划"], styles["inner"], styles["outside"]) == ("Heading 1", "List Bullet 2", "Normal")
    assert [run.text for run in document.paragraphs[1].runs if run.bold] == ["now"]
    text = read_document(workspace / "plan.docx").text
    assert "(http://example.test/t), <b>as is</b>." in text and "1. again" in text and "a | b" in text


def test_words_are_replaced_across_runs_tables_and_headers_and_looks_are_kept(make, workspace):
    document = docx.Document()
    paragraph = document.add_paragraph("Rent 850, not 8500 or 1,850, to ")
    paragraph.add_run("Ms Va").bold = True
    paragraph.add_run("rga.")
    document.add_table(1, 1).cell(0, 0).text = "850"
    document.sections[0].header.paragraphs[0].text = "Ms\xa0Varga"
    document.save(path := workspace / "lease.docx")
    result = make(
        "Now 900, to Mr Ito & Co.",
        "replace lease.docx -> lease.docx",
        '"850" -> "900"\n"Ms Varga" -> "Mr Ito & Co"',
    )
    document = docx.Document(path)
    runs = [(run.text, bool(run.bold)) for run in document.paragraphs[0].runs]
    assert runs == [("Rent 900, not 8500 or 1,850, to ", False), ("Mr Ito & Co", True), (".", False)]
    assert (document.tables[0].cell(0, 0).text, document.sections[0].header.paragraphs[0].text) == (
        "900",
        "Mr Ito & Co",
    )
    assert result.assurance == "checked" and "in 2 place(s)" in result.answer


@pytest.mark.parametrize(
    "reply", ['"850" -> "900"\n"Oslo" -> "Bergen"', '"850" -> "975"'], ids=["absent", "invented"]
)
def test_a_replacement_that_cannot_be_made_whole_changes_nothing(make, write, contents, reply):
    write("a.txt", "Rent 850")
    before = contents()
    assert make("900, in Bergen.", "replace *.txt -> *.txt", reply).assurance == "not_done"
    assert contents() == before


def test_a_letter_is_written_again_for_an_invented_figure_or_a_code_left_out(make, pdf, workspace):
    pdf("bill.pdf", "Bill Z-4410: 380 euros")
    letter = "Facts: Z-4410 | 380\n\nDear Sir,\n{}"
    result = make(
        "Write back.",
        "write bill.pdf -> a.docx",
        letter.format("I owe 830."),
        letter.format("I owe 380 on Z-4410."),
    )
    assert all(text in result.prompts[2] for text in ("830", "Z-4410")) and result.assurance == "checked"
    assert "I owe 380 on Z-4410." in read_document(workspace / "a.docx").text
    result = make("Write back.", "write bill.pdf -> b.docx", *[letter.format("380 and 77 on Z-4410.")] * 2)
    assert result.assurance == "unchecked" and "Check 77" in result.answer


def test_a_report_holds_the_table_and_the_chart_of_earlier_steps(make, write, workspace):
    write("s.csv", "grain,sacks\nrye,31\noat,44\n")
    sql = "SELECT * FROM s"
    steps = "chart s.csv -> s.png\nwrite s.csv, s.png -> r.docx"
    result = make("Report.", steps, "pie | Sacks | a | b", sql, sql, "Facts: 44\n\nOat leads, with 44.")
    document = docx.Document(workspace / "r.docx")
    assert (result.assurance, len(document.inline_shapes), document.tables[0].cell(2, 1).text) == (
        "checked",
        1,
        "44",
    )


def test_only_values_that_stand_in_a_document_are_collected(make, pdf, write, workspace):
    pdf("b2.pdf", "Bill Z-1: 380 euros")
    pdf("b10.pdf", "Bill Z-2, 1450 in all")
    write("b3.pdf", b"damaged")
    first, second = ["Bill: Z-1\nSum: 380", "yes", "yes"], ["Bill: Z-2\nSum: 145", "yes", "Sum: 145"]
    result = make("List them.", "collect *.pdf -> a.csv", "Bill: text | Sum: number", *first, *second)
    assert (workspace / "a.csv").read_text("utf-8-sig") == "File,Bill,Sum\nb2.pdf,Z-1,380\nb10.pdf,Z-2,\n"
    assert result.assurance == "unchecked" and "b3.pdf, Sum (b10.pdf)" in result.answer


@pytest.mark.parametrize(
    ("request_", "sums"), [("List each bill's sum.", ["3", "4"]), ("List each PDF's sum.", ["3"])]
)
def test_collecting_takes_every_format_in_the_folder_and_is_done_once(ask, write, workspace, request_, sums):
    write("bills/a.pdf", documents.pdf("Sum 3"))
    write("bills/b.docx", documents.docx("Sum 4"))
    write("notes/c.md", "Nothing")
    plan = "collect bills/*.pdf -> sums.csv\ncollect notes/*.md -> notes.csv"
    copies = (reply for value in sums for reply in (f"Sum: {value}", "yes"))
    ask(request_, "save", plan, "Sum: number", *copies, live=True, calling="guided")
    assert [line[-1] for line in (workspace / "sums.csv").read_text().splitlines()[1:]] == sums


def test_a_query_and_a_chart_of_documents_without_tables_use_their_values(make, write):
    write("a.txt", "Rye, 31 sacks")
    write("b.txt", "Oat, 44 sacks")
    steps, sql = "query *.txt -> s.csv\nchart *.txt -> s.png", "SELECT file, sacks FROM s"
    values = ["Sacks: number", "Sacks: 31", "yes", "Sacks: 44", "yes"]
    result = make("Chart them.", steps, *values, "bar | Sacks | a | b", sql, sql)
    assert (result.assurance, result.evidence[-1].rows) == ("checked", [["a.txt", 31], ["b.txt", 44]])


def test_documents_are_joined_in_order(make, pdf, workspace):
    for number in (10, 2):
        pdf(f"p{number}.pdf", f"Page {number}")
        (document := docx.Document()).add_paragraph(f"Part {number}")
        document.save(workspace / f"w{number}.docx")
    make("Join them.", "join *.pdf -> all.pdf\njoin *.docx -> all.docx")
    assert len(pypdfium2.PdfDocument(workspace / "all.pdf")) == 2
    assert read_document(workspace / "all.pdf").text.split() == ["Page", "2", "Page", "10"]
    assert read_document(workspace / "all.docx").text.split() == ["Part", "2", "Part", "10"]


@pytest.mark.parametrize(
    "step",
    [
        "join *.pdf -> all.pdf",
        "join *.docx -> all.docx",
        "convert *.xlsx -> *.csv",
        "convert a.png -> a.jpg",
        "convert a.md -> a.pdf",
    ],
)
def test_a_damaged_file_or_an_unknown_conversion_is_named_and_nothing_is_made(make, write, contents, step):
    for suffix in ("pdf", "docx", "xlsx", "png", "md"):
        write(f"a.{suffix}", "damaged")
    before, result = contents(), make("Do it.", step)
    assert (result.assurance, contents()) == ("not_done", before)
    assert "is damaged" in result.answer or "cannot convert" in result.answer


def test_in_a_table_each_cell_is_replaced_apart_and_nowhere_a_part_of_a_word(make, write):
    path = write("a.csv", 'who,n,m\nAnn,5,850\n"Année",850,3\nAnn_x,1,2\n')
    make("900 and Bo, Inc.", "replace a.csv -> a.csv", '"850" -> "900"\n"Ann" -> "Bo, Inc"')
    assert path.read_text() == 'who,n,m\n"Bo, Inc",5,900\n"Année",900,3\nAnn_x,1,2\n'


def test_a_table_with_a_title_and_every_page_of_a_picture_are_converted(make, write, workspace):
    write("t.csv", "Prices\n\nname;n;p\n*a*;1;12,3456\n")
    write("a.md", "![a](a.webp)")
    (page := Image.new("RGB", (9, 9))).save(workspace / "a.tif", save_all=True, append_images=[page])
    page.save(workspace / "a.webp")
    make("Convert them.", "convert t.csv -> t.docx\nconvert a.tif -> a.pdf\nconvert a.md -> a.docx")
    assert read_document(workspace / "t.docx").text.split() == [
        "Prices",
        "name",
        "|",
        "n",
        "|",
        "p",
        "*a*",
        "|",
        "1",
        "|",
        "12,3456",
    ]
    assert len(pypdfium2.PdfDocument(workspace / "a.pdf")) == 2
    assert len(docx.Document(workspace / "a.docx").inline_shapes) == 1
