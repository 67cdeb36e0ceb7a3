"""Dates as tables spell them, turned into ISO text, which sorts by time."""

import calendar
import re
from dataclasses import dataclass
from functools import lru_cache

from smalti.errors import InvalidArgument
from smalti.files.tables.numbers import Cells
from smalti.text.language import fold, language_of

_MONTHS = re.findall(
    r"\w+", "january february march april may june july august september october november december"
)
_CHINESE_MONTHS = ["一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二"]
_MONTH_IN_PROSE = re.compile(
    rf"(?:\d+ ?|十[一二]?|[一二三四五六七八九])月|\b(?!may\b)(?i:{'|'.join(_MONTHS)})\b"
)
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d")
_SHORT = re.compile(r"[1-4]\d[-/.年]\d\d?[-/.月]\d\d?(?!\d)")
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}"
_TIME = r"(?:[上中下]午|晚上|凌晨)? ?\d\d?:\d\d.*"
_SPELLINGS = [
    re.compile(rf"(?:{_WEEKDAY},? )?{date}(?: ?\(?(?:星期|周).\)?)?(?:[t ,]+(?P<time>{_TIME}))?")
    for date in (
        r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?)(?: ?[-/.月] ?(?P<day>\d\d?) ?[日号]?| ?月)?",
        r"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?(?P<year>\d{4}|\d\d)",
        r"(?P<day>\d\d?)(?:st|nd|rd|th)?[-. ]+(?P<month>[a-z]{3,9})[-., ]+(?P<year>\d{4}|\d\d)",
        r"(?P<month>[a-z]{3,9})[-. ]+(?:(?P<day>\d\d?)(?:st|nd|rd|th)?,? )?(?P<year>\d{4})",
        r"(?P<month>[a-z]{3})-(?P<year>\d\d)",  # Excel's mmm-yy
        r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
    )
]


def month_number(text: str) -> int | None:
    """Of "March", "mar", "3", "3月" or "三月"."""
    word = fold(text).strip().removesuffix("份").removesuffix("月").strip()
    if word in _CHINESE_MONTHS and "月" in text:
        return _CHINESE_MONTHS.index(word) + 1
    if word.isdecimal():
        return int(word) if 1 <= int(word) <= 12 else None
    return next((n for n, name in enumerate(_MONTHS, 1) if len(word) > 2 and name.startswith(word)), None)


def months_in(prose: str) -> list[str]:
    """As they are written there."""
    return [month for month in dict.fromkeys(_MONTH_IN_PROSE.findall(prose)) if month_number(month)]


@lru_cache(maxsize=20_000)
def read_date(text: str, day_first: bool) -> str | None:
    """`2024-03-05`, or `2024-03` where no day is given, with the time of day after a T."""
    if len(text) == 19 and _ISO_TIME.fullmatch(text) and (day := read_date(text[:10], day_first)):
        return f"{day}T{text[11:]}"  # a log has millions of these, but few days
    spelt = fold(text[:60]).strip()
    parts = next((found.groupdict() for form in _SPELLINGS if (found := form.fullmatch(spelt))), None)
    if parts is None:
        return None
    if "first" in parts:
        day_first = day_first or parts["mark"] == "."  # no country puts the month first with dots
        parts["month"], parts["day"] = (parts["first"], parts["second"])[:: -1 if day_first else 1]
    year, month = int(parts["year"]), month_number(parts["month"])
    year += 0 if year > 99 else 2000 if year < 50 else 1900
    if not month or not 1 <= int(parts.get("day") or 1) <= calendar.monthrange(year, month)[1]:
        return None
    day = f"-{int(parts['day']):02}" if parts.get("day") else ""
    return f"{year:04}-{month:02}{day}{_time_of_day(parts['time'] or '')}"


def _time_of_day(text: str) -> str:
    if not (found := re.search(r"(\d+)(:\d\d)(:\d\d)?", text)):
        return ""
    is_late, is_early = re.search(r"p\.?m\b|下午|晚上", text), re.search(r"a\.?m\b|上午|凌晨", text)
    hour = int(found[1]) % 12 + 12 * bool(is_late) if is_late or is_early else int(found[1])
    return f"T{hour:02}{found[2]}{found[3] or ':00'}"


@dataclass(frozen=True)
class DateStyle:
    """How one column writes its dates."""

    day_first: bool
    ambiguity: str | None = None
    century: str = ""
    """Goes in front of each cell, where that begins with a year of two digits."""

    @classmethod
    def of_column(cls, name: str, cells: Cells) -> "DateStyle | None":
        is_chinese = language_of(name) == "zh"  # Chinese puts the year first
        if is_chinese and cells and all(_SHORT.match(c) and read_date(f"20{c}", False) for c in cells):
            return cls(False, century="20")
        read = {cell: (read_date(cell, True), read_date(cell, False)) for cell in cells}
        missed_by_day, missed_by_month = (sum(n for c, n in cells.items() if not read[c][i]) for i in (0, 1))
        if min(missed_by_day, missed_by_month) * 2 >= sum(cells.values()):
            return None
        differing = [cell for cell, (by_day, by_month) in read.items() if by_day != by_month]
        if differing and missed_by_day == missed_by_month:
            return cls(
                True,
                f"The dates in {name} are ambiguous: {differing[0]} may have the day or the month first. "
                "Save them as YYYY-MM-DD.",
            )
        return cls(missed_by_day <= missed_by_month)

    def read(self, cell: str) -> str | None:
        if self.ambiguity:
            raise InvalidArgument(self.ambiguity)
        return read_date(self.century + cell if self.century and _SHORT.match(cell) else cell, self.day_first)
