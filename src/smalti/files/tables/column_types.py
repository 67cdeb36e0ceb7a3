"""Judges which columns hold numbers or dates, and how they spell them."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import islice

from smalti.files.tables.dates import DateStyle
from smalti.files.tables.labels import is_label_of_totals
from smalti.files.tables.numbers import (
    Cells,
    DecimalMark,
    NumberStyle,
    decimal_marks,
    digits_of,
    is_blank,
    is_error,
)
from smalti.files.units import is_currency

_ENOUGH_CELLS = 100
_MOST_JUDGED = 4000
_CODE = re.compile(r"0\d+|\d{16,}")
_PHONE_NUMBER = re.compile(r"\+\d{10,}")
_YEAR_AND_MONTH = re.compile(r"(?:19|20)\d\d\.(?:0?[1-9]|1[0-2])")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SURELY_DECIMAL = re.compile(r".*\d[.,' ]\d{3}[.,]\d+|0?[.,]\d+")
_MAY_BE_SCALES = {"w": "ten thousand", "B": "billion", "b": "billion"}
_SCALE_IN_HEADER = re.compile(r"[(（][^)）]*(?:[万萬亿億]|千元|thousand|million|billion|000)", re.IGNORECASE)


class ColumnTypes:
    """`delimiter` is empty for a spreadsheet, whose own numbers always come with a point."""

    def __init__(self, columns: Mapping[str, Cells], delimiter: str) -> None:
        self.numbers: dict[str, NumberStyle] = {}
        self.codes: dict[str, NumberStyle] = {}
        """Such as `08123`. They stay text, but are ordered as numbers."""
        self.dates: dict[str, DateStyle] = {}
        self.warnings: list[str] = []
        self.doubts: dict[str, str] = {}
        """Why a column's values may have been misread."""
        values = {name: _values_among(cells) for name, cells in columns.items()}
        self.unsettled = {name for name, cells in values.items() if cells.total() < _ENOUGH_CELLS}
        """The columns whose type further rows might well change."""
        self._judge_numbers(values, delimiter)
        self._judge_dates({name: cells for name, cells in values.items() if name not in self.numbers})

    def _judge_numbers(self, columns: Mapping[str, Cells], delimiter: str) -> None:
        usual: DecimalMark = "," if delimiter == ";" else "."
        own = {name: _evident_mark(cells, usual) for name, cells in columns.items()}
        numeric = [name for name, cells in columns.items() if NumberStyle.of_column(cells, own[name] or ".")]
        shared = _evident_mark(sum((Counter(columns[name]) for name in numeric), Counter()), usual)
        for name in numeric:
            cells, mark = columns[name], own[name] or (shared if delimiter else ".")
            if _are_months(cells) or not (style := NumberStyle.of_column(cells, mark or ".")):
                continue
            if any(_CODE.fullmatch(digits_of(cell)) or _PHONE_NUMBER.fullmatch(cell) for cell in cells):
                self.codes[name] = style
                continue
            self.numbers[name] = style
            if not mark and delimiter != ",":
                self.unsettled.add(name)
            if doubt := _doubt_of_mark(cells, style, mark, delimiter) or _doubt_of_scale(name, cells, style):
                self.doubts[name] = f"In {name}, {doubt}"
                self.warnings.append(self.doubts[name])
            elif letter := next(
                (
                    c
                    for c in cells
                    if style.has_scales and style.scale_of(c) in (*"KkMmBb",) and style.read(c)
                ),
                "",
            ):
                self.warnings.append(f"In {name}, {letter} was read as {style.read(letter):.15g}.")

    def _judge_dates(self, columns: Mapping[str, Cells]) -> None:
        self.dates = {n: style for n, cells in columns.items() if (style := DateStyle.of_column(n, cells))}
        if unsure := [name for name, style in self.dates.items() if style.ambiguity]:
            pooled = DateStyle.of_column("", sum((Counter(columns[name]) for name in self.dates), Counter()))
            if pooled and not pooled.ambiguity:  # another column has settled the order
                self.dates |= dict.fromkeys(unsure, pooled)
        self.doubts |= {name: style.ambiguity for name, style in self.dates.items() if style.ambiguity}
        self.unsettled |= {n for n in self.dates if not any(map(_tells_its_order, columns[n]))}


def _values_among(cells: Cells) -> Counter[str]:
    says_nothing = (is_blank, is_error, is_label_of_totals)
    judged = islice(cells.items(), _MOST_JUDGED)
    return Counter({cell: count for cell, count in judged if not any(test(cell) for test in says_nothing)})


def _are_months(cells: Cells) -> bool:
    """As a number, 2026.10 would be the same as 2026.1."""
    return all(map(_YEAR_AND_MONTH.fullmatch, cells)) and any(len(cell) == len("2026.10") for cell in cells)


def _tells_its_order(date: str) -> bool:
    found = re.match(r"(\d\d?)[-/] ?(\d\d?)[-/]", date)
    return not found or max(int(found[1]), int(found[2])) > 12


def _evident_mark(cells: Cells, usual: DecimalMark) -> DecimalMark | None:
    """One mistyped cell must not make all the others a thousand times smaller or larger."""
    votes, is_proven, at_stake = Counter[DecimalMark](), set(), 0
    for cell, count in cells.items():
        if len(marks := decimal_marks(cell)) == 1:
            votes[mark := marks.pop()] += count
            is_proven |= {mark} if _SURELY_DECIMAL.fullmatch(digits_of(cell)) else set()
        elif _EITHER_WAY.fullmatch(digits_of(cell)):
            at_stake += count
    if not votes:
        return None
    best = max(votes, key=lambda mark: (votes[mark], mark == usual))
    is_enough = votes[best] >= at_stake or votes[best] >= max(2, at_stake / 20)
    return best if best == usual or best in is_proven or is_enough else None


def _doubt_of_mark(cells: Cells, style: NumberStyle, mark: DecimalMark | None, delimiter: str) -> str:
    doubtful = next((c for c in cells if _EITHER_WAY.fullmatch(digits_of(c)) and style.read(c)), None)
    if not doubtful:
        return ""
    if mark:  # against the custom of a file with commas between its cells, one cell is too little
        votes = [count for cell, count in cells.items() if decimal_marks(cell) == {mark}]
        is_sure = any(_SURELY_DECIMAL.fullmatch(digits_of(cell)) for cell in cells)
        is_doubtful = mark == delimiter and sum(votes) < 2 and not is_sure
        is_doubtful |= not delimiter and mark == "," and "." in doubtful  # it may be the sheet's own number
    else:
        may_be_whole = is_currency(style.unit) or any(map(str.isdecimal, cells))
        is_doubtful = delimiter != "," or ("." in doubtful and may_be_whole)
    reading = f"It was read as {style.read(doubtful)}."
    return (
        is_doubtful
        * f"{doubtful} is ambiguous: its mark may be a decimal or a thousands separator. {reading}"
    )


def _doubt_of_scale(name: str, cells: Cells, style: NumberStyle) -> str:
    bare = (cell for cell in cells if style.unit == "%" and not cell.endswith(("%", "％")))
    if fraction := next((cell for cell in bare if 0 < abs(style.read(cell) or 0) < 1), ""):
        return f"{fraction} has no percent sign, and was read as {fraction}%."
    if style.unit in _MAY_BE_SCALES:
        return f"“{style.unit}” was read as a unit, but may mean {_MAY_BE_SCALES[style.unit]}."
    is_mixed = style.has_scales and not all(map(style.scale_of, cells)) and _SCALE_IN_HEADER.search(name)
    return (
        "only some cells have a scale word. The header's was not applied to the others." if is_mixed else ""
    )
