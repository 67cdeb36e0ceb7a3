"""Banks and web sites give the name .xls to a web page or to text with tabs, since Excel opens both."""

import csv
from collections.abc import Iterator
from pathlib import Path

from smalti.files.text import open_text

_HEAD_BYTES = 20_000


def is_an_export(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES).replace(b"\0", b"").lower()
    is_text = path.suffix.lower() == ".xls" and not head.startswith((b"\xd0\xcf", b"pk\x03", b"\t"))
    return is_text and (b"<table" in head or b"\t" in head) and b"<workbook" not in head


def exported_rows(path: Path) -> Iterator[list[str]]:
    from smalti.files.web_pages import table_rows_in

    with open_text(path) as text:
        is_a_page = "<table" in text.read(_HEAD_BYTES).lower()
        text.seek(0)
        yield from table_rows_in(text.read()) if is_a_page else csv.reader(text, delimiter="\t")
