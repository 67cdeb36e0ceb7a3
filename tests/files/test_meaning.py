"""What a document says only by its look, its forms or its attachments is in the text that is read."""

import datetime
import io
from email.message import EmailMessage

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from smalti.files.documents import mail
from smalti.skills import document_reader, local_file_search
from support import documents
from support.calls import error, output

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
)


@pytest.fixture
def read(workspace, write):
    def read(name, data):
        write(name, data)
        return output(document_reader, workspace, path=name)["content"].strip()

    return read


def saved(document):
    document.save(data := io.BytesIO())
    return data.getvalue()


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def term(name, text):
    return f"<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>"


RAISED, LOWERED = (f'<w:vertAlign w:val="{way}script"/>' for way in ("super", "sub"))


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (run("40", "<w:strike/>") + run("55"), "[struck out: 40] 55"),
        (run("40", '<w:strike w:val="0"/>') + run("55"), "4055"),
        (run("Pay ") + run("less", "<w:vanish/>"), "Pay [hidden: less]"),
        (run("10") + run("5", RAISED), "10^5"),
        (run("10") + run("-", RAISED) + run("3", RAISED), "10^-3"),
        (run("10") + "<w:r><w:noBreakHyphen/></w:r>" + run("15"), "10-15"),
        (run("12") + "<w:r><w:cr/></w:r>" + run("350"), "12\n350"),
        (run("5 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "5 μg"),
        ('<w:r><w:sym w:font="Wingdings 2" w:char="F052"/></w:r>' + run("同意"), "☑同意"),
        (f"<m:oMathPara>{term('oMath', 'x=1')}{term('oMath', '2y=6')}</m:oMathPara>", "x=1; 2y=6"),
        (run("5") + run("th", RAISED), "5th"),
        (run("H") + run("2", LOWERED) + run("O"), "H₂O"),
        (f"<w:moveFrom>{run('B ')}</w:moveFrom>{run('A ')}<w:moveTo>{run('B')}</w:moveTo>", "A B"),
        (f"<w:del><w:r><w:delText>40</w:delText></w:r></w:del><w:ins>{run('55')}</w:ins>", "55"),
        (f"<m:oMath><m:f>{term('num', 'a+1')}{term('den', '2')}</m:f></m:oMath>", "(a+1)/2"),
        (f"<m:oMath><m:sSup>{term('e', 'x')}{term('sup', '2')}</m:sSup></m:oMath>", "x^2"),
    ],
)
def test_word(read, markup, text):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {NAMESPACES}>{markup}</w:p>"))
    assert read("a.docx", saved(document)) == text


def test_a_look_that_comes_from_a_style_counts(read):
    document = docx.Document()
    document.styles.add_style("Gone", WD_STYLE_TYPE.CHARACTER).font.strike = True
    paragraph = document.add_paragraph()
    paragraph.add_run("40", "Gone")
    paragraph.add_run("55")
    assert read("a.docx", saved(document)) == "[struck out: 40] 55"


def test_clauses_have_their_numbers_and_comments_are_kept(read):
    document = docx.Document()
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="{start}"/><w:numFmt w:val="{form}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for n, (start, form, text) in enumerate(
            [(10, "chineseCounting", "第%1条"), (1, "lowerRoman", "(%2)")]
        )
    )
    lists = document.part.numbering_part.element
    lists.insert(0, parse_xml(f'<w:abstractNum {NAMESPACES} w:abstractNumId="90">{levels}</w:abstractNum>'))
    number = lists.add_num(90).numId
    for level in (0, 1, 1, 0, 1):
        paragraph = document.add_paragraph("x")
        setting = paragraph._p.get_or_add_pPr().get_or_add_numPr()
        setting.get_or_add_ilvl().val, setting.get_or_add_numId().val = level, number
    document.add_comment(document.add_paragraph("Fee", "List Number").runs, "Too high", author="Legal")
    *clauses, _, comment = read("a.docx", saved(document)).splitlines()
    assert clauses == ["第十条 x", "(i) x", "(ii) x", "第十一条 x", "(i) x", "1. Fee"]
    assert "Legal" in comment and comment.endswith("Too high")


def test_a_chart_has_its_dates_and_percentages(read):
    from pptx import Presentation
    from pptx.chart.data import CategoryChartData

    deck, data = Presentation(), CategoryChartData(number_format="0%")
    data.categories = [datetime.date(2026, 1, 1)]
    data.add_series("Share", [0.25])
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_chart(4, 0, 0, 99, 99, data)
    assert read("a.pptx", saved(deck)).endswith("| 2026-01-01\nShare | 25%")


def test_a_blank_cell_of_a_pdf_keeps_its_place(read):
    rows = [["Memo", "Debit", "Credit"], ["Rent", "500", "1"], ["Refund", "", "200"]]
    SimpleDocTemplate(data := io.BytesIO()).build([Table(rows, colWidths=80)])
    assert read("a.pdf", data.getvalue()).endswith("Refund |  | 200")


def test_a_form_may_have_its_labels_below_and_a_code_keeps_its_hyphen(read):
    canvas = Canvas(data := io.BytesIO())
    for height, label, value in [(680, "Fee", "43"), (642, "City", "Oslo")]:
        canvas.drawString(50, height, label)
        canvas.acroForm.textfield(name=f"f{height}", value=value, x=50, y=height + 14, height=18)
    canvas.drawString(50, 300, "ref AB-")
    canvas.drawString(50, 286, "1234")
    canvas.save()
    assert read("a.pdf", data.getvalue()).endswith("Fee 43\nCity Oslo\nref AB-1234")


def test_slides(read):
    from pptx import Presentation

    deck = Presentation(io.BytesIO(documents.pptx(("Prices", "", ""))))
    paragraph = deck.slides[0].placeholders[1].text_frame.paragraphs[0]
    for text, look in [("40", {"strike": "sngStrike"}), ("55 or 10", {}), ("5", {"baseline": "30000"})]:
        (added := paragraph.add_run()).text = text
        added._r.get_or_add_rPr().attrib.update(look)
    assert read("a.pptx", saved(deck)).endswith("[struck out: 40] 55 or 10^5")


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("It costs <strike>40</strike> 55 now.", "It costs [struck out: 40] 55 now."),
        ("Take 10<super>-3</super> mol.", "Take 10^-3 mol."),
        ("It costs <u>40</u> now.", "It costs 40 now."),
        ("About 10<super>5</super> cells in H<sub>2</sub>O.", "About 10^5 cells in H₂O."),
    ],
)
def test_pdf(read, markup, text):
    SimpleDocTemplate(data := io.BytesIO()).build([Paragraph(markup)])
    assert read("a.pdf", data.getvalue()).endswith(text)


def test_a_filled_form_has_each_value_beside_its_label(read):
    canvas = Canvas(data := io.BytesIO())
    for label, height in [("Amount:", 700), ("Urgent", 650), ("Paid", 600)]:
        canvas.drawString(50, height + 5, label)
    canvas.acroForm.textfield(name="f1", value="480", x=120, y=700, height=20)
    canvas.acroForm.checkbox(name="f2", checked=True, x=120, y=650)
    canvas.acroForm.checkbox(name="f3", x=120, y=600)
    canvas.acroForm.textfield(name="Signed", value="yes", x=120, y=200, height=20)
    canvas.save()
    assert read("a.pdf", data.getvalue()).splitlines()[-4:] == [
        "Amount: 480",
        "Urgent [x]",
        "Paid [ ]",
        "Signed: yes",
    ]


def letter(body="请查收报价。"):
    message = EmailMessage()
    message["From"], message["Subject"] = "sales@example.com", "三月报价"
    message.set_content(body, charset="gb2312", cte="base64")
    return message


def test_an_email_is_read_and_searched_with_its_attachments(read, workspace):
    message = letter()
    message.add_attachment(
        documents.docx("Rope costs 43."), "application", "octet-stream", filename="报价.docx"
    )
    message.add_attachment(letter("转发的内容"))
    message.add_attachment(
        b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "application", "octet-stream", filename="logo.bin"
    )
    text = read("a.eml", bytes(message))
    assert all(
        part in text
        for part in ("Subject: 三月报价", "请查收报价。", "报价.docx]\n\nRope costs 43.", "转发的内容")
    )
    assert "logo.bin" in output(document_reader, workspace, path="a.eml")["warnings"][0]
    assert output(local_file_search, workspace, query="rope")["results"][0]["path"] == "a.eml"


def test_an_emails_html_keeps_its_strikes_and_tables(read):
    message = letter("40 55")
    html = "<style>p {}</style><p><s>40</s>55</p><table><tr><td>rope</td><td>43</td></tr></table>"
    message.add_alternative(html, subtype="html")
    assert read("a.eml", bytes(message)).endswith("[struck out: 40] 55\nrope | 43")


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<table><tr><td colspan=2>Refund<td>20</table>", "Refund | | 20"),
        ("<style>.old {text-decoration: line-through}</style><b class=old>40</b>55", "[struck out: 40] 55"),
        ("<pre>a 1\n2 b</pre>", "a 1\n2 b"),
        ("", "Only plain"),
    ],
)
def test_more_of_an_emails_html(read, html, text):
    (message := letter("Only plain")).add_alternative(html, subtype="html")
    assert read("a.eml", bytes(message)).endswith(text)


@pytest.mark.parametrize(
    ("named", "real"), [("iso-8859-1", "cp1252"), ("x-gbk", "gb18030"), ("us-ascii", "utf-8")]
)
def test_an_email_with_a_loosely_named_character_set_and_a_mistyped_address(read, named, real):
    source = f"Cc: x@\nContent-Type: text/plain; charset={named}\n\nFee: €55, or €50"
    assert read("a.eml", source.encode(real)).endswith("€55, or €50")


def test_too_many_attachments_are_refused(workspace, write):
    message = letter()
    for number in range(mail.MAX_ATTACHMENTS + 1):
        message.add_attachment("x", filename=f"{number}.txt")
    write("a.eml", bytes(message))
    assert "limit of 100" in error(document_reader, workspace, path="a.eml").message


def test_a_coloured_log_is_read_as_a_terminal_shows_it(read):
    log = "\x1b[1;31mERROR\x1b[0m disk \x1b[33m91\x1b[0m%\n" * 3
    assert read("a.log", log.encode()) == "\n".join(["ERROR disk 91%"] * 3)
