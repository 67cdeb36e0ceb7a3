"""What a document says only by its look, its forms or its attachments is in the text that is read."""

import io
from email.message import EmailMessage

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate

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


def test_too_many_attachments_are_refused(workspace, write):
    message = letter()
    for number in range(mail.MAX_ATTACHMENTS + 1):
        message.add_attachment("x", filename=f"{number}.txt")
    write("a.eml", bytes(message))
    assert "limit of 100" in error(document_reader, workspace, path="a.eml").message


def test_a_coloured_log_is_read_as_a_terminal_shows_it(read):
    log = "\x1b[1;31mERROR\x1b[0m disk \x1b[33m91\x1b[0m%\n" * 3
    assert read("a.log", log.encode()) == "\n".join(["ERROR disk 91%"] * 3)
