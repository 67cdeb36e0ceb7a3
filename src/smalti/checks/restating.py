"""An answer may have the right digits and still change a figure: its scale, its sign, or a date's order."""

import re
from collections.abc import Iterator
from decimal import Decimal

from smalti.checks.draft import Draft, Objection
from smalti.checks.numerals import Figure, figures_in, numbers_known_from, whole_numbers_in_words
from smalti.files.tables.dates import month_number
from smalti.text.language import fold

_NAMES_OF_SCALES = {
    -2: r"%|per ?cent|rat(?:e|io)|百分|率|比",
    3: r"thousand|000|千",
    4: "万",
    6: r"million|\bmn?\b|\dm\b|百万",
    7: "千万",
    8: "亿",
    9: r"billion|bn\b",
}
_NEGATIVE = re.compile(r"(?<![\w)%-])[-−]\d[\d,.]*")
_DAYS = [
    re.compile(spelling)
    for spelling in (
        r"\d{4}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<month>\d\d?) ?月 ?(?P<day>\d\d?) ?[日号]",
        r"\b(?P<day>\d\d?)(?:st|nd|rd|th)? (?:of )?(?P<month>[a-z]{3,9})\b(?! \d\d?\b)",
        r"\b(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?!\d)",
    )
]
_EITHER_ORDER = re.compile(r"\b(\d\d?)[-/.](\d\d?)[-/.]\d\d")
_MOST_ROUNDED = Decimal("0.05")


async def figures_keep_their_meaning(draft: Draft) -> Objection | None:
    source = "\n".join([draft.facts.user_text, *(ground.text for ground in draft.grounds)])
    changed = misstated(draft.answer, source) if draft.grounds else None
    return Objection(f"No result gives {changed} in that form.", retry=False) if changed else None


def misstated(answer: str, source: str) -> str | None:
    """The first figure or date that the source does not give as the answer does."""
    return next(_misstated(fold(answer), fold(source), numbers_known_from(source)), None)


def _misstated(answer: str, source: str, known: set[Decimal]) -> Iterator[str]:
    given, negative = figures_in(source), numbers_known_from(" ".join(_NEGATIVE.findall(source)))
    negative -= numbers_known_from(_NEGATIVE.sub(" ", source)) if negative else set()
    for figure in figures_in(answer):
        # Words such as "fell by" may carry the sign, but nothing here can tell.
        lost_its_sign = figure.is_among(negative) and not re.search("[-−负]|minus|negative", answer)
        if lost_its_sign or not _keeps_its_scale(figure, source, given, known):
            yield figure.written
    for number in whole_numbers_in_words(answer):
        if not (Figure("", Decimal(number)).is_small or number in known):
            yield str(number)
    days = {*_days_in(source)}
    days |= {(int(a), int(b)) for pair in _EITHER_ORDER.findall(source) for a, b in (pair, pair[::-1])}
    yield from (
        f"day {day} of month {month}" for month, day in _days_in(answer) if days and (month, day) not in days
    )


def _keeps_its_scale(figure: Figure, source: str, given: list[Figure], known: set[Decimal]) -> bool:
    if not figure.exponent:
        alike = [other for other in given if other.value == figure.value]
        return not alike or any(other.exponent <= 0 for other in alike)
    whole = figure.value.scaleb(figure.exponent)
    if any(abs(number - whole) <= whole * _MOST_ROUNDED for number in known):
        return True
    return bool(re.search(_NAMES_OF_SCALES[figure.exponent], source))  # as in a heading, "in millions"


def _days_in(text: str) -> Iterator[tuple[int, int]]:
    for found in (found for spelling in _DAYS for found in spelling.finditer(text)):
        if month := month_number(found["month"]):
            yield month, int(found["day"])
