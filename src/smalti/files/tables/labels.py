"""What a row's words say about whether it sums up other rows."""

import re
from collections.abc import Sequence
from enum import Enum, auto

_SURE = r"(?:grand|sub)[- ]?totals?|[合总總小共] *[计計]"
_BARE = r"totals?|sum|总和"
_HINTS = rf"{_SURE}|\b(?:totals?|totale|summe|gesamt\w*)\b|[总總][和额額数數共]|汇总|累[计計]"
_FAINT_HINT = re.compile(r"\b(?:sum|overall|all)\b", re.IGNORECASE)
_EXTREME = re.compile(r"(?:max|min)(?:imum)?|highest|lowest|最[高低大小]\w?", re.IGNORECASE)
_MEAN = re.compile(r"(?:\w+ )?(?:average|mean|avg\.?)(?: \w+)?[:：]?|\w{0,3}平均\w{0,3}[:：]?", re.IGNORECASE)
_WHOLE_LABEL = re.compile(rf"[\s*]*(?:(?P<sure>{_SURE})|{_BARE})[\s*]*(?:[(（].*[)）])?[:：]?", re.IGNORECASE)
_HINT = re.compile(_HINTS, re.IGNORECASE)
_TOTAL_WORD = re.compile(rf"{_SURE}|\btotals?\b", re.IGNORECASE)


def is_label_of_totals(cell: str) -> bool:
    return len(cell) < 40 and bool(_WHOLE_LABEL.fullmatch(cell))


class Label(Enum):
    SURE = auto()
    BARE = auto()
    """Just "Total", which is also a company and a kind of eclipse."""
    HINT = auto()
    FAINT = auto()
    MEAN = auto()
    EXTREME = auto()
    MISSING = auto()
    OTHER = auto()


def speaks_of_a_total(label: str) -> bool:
    return bool(_TOTAL_WORD.search(label))


def label_among(texts: Sequence[str]) -> tuple[Label, str]:
    for text in (text for text in texts if len(text) < 60):
        if found := _WHOLE_LABEL.fullmatch(text):
            return Label.SURE if found["sure"] else Label.BARE, text
        if _MEAN.fullmatch(text):
            return Label.MEAN, text
        if _HINT.search(text):
            return Label.HINT, text
        if _EXTREME.fullmatch(text):
            return Label.EXTREME, text
        if _FAINT_HINT.search(text):
            return Label.FAINT, text
    return (Label.OTHER, texts[0]) if texts else (Label.MISSING, "")
