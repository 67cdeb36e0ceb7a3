"""Conditions on rows, as a small model writes them: `city = Oslo and price > 20`."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from smalti.errors import InvalidArgument
from smalti.files.tables.dates import DateStyle, month_number, read_date
from smalti.files.tables.numbers import NumberStyle, is_blank
from smalti.files.tables.table import Table
from smalti.text.language import fold

if TYPE_CHECKING:  # numpy is slow to load
    from smalti.files.tables.batch import Batch, Flags

MAX_CHARS = 1000

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    "!=": operator.ne,
    "=": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}
_ALIASES = {
    "==": "=",
    "<>": "!=",
    "≠": "!=",
    "≥": ">=",
    "≤": "<=",
    "is": "=",
    "is not": "!=",
    "包含": "contains",
}
_SIGN = r">=|<=|!=|==|<>|[=<>≠≥≤]|\scontains\s|\sis not\s|\sis\s|包含"
_JOINT = r"""(?P<joint>\s(?:and|or)\s|&&?|\|\|?|且|或|[,，;](?!\d{3}))"""
_HOW = (
    "Write a condition as `column = value`, with = != > >= < <= or contains, and join several with and or or."
)


Test = Callable[["Batch"], "Flags"]
"""For each row, whether it passes."""


@dataclass(frozen=True)
class Condition:
    column: str
    sign: str
    value: str
    test: Test

    @property
    def is_ordering(self) -> bool:
        return self.sign[0] in "<>"

    def __str__(self) -> str:
        return f"{self.column} {self.sign} {self.value or '(blank)'}"


Filter = list[list[Condition]]
"""A row passes if it meets every condition of any one list."""


def read_filter(text: str, table: Table) -> Filter:
    if len(text) > MAX_CHARS:
        raise InvalidArgument(f"The condition is longer than {MAX_CHARS} characters.")
    text = text.translate(str.maketrans("＝＜＞！“”‘’", "=<>!\"\"''")).strip()
    alternatives: Filter = [[]]
    while text:
        column, sign, text = _read_column(text, table)
        value, joint, text = _read_value(text, table)
        alternatives[-1].append(Condition(column, sign, value, _test(table, column, sign, value)))
        if joint in ("or", "|", "||", "或"):
            alternatives.append([])
    return [conditions for conditions in alternatives if conditions]


def describe_filter(alternatives: Filter) -> str:
    return " or ".join(" and ".join(map(str, conditions)) for conditions in alternatives)


def _read_column(text: str, table: Table) -> tuple[str, str, str]:
    """Each sign is tried, since a column's own name may hold one."""
    problem = InvalidArgument(f"{text!r} is not a condition. {_HOW}")
    for number, found in enumerate(re.finditer(_SIGN, text, re.IGNORECASE)):
        sign = found[0].strip().lower()
        try:
            return (
                table.column(text[: found.start()].strip()),
                _ALIASES.get(sign, sign),
                text[found.end() :].strip(),
            )
        except InvalidArgument as error:
            problem = problem if number else error
    raise problem


def _read_value(text: str, table: Table) -> tuple[str, str, str]:
    """A joint counts only before another condition, so `Sales and Marketing` is one value."""
    quoted = re.match(r"""(["']).*?\1""", text)
    for found in re.finditer(_JOINT, text, re.IGNORECASE):
        rest = text[found.end() :].strip()
        if found.start() >= (quoted.end() if quoted else 0) and re.search(_SIGN, rest, re.IGNORECASE):
            ahead = re.split(f"{_JOINT}|{_SIGN}", rest, maxsplit=1, flags=re.IGNORECASE)
            if ahead[1] is None or any(fold(rest).startswith(fold(name)) for name in table.columns):
                return _unquoted(text[: found.start()]), found["joint"].strip().lower(), rest
    return _unquoted(text), "", ""


def _unquoted(text: str) -> str:
    return re.sub(r"""^(["'])(.*)\1$""", r"\2", text.strip())


def _test(table: Table, column: str, sign: str, value: str) -> Test:
    wanted = fold(value)
    if sign == "contains":
        return _of_each(column, lambda cell: wanted in fold(cell))
    compare = _COMPARISONS[sign]
    if sign in ("=", "!=") and wanted in ("", "null", "(blank)"):
        return _of_each(column, lambda cell: compare(is_blank(cell), True))
    if numbers := table.number_styles.get(column):
        return _number_test(column, compare, value, numbers)
    if dates := table.date_styles.get(column):
        return _date_test(column, compare, value, dates)
    style = table.types.codes.get(column, NumberStyle("."))
    if sign[0] in "<>" and (bound := style.read(value)) is not None:  # as text, 08 would be more than 9
        return _of_each(column, lambda cell: (n := style.read(cell)) is not None and compare(n, bound))
    return _of_each(column, lambda cell: compare(fold(cell), wanted))


def _number_test(column: str, compare: Callable[[Any, Any], bool], value: str, style: NumberStyle) -> Test:
    wanted = replace(style, decimal_mark=".").read(value)
    if wanted is None and (wanted := style.read(value)) is None:
        raise InvalidArgument(f"{column} holds numbers, and {value!r} is not one. {_HOW}")
    # NaN, for a cell with no number, is unequal to itself.
    return lambda batch: ((numbers := batch.numbers(column)) == numbers) & compare(numbers, wanted)


def _date_test(column: str, compare: Callable[[Any, Any], bool], value: str, style: DateStyle) -> Test:
    """A date is compared only as closely as the value is given, so `= 2024-03` is the whole month."""
    if month := month_number(value):
        wanted, part = f"{month:02}", slice(5, 7)
    elif start := value if re.fullmatch(r"\d{4}", value) else read_date(value, style.day_first):
        wanted, part = start, slice(len(start))
    else:
        raise InvalidArgument(f"{column} holds dates, and {value!r} is not one. Write it as YYYY-MM-DD.")
    return _of_each(
        column, lambda cell: (date := style.read(cell)) is not None and compare(date[part], wanted)
    )


def _of_each(column: str, passes: Callable[[str], bool]) -> Test:
    """A value that many cells hold is tested once."""
    return lambda batch: batch.among(column, set(filter(passes, set(batch.cells[column]))))
