"""Finds a table's header below its title and notes."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise, zip_longest

from smalti.files.tables.numbers import decimal_marks, is_blank
from smalti.files.tables.records import Row

_MOST_LEVELS = 3
_UNIT = re.compile(r"\D{1,8}[23]?|\D{1,4}000s?")
_NAMES_A_COLUMN = re.compile(r"(?:19|20)\d\d(?:财?年[度末初]?|0[1-9]|1[0-2])?|\d\d?[^\W\d]+")
_BRACKETED = re.compile(r"[(\[（]\D+[)\]）]")


def usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row) for row in rows if row)
    return max(widths, key=lambda width: (widths[width] * min(width, 2), width), default=0)


def _number_pattern(row: Row) -> list[bool]:
    return [bool(decimal_marks(cell)) for cell in row]


def _has_numbers(row: Row) -> bool:
    return any(decimal_marks(cell) and not _NAMES_A_COLUMN.fullmatch(cell) for cell in row)


def is_data(row: Row, below: Row) -> bool:
    """Whether a first row is like the one below it, so that the table has no header."""
    counted = [float(cell) for cell in row if cell.isdecimal()]
    steps = {second - first for first, second in pairwise(counted)}
    numbered_columns = len(counted) > 1 and steps == {1} and not decimal_marks(row[0])  # name,1,2,3
    return _has_numbers(row) and _number_pattern(row) == _number_pattern(below) and not numbered_columns


def is_units_row(row: Row, below: Row) -> bool:
    """Short words such as "kg" above the numbers, and nothing but brackets or blanks above the text."""
    if row[0] == "栏次":  # official Chinese forms number their columns in such a row
        return True
    filled = [(cell, under) for cell, under in zip(row, below, strict=False) if not is_blank(cell)]
    return (len(below) > 1 and any(decimal_marks(under) for _, under in filled)) and all(
        _BRACKETED.fullmatch(cell) or (decimal_marks(under) and _UNIT.fullmatch(cell))
        for cell, under in filled
    )


def find_header(rows: list[Row]) -> int:
    """Titles and notes are narrower than the table, or stand apart from it above a blank row."""
    width = usual_width(rows)
    filled = [i for i, row in enumerate(rows) if row and not (row[0].startswith("# ") and len(row) != width)]
    wide = [i for i in filled if len(rows[i]) >= width and sum(map(bool, rows[i])) * 2 >= width] or filled
    starts_of_numbers = [
        above
        for above, below in pairwise(wide[:21])
        if not _has_numbers(rows[above]) and _has_numbers(rows[below])
    ]
    first = wide[0] if wide else 0
    if starts_of_numbers and first < starts_of_numbers[0] and not rows[starts_of_numbers[0] - 1]:
        return starts_of_numbers[0] if all(rows[starts_of_numbers[0]]) and len(rows[first]) != 1 else first
    is_a_note = bool(wide) and any(re.search(r"\D[:：]\s*\S", cell) for cell in rows[first])
    if is_a_note and starts_of_numbers and starts_of_numbers[0] - first <= _MOST_LEVELS:
        return next((i for i in wide if first < i <= starts_of_numbers[0]), first)
    above = first - 1
    if (
        above in filled
        and _has_numbers(rows[first])
        and len(rows[above]) > 1
        and not _has_numbers(rows[above])
    ):
        return above  # a header that lacks its last names
    return first


def header_rows(rows: list[Row], found: int) -> range:
    """The row that was found, and any next to it that group or divide its columns."""
    data = next((row for row in rows[found + 1 : found + 20] if _has_numbers(row)), [])
    first = last = found
    while first and last - first < _MOST_LEVELS and _groups(rows[first - 1], rows[first], data):
        first -= 1
    while rows[last + 2 :] and last - first < _MOST_LEVELS and _groups(rows[last], rows[last + 1], data):
        last += 1
    return range(first, last + 1)


def _groups(upper: Row, lower: Row, data: Row) -> bool:
    """Whether names in the upper row each span several of the lower's. A title or a note does not."""
    if (
        not (any(upper[1:]) and lower)
        or any(map(_has_numbers, (upper, lower)))
        or re.search("[:：]", str(upper))
    ):
        return False
    above = upper + [""] * len(lower)
    spans = any(
        name and above[i] in ("", above[i - 1]) and any(above[:i]) for i, name in enumerate(lower) if i
    )
    names = [name for name in lower if not is_blank(name)]
    is_over_numbers = any(name in names and decimal_marks(n) for name, n in zip(lower, data, strict=False))
    is_in_groups = len(set(names)) < len(names) or (not upper[0] and sum(map(bool, upper)) > 1)
    return spans and (lower[0] in ("", upper[0]) or (is_over_numbers and is_in_groups))


def joined_names(levels: list[Row]) -> Row:
    """A name runs on to the right, over the blank cells that a merged one leaves."""
    names, carried = [], [""] * len(levels)
    for column in zip_longest(*levels, fillvalue=""):
        first = next((level for level, name in enumerate(column) if name), len(column))
        carried = [*carried[:first], *column[first:]] if any(column) else list(column)
        names.append(" ".join(dict.fromkeys(filter(None, carried))))
        if not any(column[1:]) or len(set(column)) == 1:  # it spans the levels, not the columns
            carried = [""] * len(levels)
    return names


def distinct_names(names: Iterable[str]) -> list[str]:
    distinct: dict[str, None] = {}
    uses: Counter[str] = Counter()
    for name in names:
        candidate = name
        while candidate in distinct:
            uses[name] += 1
            candidate = f"{name}_{uses[name] + 1}"
        distinct[candidate] = None
    return list(distinct)
