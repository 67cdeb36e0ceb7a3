"""Keeps text in a CSV file from running as a formula when a spreadsheet opens it."""

import re

from smalti.files.tables.numbers import decimal_marks

SPREADSHEET_TEXT_SUFFIXES = (".csv", ".tsv")

# Any separator counts, since the spreadsheet's language decides which one it splits at.
_CELL = re.compile(r'(?:^\ufeff?|(?<=[,;\t|\r\n]))(?P<lead> *)(?P<cell>"(?:[^"]|"")*"|[^,;\t|\r\n]+)')


def without_formulas(text: str, before: str = "") -> str:
    """Puts an apostrophe before each cell that begins like a formula, except those that were there before."""
    own = {found["cell"] for found in _CELL.finditer(before) if _is_formula(found["cell"])}

    def guard(found: re.Match[str]) -> str:
        cell = found["cell"]
        if cell in own or not _is_formula(cell):
            return found[0]
        opening = found[0][: len(found[0]) - len(cell) + cell.startswith('"')]
        return f"{opening}'{found[0][len(opening) :]}"

    return _CELL.sub(guard, text)


def _is_formula(cell: str) -> bool:
    text = cell.strip('"').strip()
    return text[:1] in tuple("-=+@＝＋－＠") and bool(text.strip("-+")) and not decimal_marks(text)
