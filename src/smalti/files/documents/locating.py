"""Where in a scanned page some words stand."""

from contextlib import suppress
from pathlib import Path

from smalti.errors import ToolError
from smalti.evidence import Quote
from smalti.files.documents import read_document
from smalti.files.scans import is_picture
from smalti.files.scans.layout import Phrase, Scan, box_around


def scan_at(file: Path, page: int | None) -> Scan | None:
    """None where that page is no scan."""
    try:
        if page and is_picture(file):
            from smalti.files.documents.pictures import scan_in_picture

            return scan_in_picture(file, page)
        if page and file.suffix.lower() == ".pdf":
            from smalti.files.documents.pdf import scan_in_pdf

            return scan_in_pdf(file, page)
    except (ToolError, OSError):
        pass  # it has changed since it was read
    return None


def phrases_of(text: str, scan: Scan, part: str = "") -> list[Phrase]:
    """Those that hold the text, or only this part of it."""
    if (start := scan.text.find(text)) < 0:
        return []
    start += max(text.find(part), 0)
    return scan.phrases_between(start, start + len(part or text))


def on_its_scanned_page(quote: Quote, file: Path) -> Quote:
    """For a quote whose page is not known. One from typed text stays as it is."""
    with suppress(ToolError, OSError):
        document = read_document(file)
        place = document.text.find(quote.text) if document.scanned else -1
        page = document.page_at(place)
        if page in document.scanned:
            return with_its_box(quote.model_copy(update={"page": page}), file)
    return quote


def with_its_box(quote: Quote, file: Path, part: str = "") -> Quote:
    if not (scan := scan_at(file, quote.page)):
        return quote
    phrases = phrases_of(quote.text, scan, part)
    return quote.model_copy(update={"scanned": True, "box": box_around(phrases) if phrases else None})
