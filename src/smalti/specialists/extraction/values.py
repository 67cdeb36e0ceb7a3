"""The numbers and dates that stand in a text, and where some copied words do."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from smalti.files.tables.dates import read_date
from smalti.files.tables.numbers import DecimalMark, decimal_marks
from smalti.files.units import CHINESE_POWERS
from smalti.text.language import fold

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
# Recognition often loses the space before a time of day.
_YEAR = r"(?P<year>(?:19|20)\d\d(?:(?!\d)|(?=\d\d?:))|\d\d(?:(?![\d:])|(?=\d\d:)))"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_FULL_YEAR, _MARK = r"(?P<year>(?:19|20)\d\d)", r" ?(?P<mark>[-/.]) ?"
_ISO, _IN_WORDS = "{year}-{month}-{day}", "{day} {month} {year}"
_DATES = {
    rf"{_FULL_YEAR} ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)(?: ?日)?": _ISO,
    rf"(?P<a>\d\d?){_MARK}(?P<b>\d\d?) ?(?P=mark) ?{_YEAR}": "{a}{mark}{b}{mark}{year}",
    rf"{_DAY}(?: day of| of)?[-/., ]{{0,2}}(?P<month>{_MONTH})[-/., ]{{0,2}}{_YEAR}": _IN_WORDS,
    rf"(?P<month>{_MONTH})[- ]?{_DAY}[-, ]{{1,2}}{_YEAR}": _IN_WORDS,
    rf"{_FULL_YEAR}(?P<month>[01]\d)(?P<day>[0-3]\d)(?![.,]?\d)": _ISO,
}
"""How prose writes a date, and the same as a table would."""
_NUMBER = re.compile(
    r"(?P<minus>(?<![\w-])[-−](?:[$€£¥￥] ?)?)?(?<!\d)"
    r"(?P<digits>(?:\d{1,3}(?: \d{3})+(?=,\d\d?\b)|\d+)(?:[.,']\d+)*)"
    r"(?: ?(?P<scale>[万亿]|million\b|billion\b))?",
    re.IGNORECASE,
)
_POWERS = {**CHINESE_POWERS, "million": 6, "billion": 9}
_MOST_DIGITS = 40
_NARROW = {code: code - 0xFEE0 for code in range(0xFF0D, 0xFF1A)}
"""Full-width digits and their marks. Each stays one character, so places in the text hold."""


class Value(NamedTuple):
    start: int
    end: int
    value: str
    other: str | None = None
    """A second reading: a date with its month first, or a number with the other decimal mark."""


def dates_in(text: str) -> list[Value]:
    found: list[Value] = []
    for pattern, plain in _DATES.items():
        for match in re.finditer(rf"(?<!\d){pattern}", text.translate(_NARROW), re.IGNORECASE):
            spelt = plain.format(**match.groupdict())
            readings = list(dict.fromkeys(filter(None, (read_date(spelt, first) for first in (True, False)))))
            if readings and not any(date.start < match.end() and match.start() < date.end for date in found):
                found.append(Value(*match.span(), *readings))
    return sorted(found)


def puts_the_day_first(written: str) -> bool | None:
    """Where the date shows it, as 25/03/2025 does."""
    match = re.fullmatch(r"(\d\d?) ?[-/] ?(\d\d?) ?[-/] ?\d+", written)
    first, second = map(int, match.groups()) if match else (0, 0)
    return first > 12 if (first > 12) != (second > 12) else None


def numbers_in(text: str, mark: DecimalMark | None = None) -> Iterator[Value]:
    """`mark` is the document's decimal mark, if it shows one."""
    for match in _NUMBER.finditer(text.translate(_NARROW)):
        marks = sorted(decimal_marks(match["digits"]) if len(match[0]) < _MOST_DIGITS else (), reverse=True)
        if mark in marks or "," in match["digits"]:  # with nothing to go by, 1,234 is a thousand and more
            marks = [mark] if mark and mark in marks else marks[:1]
        if readings := list(dict.fromkeys(_number(match, each) for each in marks)):
            yield Value(*match.span(), *readings)


def decimal_mark_of(text: str) -> DecimalMark | None:
    """By its sums of money, which have two decimals."""
    points, commas = (
        len(re.findall(rf"\d[{mark}]\d\d(?![.,]?\d)(?<!\d[.,]\d\d[.,]\d\d)", text)) for mark in ".,"
    )
    return None if points == commas else "." if points > commas else ","


def _number(match: re.Match[str], mark: DecimalMark) -> str:
    digits = re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".")
    number = Decimal(f"{'-' * bool(match['minus'])}{digits}e{_POWERS.get((match['scale'] or '').lower(), 0)}")
    return f"{number:f}"


def words_in(text: str, copied: str) -> Iterator[Value]:
    """Whatever their case, width and spacing. They may not begin or end inside a number or a code."""
    folded = [
        (part, place)
        for place, character in enumerate(text)
        for part in fold(character)
        if not part.isspace()
    ]
    sought, bare = "".join(fold(copied).split()), "".join(part for part, _ in folded)
    for match in re.finditer(re.escape(sought), bare) if sought else ():
        start, end = folded[match.start()][1], folded[match.end() - 1][1] + 1
        if not any(
            re.fullmatch(r"\d\d|[A-Z]{2}|[A-Za-z][a-z]", text[n - 1 : n + 1]) for n in (start, end) if n
        ):
            yield Value(start, end, " ".join(text[start:end].split()))
