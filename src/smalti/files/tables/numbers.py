"""Numbers as spreadsheets write them: `1,234.50`, `1.234,50`, `(12)`, `￥30`, `5 kg`."""

import contextlib
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

DecimalMark = Literal[".", ","]

_CELL = re.compile(
    r"(?P<open>\()?(?P<sign>[-+]?)(?P<currency>[$€£¥]|[A-Z]{3} )? ?(?P<inner_sign>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?(?:[eE][-+]?\d{1,3})?)\.?"
    r"(?P<minus>-?) ?(?P<unit>[%$€£¥°]?[^\W\d_]{0,5})(?(open)\))"
)
_SPELLINGS: dict[DecimalMark, re.Pattern[str]] = {
    ".": re.compile(r"(?:[1-9]\d{0,2}(?:(?:,\d\d)*[,' ]\d{3})+|\d*)(?:\.\d+)?(?:[eE].+)?"),
    ",": re.compile(r"(?:[1-9]\d{0,2}(?:[.' ]\d{3})+|\d*)(?:,\d+)?(?:[eE].+)?"),
}
_PLAIN = {".": re.compile(r"[-0-9.\n]*"), ",": re.compile(r"[-0-9,\n]*")}
_BLANKS = {"", "-", "--", "—", "/", "?", "n/a", "#n/a", "na", "nan", "null", "none", "无", "暂无"}


def is_blank(cell: str) -> bool:
    return cell.strip().casefold() in _BLANKS


def _split(cell: str) -> re.Match[str] | None:
    if len(cell) > 60:
        return None
    return _CELL.fullmatch(unicodedata.normalize("NFKC", cell).strip().replace("−", "-").replace("’", "'"))


def _unit(parts: re.Match[str]) -> str:
    return (parts["currency"] or "").strip() + parts["unit"].casefold()


def decimal_marks(cell: str) -> set[DecimalMark]:
    """The marks under which the cell is a number: none for text, both for `12` and for `1,234`."""
    parts = _split(cell)
    return {mark for mark, form in _SPELLINGS.items() if parts and form.fullmatch(parts["digits"])}


def evident_mark(cells: Sequence[str]) -> DecimalMark | None:
    votes = Counter(mark for cell in cells if len(marks := decimal_marks(cell)) == 1 for mark in marks)
    return votes.most_common(1)[0][0] if votes else None


@dataclass(frozen=True)
class NumberStyle:
    """How one column writes its numbers."""

    decimal_mark: DecimalMark
    unit: str = ""

    @classmethod
    def of_column(cls, cells: Sequence[str], decimal_mark: DecimalMark) -> "NumberStyle | None":
        """None where the column is mostly text, or holds codes such as `08123`."""
        filled = [cell for cell in cells if not is_blank(cell)]
        numbers = [parts for cell in filled if (parts := _split(cell))]
        if any(re.fullmatch(r"0\d+|\d{17,}", parts["digits"]) for parts in numbers):
            return None
        units = Counter(unit for parts in numbers if (unit := _unit(parts)))
        usual_unit, uses = units.most_common(1)[0] if units else ("", 0)
        # A lone "3万" among plain numbers is not 3, but a lone "$3" is.
        style = cls(decimal_mark, usual_unit if uses * 2 > len(numbers) or usual_unit in "$€£¥元" else "")
        read = sum(style.read(cell) is not None for cell in filled)
        return style if read and read * 2 >= len(filled) else None

    @cached_property
    def _usual(self) -> re.Pattern[str]:
        mark, grouping = (r"\.", ",") if self.decimal_mark == "." else (",", r"\.")
        digits = rf"(?:\d{{1,15}}|[1-9]\d{{0,2}}(?:{grouping}\d{{3}}){{1,4}})(?:{mark}\d+)?"
        unit = re.escape(self.unit)
        return re.compile(rf"-?(?:{unit}{digits}|{digits} ?{unit})")

    def read_all(self, cells: Sequence[str]) -> list[float]:
        """NaN for what is no number. Plain digits, the usual case, are read many times faster."""
        text = "\n".join(cells)
        if _PLAIN[self.decimal_mark].fullmatch(text):
            plain = text.replace(",", ".").split("\n") if "," in text else cells
            if len(plain) == len(cells):
                with contextlib.suppress(ValueError):
                    return list(map(float, [cell or "nan" for cell in plain] if "" in plain else plain))
        known = {cell: math.nan if (number := self.read(cell)) is None else number for cell in set(cells)}
        return [known[cell] for cell in cells]

    def read(self, cell: str) -> float | None:
        if cell.isdecimal() and len(cell) < 17:
            return int(cell)
        if not cell:
            return None
        if self._usual.fullmatch(cell):  # the long way below is several times slower
            bare = cell.replace(self.unit, "").replace("," if self.decimal_mark == "." else ".", "")
            return float(bare.replace(",", "."))
        parts = _split(cell)
        if not parts or _unit(parts) not in ("", self.unit):
            return None
        if not _SPELLINGS[self.decimal_mark].fullmatch(parts["digits"]):
            return None
        grouping = "[,' ]" if self.decimal_mark == "." else "[.' ]"
        digits = re.sub(grouping, "", parts["digits"]).replace(",", ".")
        value = int(digits) if digits.isdecimal() else float(digits)
        negative = parts["open"] or "-" in (parts["sign"], parts["inner_sign"], parts["minus"])
        return (-value if negative else value) if math.isfinite(value) else None
