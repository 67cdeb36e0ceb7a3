"""Numbers as spreadsheets write them: `1,234.50`, `1.234,50`, `$(12)`, `3.5万`, `5 kg`."""

import contextlib
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Literal

from smalti.files.units import CHINESE_POWERS, Affixes, is_currency, read_affixes, same_unit

DecimalMark = Literal[".", ","]
Cells = Mapping[str, int]
"""A column's cells, and how often each comes."""

# Not NFKC, which would turn 10⁵ into 105.
_PLAINLY = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−–’￥￡\xa0\u2009\u202f\u3000", "--'¥£    "
)
_CELL = re.compile(r"((?:[^\d.,]|(?<=[a-z])\.)*)([.,]?\d(?:[\d.,' ]*\d)?(?:[eE][-+]?\d{1,3})?)(\D*)")
_IN_PARTS = re.compile(r"(?:(\d+)[亿億])?(?:(\d+)[万萬])?(?:(\d)千|(\d{3,4}))?(?=元?$)")
_SPELLINGS: dict[DecimalMark, re.Pattern[str]] = {
    ".": re.compile(r"(?:[1-9]\d{0,2}(?:(?:,\d\d)*[,' ]\d{3})+|\d*)(?:\.\d+)?(?:[eE].+)?"),
    ",": re.compile(r"(?:[1-9]\d{0,2}(?:[.' ]\d{3})+|\d*)(?:,\d+)?(?:[eE].+)?"),
}
_PLAIN = {".": re.compile(r"[-0-9.\n]*"), ",": re.compile(r"[-0-9,\n]*")}
_BLANKS = {"", "-", "--", "—", "–", "/", "?", "n/a", "na", "nan", "null", "none", "无", "暂无"}
_ERROR = re.compile(r"#[A-Z][A-Z/0_]+[!?]|#N/A|#{3,}|Err:\d+|=.+")


def is_blank(cell: str) -> bool:
    """Accounts write nothing as `$ -`."""
    bare = cell.strip()
    return bare.casefold() in _BLANKS or ("-" in bare and is_currency(bare.strip("- ")))


def is_error(cell: str) -> bool:
    """What a spreadsheet shows where it has no value, or a formula that was never worked out."""
    return bool(_ERROR.fullmatch(cell))


@lru_cache(maxsize=5000)
def _split(cell: str, among_scales: bool = False) -> tuple[str, Affixes] | None:
    if len(cell) > 60:
        return None
    # Exports put a mark in front, to keep a spreadsheet from reading the cell.
    text = " ".join(cell.translate(_PLAINLY).lstrip("`'\u200e\u200f").split())
    if (parts := _IN_PARTS.match(text)) and sum(map(bool, parts.groups())) > 1 and any(parts.groups()[:2]):
        powers = (*(CHINESE_POWERS[word] for word in "亿万千"), 0)
        whole = sum(int(part) * 10**power for part, power in zip(parts.groups("0"), powers, strict=True))
        text = f"{whole}{text[parts.end() :]}"
    if not (found := _CELL.fullmatch(text)):
        return None
    affixes = read_affixes(found[1], found[3], among_scales)
    return None if affixes is None else (found[2], affixes)


def digits_of(cell: str) -> str:
    """With their marks. Empty for text."""
    return parts[0] if (parts := _split(cell)) else ""


def decimal_marks(cell: str) -> set[DecimalMark]:
    """The marks under which the cell is a number: none for text, both for `12` and for `1,234`."""
    digits = digits_of(cell)
    return {mark for mark, form in _SPELLINGS.items() if digits and form.fullmatch(digits)}


@dataclass(frozen=True)
class NumberStyle:
    """How one column writes its numbers."""

    decimal_mark: DecimalMark
    unit: str = ""
    has_scales: bool = False

    @classmethod
    def of_column(cls, cells: Cells, decimal_mark: DecimalMark) -> "NumberStyle | None":
        """None where the column is mostly text."""
        has_scales = any(parts[1].scale for cell in cells if (parts := _split(cell)))
        units, numbers = Counter[str](), 0
        for cell, count in cells.items():
            if parts := _split(cell, has_scales):
                numbers += count
                if (unit := parts[1].unit) and len(units) < 50:
                    units[next((known for known in units if same_unit(known, unit)), unit)] += count
        usual, uses = units.most_common(1)[0] if units else ("", 0)
        # A lone "3 kg" among plain numbers is not 3, but a lone "$3" is.
        style = cls(decimal_mark, usual if uses * 2 > numbers or is_currency(usual) else "", has_scales)
        read = sum(count for cell, count in cells.items() if style.read(cell) is not None)
        return style if read and read * 2 >= sum(cells.values()) else None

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
        if not (parts := _split(cell, self.has_scales)):
            return None
        digits, affixes = parts
        if affixes.unit and not same_unit(affixes.unit, self.unit):
            return None
        if not _SPELLINGS[self.decimal_mark].fullmatch(digits):
            return None
        grouping = "[,' ]" if self.decimal_mark == "." else "[.' ]"
        value = float(Decimal(re.sub(grouping, "", digits).replace(",", ".")).scaleb(affixes.power))
        return (-value if affixes.is_negative else value) if math.isfinite(value) else None

    def scale_of(self, cell: str) -> str:
        return parts[1].scale if (parts := _split(cell, self.has_scales)) else ""
