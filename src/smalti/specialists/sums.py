"""Arithmetic and dates over quoted figures. The model says what to work out, and code does it."""

import re
from calendar import monthrange
from datetime import date, timedelta
from decimal import Decimal

from smalti.checks.numerals import unknown_operands
from smalti.errors import InvalidArgument
from smalti.evidence import Calculation
from smalti.files.tables.dates import read_date
from smalti.text.arithmetic import work_out

_DATE = r"\d{4}-\d\d-\d\d"
_BETWEEN = re.compile(rf"({_DATE}) ?- ?({_DATE})")
_SHIFTED = re.compile(rf"({_DATE}) ?([-+]) ?(\d{{1,5}}) ?(day|week|month|year)s?")
_THOUSANDS_MARK = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")


def calculate(written: str, known: set[Decimal]) -> Calculation:
    """Its errors are for the model."""
    terms = re.split(r"( [-+] )", _THOUSANDS_MARK.sub("", written).strip())
    expression = "".join(_as_iso_date(term) for term in terms)
    if unknown := unknown_operands(expression, known):
        raise InvalidArgument(f"{unknown[0].written} is not in the passages.")
    try:
        if shifted := _SHIFTED.fullmatch(expression):
            start, sign, count, unit = shifted.groups()
            return Calculation(
                expression=expression, result=_shift(date.fromisoformat(start), int(sign + count), unit)
            )
        in_days = _BETWEEN.sub(
            lambda d: f"({(date.fromisoformat(d[1]) - date.fromisoformat(d[2])).days})", expression
        )
        if re.search(_DATE, in_days):
            raise InvalidArgument("Write DATE - DATE, or DATE + 3 days.")
        return Calculation(expression=expression, result=work_out(in_days))
    except (ValueError, OverflowError, ZeroDivisionError) as error:
        raise InvalidArgument(f"That cannot be worked out: {error}") from error


def rounded(value: object) -> str:
    """As it should stand in a sentence."""
    if not isinstance(value, float):
        return str(value)
    return f"{value:.2f}".removesuffix(".00") if abs(value) >= 100 else f"{Decimal(f'{value:.4g}'):f}"


def _as_iso_date(term: str) -> str:
    """One that is spelt with words. With marks alone it could be a division, or have either order."""
    return (any(map(str.isalpha, term)) and read_date(term, True)) or term


def _shift(start: date, count: int, unit: str) -> str:
    if unit in ("day", "week"):
        return str(start + timedelta(days=count * (7 if unit == "week" else 1)))
    year, month = divmod(start.year * 12 + start.month - 1 + count * (12 if unit == "year" else 1), 12)
    return str(date(year, month + 1, min(start.day, monthrange(year, month + 1)[1])))
