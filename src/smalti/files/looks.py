"""Spells out what only a text's look says, so that 10⁵ is not read as 105, nor a struck 40 and 55 as 4055."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import groupby

_LOW_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_RAISED_FOR_STYLE = re.compile(r"st|nd|rd|th|[®©™°*†‡]+")
_ONE_TERM = re.compile(r"[-+−]?(?:\d+(?:\.\d+)?|[^\W\d_])")


class Look(Enum):
    PLAIN = auto()
    STRUCK = auto()
    HIDDEN = auto()
    RAISED = auto()
    LOWERED = auto()
    EQUATION = auto()


def spelt_out(runs: Sequence[tuple[str, Look]]) -> list[str]:
    """One text for each run. Of several in a row that look alike, the first gets the whole."""
    groups = [(look, [text for text, _ in alike]) for look, alike in groupby(runs, lambda run: run[1])]
    wholes = ["", *("".join(texts) for _, texts in groups), ""]
    spelt: list[str] = []
    for number, (look, texts) in enumerate(groups, 1):
        if look is Look.PLAIN or not wholes[number].strip():
            spelt += texts
        else:
            marked = _marked(wholes[number], look, wholes[number - 1][-1:], wholes[number + 1][:1])
            spelt += [marked, *[""] * (len(texts) - 1)]
    return spelt


def as_one_term(text: str) -> str:
    return text if _ONE_TERM.fullmatch(text) else f"({text})"


def _marked(text: str, look: Look, before: str, after: str) -> str:
    bare = text.strip()
    if look in (Look.RAISED, Look.LOWERED):
        if look is Look.LOWERED and bare.isdecimal() and not before.isdecimal():
            return text.translate(_LOW_DIGITS)  # a search for CO2 still finds it
        if look is Look.RAISED and _RAISED_FOR_STYLE.fullmatch(bare):
            return text
        runs_on = text[-1] != " " and after.isascii() and after.isalnum()
        term = f"({bare})" if runs_on else as_one_term(bare)
        return text.replace(bare, ("^" if look is Look.RAISED else "_") + term)
    label = {Look.STRUCK: "struck out", Look.HIDDEN: "hidden"}.get(look)
    marked = text.replace(bare, f"[{label}: {bare}]") if label else text
    return " " * (before.isalnum() and text[0] != " ") + marked + " " * (after.isalnum() and text[-1] != " ")
