"""The pages of a PDF or a picture as they look, and where on one some words stand."""

import io
from contextlib import closing
from pathlib import Path

import pypdfium2

from smalti.errors import InvalidArgument
from smalti.files.documents.locating import scan_at
from smalti.files.documents.pdf import opened_pdf
from smalti.files.documents.pdf_scans import picture_of
from smalti.files.documents.pictures import page_count, picture_in
from smalti.files.limits import MAX_DOCUMENT_BYTES, check_size
from smalti.files.scans import is_picture
from smalti.files.spotting import span_of

Box = list[float]
"""Left, top, right and bottom, as shares of the page's width and height."""
_LARGEST_SHOWN = (2000, 4000)
_GRID = 10_000


def count_pages(path: Path) -> int:
    check_size(path, MAX_DOCUMENT_BYTES)
    if is_picture(path):
        return page_count(path)
    with opened_pdf(path) as pdf:
        return len(pdf)


def page_as_png(path: Path, page: int) -> bytes:
    """Drawn afresh, so that no byte of the file itself reaches a browser."""
    if page > count_pages(path):
        raise InvalidArgument(f"{path.name} has no page {page}.")
    if is_picture(path):
        picture = picture_in(path, page)
    else:
        with opened_pdf(path) as pdf:
            pdf.init_forms()
            picture = picture_of(pdf, page - 1)
    picture.thumbnail(_LARGEST_SHOWN)
    picture.save(png := io.BytesIO(), "PNG", compress_level=1)
    return png.getvalue()


def boxes_of(text: str, path: Path, page: int) -> list[Box]:
    """Empty where the text does not stand on that page."""
    if scan := scan_at(path, page):
        span = span_of(text, scan.text)
        return [list(phrase.box) for phrase in scan.phrases_between(*span)] if span else []
    if is_picture(path):
        return []
    with opened_pdf(path) as pdf, closing(pdf[page - 1]) as shown, closing(shown.get_textpage()) as layer:
        codes = (pypdfium2.raw.FPDFText_GetUnicode(layer, number) for number in range(layer.count_chars()))
        if not (span := span_of(text, "".join(chr(min(code, 0x10FFFF)) for code in codes))):
            return []
        placed = pypdfium2.PdfPosConv(
            shown, (0, 0, _GRID, _GRID, 0)
        ).to_bitmap  # a page may be turned or cropped
        boxes = []
        for number in range(layer.count_rects(span[0], span[1] - span[0])):
            left, bottom, right, top = layer.get_rect(number)
            across, down = zip(placed(left, top), placed(right, bottom), strict=True)
            boxes.append([side / _GRID for side in (min(across), min(down), max(across), max(down))])
        return boxes
