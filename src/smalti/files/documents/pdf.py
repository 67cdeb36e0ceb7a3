"""The text of a PDF: its text layer, and what its scanned pages show."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pypdfium2
from PIL.Image import Image
from pypdfium2 import raw

from smalti.errors import NoText
from smalti.files.documents.base import Document, paged
from smalti.files.documents.pdf_forms import annotations_on, fill_in
from smalti.files.documents.pdf_looks import spell_out
from smalti.files.documents.pdf_scans import looks_scanned, picture_of
from smalti.files.limits import check_pages, check_scanned_pages, damaged_file, locked_file
from smalti.files.scans import scan_of
from smalti.files.scans.layout import Scan
from smalti.system.progress import reporting

_ONE_AT_A_TIME = threading.RLock()  # PDFium is not thread-safe, even across documents
_WORD_AND_GAP = re.compile(r"(\S+)\s*")
_FEWEST_ROWS = 3
_MORE_THAN_THE_LAYER = 1.2
_BREAK_IN_A_WORD = re.compile(r"(?<=[^\W\dA-Z])[\ufffe\x02](?=[^\W\dA-Z])")
_OTHER_LINE_ENDS = str.maketrans("\ufffe\x02", "--", "\r")
"""PDFium joins two lines at a hyphen, which in a code or a name is to stay."""


@contextmanager
def opened_pdf(path: Path) -> Iterator[pypdfium2.PdfDocument]:
    try:
        with _ONE_AT_A_TIME, path.open("rb") as file, closing(pypdfium2.PdfDocument(file)) as pdf:
            check_pages(path, len(pdf))
            yield pdf
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise locked_file(path) from error
        raise damaged_file(path, error) from error


def read_pdf(path: Path) -> Document:
    with opened_pdf(path) as pdf:
        pdf.init_forms()
        pages = [_page_text(pdf, number) for number in range(len(pdf))]
        pictured = [n + 1 for n, text in enumerate(pages) if looks_scanned(pdf, n, text)]
    check_scanned_pages(path, len(pictured))
    scans = {
        n: scan for n in reporting(pictured, f"Reading {path.name}") if (scan := _scan(path, n, pages[n - 1]))
    }
    pages = [scans[n].text if n in scans else text for n, text in enumerate(pages, 1)]
    if not any(pages):
        raise NoText(f"No text was found in {path.name}, typed or scanned.")
    return paged(pages, list(scans))


def scan_in_pdf(path: Path, page: int) -> Scan | None:
    """None for a page that is read by its text layer."""
    with opened_pdf(path) as pdf:
        pdf.init_forms()
        text = _page_text(pdf, page - 1)
        is_pictured = looks_scanned(pdf, page - 1, text)
    return _scan(path, page, text) if is_pictured else None


def _scan(path: Path, page: int, layer: str) -> Scan | None:
    """A caption under a photo is better read from the text layer."""

    def draw() -> Image:
        with opened_pdf(path) as pdf:
            return picture_of(pdf, page - 1)

    scan = scan_of(path, page, draw)
    found, known = (sum(map(str.isalnum, text)) for text in (scan.text, layer))
    return scan if found > _MORE_THAN_THE_LAYER * known else None


def _page_text(pdf: pypdfium2.PdfDocument, number: int) -> str:
    with closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
        text, annotations = str(layer.get_text_range()), annotations_on(page)
        unplaced = annotations.entries
        if len(text) == layer.count_chars():  # or a place in the text is not the character of that number
            characters = spell_out(text, page, layer, annotations.strikes)
            unplaced = fill_in(characters, text, layer, annotations.entries)
            text = _with_cells_apart(text, characters, layer)
        return (
            _BREAK_IN_A_WORD.sub("", "\n".join([text, *map(str, unplaced)]))
            .translate(_OTHER_LINE_ENDS)
            .strip()
        )


class _Cell(NamedTuple):
    text: str
    first: int
    last: int
    """The numbers of its characters."""


def _with_cells_apart(text: str, characters: list[str], layer: pypdfium2.PdfTextPage) -> str:
    """A PDF has no tables, only words with wide gaps. In a run of such lines, each gap becomes a bar."""
    lines: list[list[_Cell]] = [[]]
    start = None
    for word in _WORD_AND_GAP.finditer(text):
        start = word.start() if start is None else start
        # PDFium writes a wide gap as a space, or as the end of a line.
        is_apart = word.end() < len(text) and _is_wide_gap(layer, word.end(1) - 1, word.end())
        ends_line = not is_apart and "\n" in "".join(characters[word.start() : word.end()])
        if is_apart or ends_line or word.end() == len(text):
            lines[-1].append(_Cell("".join(characters[start : word.end()]), start, word.end(1) - 1))
            lines += [[]] * ends_line
            start = None
    runs = (list(run) for _, run in groupby(lines, key=lambda line: len(line) > 1))
    return "".join(
        "".join(_as_rows(run, layer))
        if len(run) >= _FEWEST_ROWS and len(run[0]) > 1
        else "".join(cell.text for line in run for cell in line)
        for run in runs
    )


def _as_rows(lines: list[list[_Cell]], layer: pypdfium2.PdfTextPage) -> Iterator[str]:
    """A blank cell leaves no trace, so a short line's cells go under the nearest of the longest line."""

    def span(cell: _Cell) -> tuple[float, float]:
        return layer.get_charbox(cell.first, loose=True)[0], layer.get_charbox(cell.last, loose=True)[2]

    columns = [span(cell) for cell in max(lines, key=len)]
    for line in lines:
        texts = [cell.text.rstrip() for cell in line]
        if len(line) < len(columns):
            gaps = ([max(a, left) - min(b, right) for a, b in columns] for left, right in map(span, line))
            places = [own.index(min(own)) for own in gaps]
            if places == sorted({*places}):
                placed = dict(zip(places, texts, strict=True))
                texts = [placed.get(place, "") for place in range(len(columns))]
        yield " | ".join(texts) + "\n"


def _is_wide_gap(layer: pypdfium2.PdfTextPage, before: int, after: int) -> bool:
    """Whether two characters stand on one line, further apart than they are high."""
    _, bottom, right, top = layer.get_charbox(before, loose=True)
    left, next_bottom, _, _ = layer.get_charbox(after, loose=True)
    return bool(left - right > top - bottom > 2 * abs(next_bottom - bottom))
