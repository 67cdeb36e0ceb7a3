"""Keeps text in a CSV file from running as a formula when a spreadsheet opens it."""

import re

from smalti.files.tables.numbers import decimal_marks

SEPARATORS = {".csv": ",", ".tsv": "\t"}
"""The usual one of each type of file."""
_SEPARATORS = ",;\t|"
_SIGNS = "-=+@＝＋－＠"
_QUOTED = r'"(?:[^"]|"")*"'
# A spreadsheet in another language splits at another separator, whatever the quotes say.
_CALL_AFTER_A_SEPARATOR = re.compile(
    rf"(?<=[{_SEPARATORS}])(?=[{_SIGNS}][^,;\t\r\n]{{0,200}}?(?:[A-Za-z]\(|\|.{{0,200}}!))"
)


def without_formulas(text: str, before: str = "", usual_separator: str = ",") -> str:
    """Puts an apostrophe before each cell that begins like a formula, except those that were there before."""
    marks = _separators_of(text) or usual_separator
    cells = re.compile(rf"(?:^\ufeff?|(?<=[{marks}\r\n])) *(?P<cell>{_QUOTED}|[^{marks}\r\n]+)")
    own = {found["cell"] for found in cells.finditer(before)}

    def guard(found: re.Match[str]) -> str:
        cell = found["cell"]
        if cell in own:
            return found[0]
        opening = found[0][: len(found[0]) - len(cell) + cell.startswith('"')]
        rest = _CALL_AFTER_A_SEPARATOR.sub("'", found[0][len(opening) :])
        return f"{opening}'{rest}" if _is_formula(cell) else opening + rest

    return cells.sub(guard, text)


def as_plain_cell(text: str) -> str:
    guarded = _CALL_AFTER_A_SEPARATOR.sub("'", text)
    return f"'{guarded}" if _is_formula(text) else guarded


def _separators_of(text: str) -> str:
    """Those of the first line that has any and, since that may be a title, the one that most lines have."""
    lines = [line for line in re.sub(_QUOTED, "", text[:20_000]).splitlines() if {*line} & {*_SEPARATORS}]
    lines_with = {mark: sum(mark in line for line in lines) for mark in _SEPARATORS}
    most = max(lines_with.values())
    return "".join(
        mark for mark, count in lines_with.items() if lines and (mark in lines[0] or count == most)
    )


def _is_formula(cell: str) -> bool:
    text = cell.strip('"').strip()
    return text[:1] in tuple(_SIGNS) and bool(text.strip("-+")) and not decimal_marks(text)
