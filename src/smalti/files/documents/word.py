"""A Word document: its body, tables, text boxes, headers, footers, notes and comments."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docx2python import docx2python

from smalti.files.documents.base import Document, office_parts, table_row
from smalti.files.documents.word_markup import with_plain_meaning
from smalti.files.limits import damaged_file

# Word stores each text box a second time, for programs that cannot show the first.
_SECOND_COPY = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_LIBRARY_MARKS = (
    (re.compile(r"----(?:foot|end)note(\d+)----|^(?:foot|end)note(\d+)\)\s*"), r"[\1\2] "),
    (re.compile(r"----media/\S+?----"), ""),
    (re.compile(r"----Image alt text---->([^<]*)<"), r"[Picture: \1]"),
    (re.compile(r'<a href="([^"]*)">([^<]*)</a>'), r"\2 (\1)"),
    (re.compile(r"^(\t*)--\t"), r"\1- "),
)


def read_word(path: Path) -> Document:
    office_parts(path)
    try:
        with (
            warnings.catch_warnings(),
            docx2python(with_plain_meaning(path), duplicate_merged_cells=False) as parts,
        ):
            warnings.simplefilter("ignore")  # of list styles that it numbers plainly
            body = list(_lines(parts.body_pars))
            notes = [*_lines(parts.footnotes_pars), *_lines(parts.endnotes_pars)]
            notes += [f"[Comment on “{on}”, by {by}] {said}" for on, by, _, said in parts.comments]
            margins = dict.fromkeys([*_lines(parts.header_pars), *_lines(parts.footer_pars)])
    except Exception as error:  # the library lets through whatever a missing or broken part causes
        raise damaged_file(path, error) from error
    text = "\n\n".join("\n".join(lines) for lines in (body, notes, margins) if lines)
    return Document(text, {"paragraph_count": len(body)})


def _lines(blocks: Any) -> Iterator[str]:
    """The library gives all as tables: running text is a row of one cell."""
    for row in (row for block in blocks for row in block):
        cells = [[text for paragraph in cell if (text := _text(paragraph)).strip()] for cell in row]
        yield from cells[0] if len(cells) == 1 else filter(None, [table_row(map(" ".join, cells))])


def _text(paragraph: Any) -> str:
    if paragraph.elem is not None and next(paragraph.elem.iterancestors(_SECOND_COPY), None) is not None:
        return ""
    text = "".join(paragraph.run_strings)
    for mark, plain in _LIBRARY_MARKS:
        text = mark.sub(plain, text)
    return text.rstrip()
