"""The text layer of a PDF."""

import threading
from contextlib import closing
from pathlib import Path

import pypdfium2
from pypdfium2 import raw

from smalti.errors import UnsupportedFormat
from smalti.files.documents.base import Document
from smalti.files.limits import check_pages, damaged_file, locked_file

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not thread-safe, even across documents
_LINE_END_HYPHENS = str.maketrans("", "", "\ufffe\x02\r")


def read_pdf(path: Path) -> Document:
    try:
        with _ONE_AT_A_TIME, path.open("rb") as file, closing(pypdfium2.PdfDocument(file)) as pdf:
            check_pages(path, len(pdf))
            pages = [_page_text(pdf, number) for number in range(len(pdf))]
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise locked_file(path) from error
        raise damaged_file(path, error) from error
    if not any(pages):
        raise UnsupportedFormat(
            f"{path.name} has no text layer, so it is probably scanned and cannot be read."
        )
    blank = [str(number) for number, text in enumerate(pages, 1) if not text]
    listed = ", ".join(blank[:20]) + (" and more" if blank[20:] else "")
    return Document(
        "\n\n".join(text for text in pages if text),
        {"page_count": len(pages)},
        [f"These pages have no text layer, and may be scanned: {listed}."] if blank else [],
    )


def _page_text(pdf: pypdfium2.PdfDocument, number: int) -> str:
    with closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
        return str(layer.get_text_range().translate(_LINE_END_HYPHENS).strip())
