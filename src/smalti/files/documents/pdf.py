"""The text layer of a PDF."""

import re
import threading
from contextlib import closing
from itertools import accumulate, groupby
from pathlib import Path

import pypdfium2
from pypdfium2 import raw

from smalti.errors import UnsupportedFormat
from smalti.files.documents.base import Document
from smalti.files.documents.pdf_forms import annotations_on, fill_in
from smalti.files.documents.pdf_looks import spell_out
from smalti.files.limits import check_pages, damaged_file, locked_file

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not thread-safe, even across documents
_WORD_AND_GAP = re.compile(r"(\S+)\s*")
_FEWEST_ROWS = 3
_LINE_END_HYPHENS = str.maketrans("", "", "\ufffe\x02\r")


def read_pdf(path: Path) -> Document:
    try:
        with _ONE_AT_A_TIME, path.open("rb") as file, closing(pypdfium2.PdfDocument(file)) as pdf:
            check_pages(path, len(pdf))
            pdf.init_forms()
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
    filled = {number: text for number, text in enumerate(pages, 1) if text}
    starts = accumulate((len(text) + 2 for text in filled.values()), initial=0)
    return Document(
        "\n\n".join(filled.values()),
        {"page_count": len(pages)},
        [f"These pages have no text layer, and may be scanned: {listed}."] if blank else [],
        list(zip(starts, filled, strict=False)),
    )


def _page_text(pdf: pypdfium2.PdfDocument, number: int) -> str:
    with closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
        text, annotations = str(layer.get_text_range()), annotations_on(page)
        unplaced = annotations.entries
        if len(text) == layer.count_chars():  # or a place in the text is not the character of that number
            characters = spell_out(text, page, layer, annotations.strikes)
            unplaced = fill_in(characters, text, layer, annotations.entries)
            text = _with_cells_apart(text, characters, layer)
        return "\n".join([text, *map(str, unplaced)]).translate(_LINE_END_HYPHENS).strip()


def _with_cells_apart(text: str, characters: list[str], layer: pypdfium2.PdfTextPage) -> str:
    """A PDF has no tables, only words with wide gaps. In a run of such lines, each gap becomes a bar."""

    lines: list[tuple[str, str]] = []  # each as it is, and with bars
    plain = barred = ""
    for word in _WORD_AND_GAP.finditer(text):
        plain += (spelt := "".join(characters[word.start() : word.end()]))
        if word.end() < len(text) and _is_wide_gap(layer, word.end(1) - 1, word.end()):
            barred += f"{spelt.rstrip()} | "  # PDFium writes such a gap as a space, or as the end of a line
            continue
        barred += spelt
        if "\n" in spelt or word.end() == len(text):
            lines.append((plain, barred))
            plain = barred = ""
    runs = (list(run) for _, run in groupby(lines, key=lambda line: line[0] != line[1]))
    return "".join(line[len(run) >= _FEWEST_ROWS] for run in runs for line in run)


def _is_wide_gap(layer: pypdfium2.PdfTextPage, before: int, after: int) -> bool:
    """Whether two characters stand on one line, further apart than they are high."""
    _, bottom, right, top = layer.get_charbox(before, loose=True)
    left, next_bottom, _, _ = layer.get_charbox(after, loose=True)
    return bool(left - right > top - bottom > 2 * abs(next_bottom - bottom))
