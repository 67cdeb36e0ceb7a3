"""Real documents, made by the libraries that people make them with."""

import io


def pdf(*pages, password=None):
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(data := io.BytesIO(), encrypt=password)
    for page in pages:
        for number, line in enumerate(page.splitlines()):
            for column, cell in enumerate(line.split("\t")):
                canvas.drawString(50 + 150 * column, 800 - 15 * number, cell)
        canvas.showPage()
    canvas.save()
    return data.getvalue()


def docx(*blocks, header=""):
    """A block is a paragraph, or a table as a list of rows."""
    import docx

    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = header
    for block in blocks:
        if isinstance(block, str):
            document.add_paragraph(block)
        else:
            for row, texts in zip(document.add_table(len(block), len(block[0])).rows, block, strict=True):
                for cell, text in zip(row.cells, texts, strict=True):
                    cell.text = text
    document.save(data := io.BytesIO())
    return data.getvalue()


def pptx(*slides):
    """A slide is its title, its text and the speaker's note."""
    from pptx import Presentation

    deck = Presentation()
    for title, text, note in slides:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, text
        slide.notes_slide.notes_text_frame.text = note
    deck.save(data := io.BytesIO())
    return data.getvalue()


def xlsx(**sheets):
    import xlsxwriter

    with xlsxwriter.Workbook(data := io.BytesIO(), {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return data.getvalue()


def xls(**sheets):
    import xlwt

    book = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for number, row in enumerate(rows):
            for column, value in enumerate(row):
                sheet.write(number, column, value)
    book.save(data := io.BytesIO())
    return data.getvalue()


def ods(**sheets):
    from odf import opendocument, table, text

    book = opendocument.OpenDocumentSpreadsheet()
    for name, rows in sheets.items():
        book.spreadsheet.addElement(sheet := table.Table(name=name))
        for row in rows:
            sheet.addElement(cells := table.TableRow())
            for value in row:
                kind = (
                    {"valuetype": "string"}
                    if isinstance(value, str)
                    else {"valuetype": "float", "value": value}
                )
                cells.addElement(cell := table.TableCell(**kind))
                cell.addElement(text.P(text=str(value)))
    book.save(data := io.BytesIO())
    return data.getvalue()
