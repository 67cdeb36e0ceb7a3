"""The figures in a text, however they are spelt, and whether one is the same as another."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from smalti.files.tables.dates import month_number
from smalti.text.language import fold

_SCALES = {"thousand": 3, "million": 6, "billion": 9, "千": 3, "万": 4, "百万": 6, "千万": 7, "亿": 8}
_SCALES |= {"k": 3, "bn": 9}
_FIGURE = re.compile(
    r"(?P<digits>\d{1,3}(?:,\d{3}){1,9}(?!\d)(?:\.\d{1,30})?|\d{1,60}(?:\.\d{1,30})?)"
    rf" ?(?:(?P<percent>%|per ?cent)|(?P<scale>{'|'.join(sorted(_SCALES, key=len, reverse=True))})"
    r"(?![a-rt-z]))?"
)
_WITH_A_DECIMAL_COMMA = re.compile(r"(?<![\d.,])(?:\d{1,3}(?:\.\d{3}){1,9}|\d{1,15}),\d\d?(?![\d,])")
_LIST_NUMBER = re.compile(r"^\s*\d\d?[.)、]\s", re.MULTILINE)
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
_WORDS = {
    **{word: n for n, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())},
    **{word: 10 * n for n, word in enumerate(_TENS.split(), 2)},
    "dozen": 12,
}
_ANY_WORD = "|".join(_WORDS)
_ENGLISH_NUMBER = re.compile(
    rf"\b(?:{_ANY_WORD})\b"
    rf"(?:(?:[- ]|(?:(?<=hundred)|(?<=thousand)) and )(?:{_ANY_WORD}|thousand|million|billion)\b){{0,12}}"
)
_CHINESE_DIGITS = {**{digit: n for n, digit in enumerate("零一二三四五六七八九")}, "两": 2}
_CHINESE_UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_CHINESE_NUMBER = re.compile(f"[{''.join([*_CHINESE_DIGITS, *_CHINESE_UNITS])}]{{1,30}}")
_CLOCK = re.compile(r"\b(1[3-9]|2[0-3]):\d\d")
_LARGEST_COUNT = 12
_CONVERSIONS = frozenset(map(Decimal, (24, 30, 52, 60, 100, 365, 1000, 1024, 3600)))


@dataclass(frozen=True)
class Figure:
    written: str
    value: Decimal
    exponent: int = 0
    """Of the percent sign or scale word that follows it."""

    def is_among(self, known: set[Decimal]) -> bool:
        """It may be rounded, and its percent sign or scale word may be worked in."""
        places = int(self.value.as_tuple().exponent)
        return any(
            abs(self.value.scaleb(shift) - number) * 2 <= Decimal(1).scaleb(places + shift)
            for shift in {0, self.exponent}
            for number in known
        )

    @property
    def is_small(self) -> bool:
        """One that could have been counted, not looked up."""
        return self.value <= _LARGEST_COUNT and self.value == int(self.value)


def figures_in(text: str) -> list[Figure]:
    """Those written in digits, less the numbers of a list. Signs are left out: "fell by 3" means -3."""
    return [
        Figure(
            found["digits"],
            Decimal(found["digits"].replace(",", "")),
            -2 if found["percent"] else _SCALES.get(found["scale"], 0),
        )
        for found in _FIGURE.finditer(fold(_LIST_NUMBER.sub("", text)))
    ]


def numbers_known_from(text: str) -> set[Decimal]:
    """Every number that the text can be said to give."""
    figures = [*figures_in(text), *figures_in(text.replace(",", " "))]  # 5,100 may be two cells of a row
    for found in _WITH_A_DECIMAL_COMMA.findall(text):
        figures += figures_in(found.replace(".", "").replace(",", "."))
    scaled = (figure.value.scaleb(shift) for figure in figures for shift in (0, figure.exponent))
    hours = (int(hour) - 12 for hour in _CLOCK.findall(text))
    months = filter(None, map(month_number, re.findall(r"\b[A-Z][a-z]{2,8}\b", text)))
    return {*scaled, *map(Decimal, [*numbers_in_words(text), *hours, *months])}


def numbers_in_words(text: str) -> Iterator[int]:
    for first, second in re.findall(r"([a-z]+)(?:-([a-z]+))?", fold(text)):
        if first in _WORDS:
            yield _WORDS[first] + _WORDS.get(second, 0)
    yield from whole_numbers_in_words(text)
    yield from map(_chinese_value, _CHINESE_NUMBER.findall(text))


def whole_numbers_in_words(text: str) -> Iterator[int]:
    """Each as one number, without its parts. 百 and 万 alone are as often parts of other words."""
    for found in _ENGLISH_NUMBER.finditer(fold(text)):
        total = section = 0
        for word in re.findall("[a-z]+", found[0]):
            if word in _SCALES:
                total, section = total + (section or 1) * 10 ** _SCALES[word], 0
            else:
                section = (section or 1) * 100 if word == "hundred" else section + _WORDS.get(word, 0)
        yield total + section
    for numeral in _CHINESE_NUMBER.findall(text):
        if numeral[0] not in "百千万亿":
            value, unit = _chinese_value(numeral), _CHINESE_UNITS.get(numeral[-2:-1], 0)
            last = _CHINESE_DIGITS.get(numeral[-1], 0) if unit > 10 else 0  # 一万五 is 15,000
            yield value - last + last * unit // 10


def unknown_operands(expression: str, known: set[Decimal]) -> list[Figure]:
    """A sum may also use small counts, usual conversions, and 1.08 for 8% more."""
    factors = (factor for n in known if n <= 100 for factor in (n / 100, 1 + n / 100, 1 - n / 100))
    allowed = {*known, *factors, *_CONVERSIONS}
    return [
        figure
        for figure in figures_in(f"({expression})")
        if not figure.is_small and figure.value not in allowed
    ]


def _chinese_value(numeral: str) -> int:
    total = section = digit = 0
    for character in numeral:
        unit = _CHINESE_UNITS.get(character)
        if unit is None:
            digit = digit * 10 + _CHINESE_DIGITS[character]  # a year is given digit by digit
        elif unit < _CHINESE_UNITS["万"]:
            section, digit = section + (digit or 1) * unit, 0
        else:
            total, section, digit = total + (section + digit) * unit, 0, 0
    return total + section + digit
