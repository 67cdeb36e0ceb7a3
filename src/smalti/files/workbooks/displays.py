"""What a cell's number format adds to its meaning. Rounding and grouping add nothing, and are left out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from smalti.files.looks import Look
from smalti.files.units import CHINESE_POWERS, is_currency

_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^-\]]*)[^\]]*\]|\[[^\]]*\]|[_*].|([$€£¥￥₹₩])')
_CODE = re.compile(r"0{2,}(?:[- ]0+)*|0(?:[- ]0+)+")
BUILT_IN_FORMATS = {9: "0%", 10: "0.00%"} | dict.fromkeys((*range(14, 18), 22, *range(27, 32)), "yyyy-mm-dd")
"""The built-in money formats are left out: their currency is the reader's own, not the file's."""


@dataclass(frozen=True)
class Display:
    is_percent: bool = False
    currency: str = ""
    code: str = ""
    """Such as `00000`, for a postcode."""

    def show(self, number: str) -> str:
        if self.is_percent:
            return f"{Decimal(number).scaleb(2):f}%"
        if self.code and number.isdecimal() and len(number) <= self.code.count("0"):
            digits = iter(number.zfill(self.code.count("0")))
            return "".join(next(digits) if place == "0" else place for place in self.code)
        if self.currency[-1:].isalpha():
            return f"{number} {self.currency}"
        return f"-{self.currency}{number[1:]}" if number[0] == "-" else self.currency + number


Mark = Display | Look | str
"""How to show a cell's number, the look of the whole cell, or the text that stands in its place."""
Marks = Iterator[tuple[int, dict[int, Mark]]]
"""By row and then column, counted from 0, with the rows in order."""


@lru_cache(maxsize=500)
def display_of(number_format: str) -> Display | None:
    positive = number_format.partition(";")[0]
    literals = ["".join(parts).strip() for parts in _LITERAL.findall(positive)]
    if "%" in _LITERAL.sub("", positive):
        return Display(is_percent=True)
    if _CODE.fullmatch(code := re.sub(r'["\\]', "", positive)):
        return Display(code=code)
    # With a comma at its end, or a point of its own, the format itself does the dividing.
    is_as_stored = not re.search(r",(?![#0])|!|\\\.|\"\.\"", positive)
    scales = [text for text in literals if is_as_stored and text.removesuffix("元") in CHINESE_POWERS]
    return next((Display(currency=text) for text in [*scales, *filter(is_currency, literals)]), None)


def shows_a_date(number_format: str) -> bool:
    return bool(re.search("[dy]", _LITERAL.sub("", number_format), re.IGNORECASE))
