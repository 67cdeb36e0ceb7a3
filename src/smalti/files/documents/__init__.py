"""The text of any file that has some. Each library is loaded when its kind of file is first met."""

import io
from pathlib import Path
from typing import TextIO

from smalti.files.documents.base import Document, old_format, table_row
from smalti.files.limits import MAX_DOCUMENT_BYTES, MAX_SEARCHED_TEXT_BYTES, check_size
from smalti.files.scans import PICTURE_SUFFIXES
from smalti.files.state import kept_while_unchanged
from smalti.files.text import open_as_shown
from smalti.files.workbooks import WORKBOOK_SUFFIXES, Workbook

__all__ = ["DOCUMENT_SUFFIXES", "Document", "document_in", "is_document", "open_contents", "read_document"]

DOCUMENT_SUFFIXES = (".pdf", ".docx", ".pptx", ".eml", *WORKBOOK_SUFFIXES)
_OLD_SUFFIXES = (".doc", ".ppt", ".wps")


def is_document(path: Path) -> bool:
    return path.suffix.lower() in (*DOCUMENT_SUFFIXES, *PICTURE_SUFFIXES, *_OLD_SUFFIXES)


def open_contents(path: Path) -> TextIO:
    return io.StringIO(read_document(path).text) if is_document(path) else open_as_shown(path)


def document_in(path: Path) -> tuple[Document, bool]:
    """A text file too. Also tells whether the text's lines are the file's."""
    if is_document(path):
        return read_document(path), False
    check_size(path, MAX_SEARCHED_TEXT_BYTES)
    with open_as_shown(path) as contents:
        return Document(contents.read()), True


@kept_while_unchanged
def read_document(path: Path) -> Document:
    check_size(path, MAX_DOCUMENT_BYTES)
    match path.suffix.lower():
        case ".pdf":
            from smalti.files.documents.pdf import read_pdf

            return read_pdf(path)
        case ".docx":
            from smalti.files.documents.word import read_word

            return read_word(path)
        case ".pptx":
            from smalti.files.documents.slides import read_slides

            return read_slides(path)
        case ".eml":
            from smalti.files.documents.mail import read_mail

            return read_mail(path, open_contents)
        case suffix if suffix in PICTURE_SUFFIXES:
            from smalti.files.documents.pictures import read_picture

            return read_picture(path)
        case suffix if suffix in WORKBOOK_SUFFIXES:
            return _read_workbook(path)
    raise old_format(path)


def _read_workbook(path: Path) -> Document:
    workbook = Workbook(path)
    sheets = [
        "\n".join([f"[Sheet {name}]", *filter(None, map(table_row, workbook.rows(name)))])
        for name in workbook.sheet_names
    ]
    return Document("\n\n".join(sheets), {"sheet_count": len(sheets)})
