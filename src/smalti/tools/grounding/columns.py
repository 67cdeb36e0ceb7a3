"""Parameters that refer to the table in another parameter: a sheet, a column, or a condition on its rows."""

import re
from dataclasses import dataclass

from smalti.errors import InvalidArgument
from smalti.files.tables import Table, open_table
from smalti.files.tables.conditions import read_filter
from smalti.files.tables.dates import month_number, months_in
from smalti.language import fold, mentions, terms
from smalti.tools.facts import Facts, numbers_in
from smalti.tools.grounding.base import MOST_CHOICES, Arguments, Doubt, Grounding

LEFT_OUT = ""


@dataclass(frozen=True)
class _OfTable(Grounding):
    of: str
    sheet: str = "sheet"
    """The parameter that names the sheet, where the tool has one."""

    def table(self, args: Arguments, facts: Facts) -> Table:
        return open_table(facts.workspace.file(str(args.get(self.of, ""))), args.get(self.sheet) or None)

    def doubt(self, value: str | None, args: Arguments, facts: Facts) -> Doubt | None:
        try:
            table = self.table(args, facts)
        except (OSError, ValueError):
            return None  # the call will fail, and say why
        return self.doubt_in(table, value, facts.request.replace(str(args[self.of]), " "), facts)

    def doubt_in(self, table: Table, value: str | None, request: str, facts: Facts) -> Doubt | None:
        raise NotImplementedError


class Sheet(_OfTable):
    """A sheet of the workbook that the parameter `of` names."""

    def table(self, args: Arguments, facts: Facts) -> Table:
        return super().table({**args, self.sheet: None}, facts)

    def doubt_in(self, table: Table, value: str | None, request: str, facts: Facts) -> Doubt | None:
        if value in table.sheets or len(table.sheets) < 2:
            return None
        named = [sheet for sheet in table.sheets if mentions(request, sheet)]
        if value:
            return Doubt(f"there is no sheet {value}", named or table.sheets[:MOST_CHOICES])
        return Doubt("the request names a sheet", named) if named and table.sheet not in named else None


@dataclass(frozen=True)
class Column(_OfTable):
    """A column of the table that the parameter `of` names. The function gets it as the header spells it."""

    optional: bool = False
    """Whether the function takes empty text for none."""
    or_period: bool = False
    """Whether it also takes `month` and `year`, for a table that has dates."""

    def admit(self, value: str, args: Arguments, facts: Facts) -> str:
        return self._spelling(self.table(args, facts), value)

    def doubt_in(self, table: Table, value: str | None, request: str, facts: Facts) -> Doubt | None:
        if value is None:
            return None
        try:
            self._spelling(table, value)
        except InvalidArgument:
            meant = [c for c in table.columns if mentions(f"{request} {value}", c) or mentions(c, value)]
            choices = [*(meant or table.columns[:MOST_CHOICES]), LEFT_OUT] if self.optional else meant
            return Doubt(f"the table has no column {value}", choices) if choices else None
        return None

    def _spelling(self, table: Table, value: str) -> str:
        if self.optional and not value.strip():
            return LEFT_OUT
        return value if self.or_period and table.period(value) else table.column(value)


class Condition(_OfTable):
    """Which rows to take of the table that the parameter `of` names, such as `city = Oslo and age > 30`."""

    grammar = r'[^"\\\x00-\x1f]{0,150}'

    def doubt_in(self, table: Table, value: str | None, request: str, facts: Facts) -> Doubt | None:
        named = _named_values(table, request)
        reason = _flaw(table, value, request, facts) if value else None
        if value is None and len(named) == 1:
            reason = "the request names a value in the table"
        if not reason:
            return None
        comparisons = _comparisons(table, request)
        named = named or _either_value(table, request)
        both = [
            f"{one} and {other}" for one in named for other in (*named, *comparisons) if _apart(one, other)
        ]
        return Doubt(reason, [*[*named, *comparisons, *both][: 4 * MOST_CHOICES], LEFT_OUT])


def _flaw(table: Table, value: str, request: str, facts: Facts) -> str | None:
    try:
        conditions = [condition for together in read_filter(value, table) for condition in together]
        for condition in conditions:
            if condition.sign not in ("=", "contains") or any(condition.test(table.sample[condition.column])):
                continue
            # The user's own word may lie past the sample, or be in no row at all, which is an answer too.
            elsewhere = any(condition.value in cells for cells in table.sample.values())
            if elsewhere or _named_values(table, request) or fold(condition.value) not in fold(request):
                return f"no row has {condition}"
    except InvalidArgument as error:
        return str(error)
    is_all_text = all(c.sign == "=" and c.column in _text_columns(table) for c in conditions)
    if (
        is_all_text
        and not any(mentions(request, c.value) for c in conditions)
        and _named_values(table, request)
    ):
        return "the request names another value in the table"
    return None


def _named_values(table: Table, request: str) -> list[str]:
    return [
        f"{name} = {cell}"
        for name in _text_columns(table)
        for cell in dict.fromkeys(table.sample[name])
        if 0 < len(cell) < 60 and mentions(request, cell) and not mentions(name, cell)
    ]


def _either_value(table: Table, request: str) -> list[str]:
    """For a column of yes and no, a request has the column's word and neither value: "unpaid", "未付款"."""
    choices = []
    for name in _text_columns(table):
        values = {fold(cell): cell for cell in table.sample[name] if cell}
        if len(values) == 2 and any(term in fold(request) for term in terms(name)):
            choices += [f"{name} = {cell}" for cell in values.values()]
    return choices


def _text_columns(table: Table) -> list[str]:
    return [name for name in table.columns if name not in (*table.number_styles, *table.date_styles)]


def _comparisons(table: Table, request: str) -> list[str]:
    numbers = dict.fromkeys(numbers_in(request))
    columns = [name for name in table.number_styles if mentions(request, name)] or list(table.number_styles)
    words = [*(word for word in terms(request) if word.isalpha()), *months_in(request)]
    months = {month_number(word): word for word in reversed(words) if month_number(word)}
    periods = [*months.values(), *re.findall(r"\b\d{4}(?:-\d\d){0,2}\b", request, re.ASCII)]
    return [
        f"{name} {sign} {value}"
        for names, values in ((columns, numbers), (table.date_styles, periods))
        for name in names
        for value in values
        for sign in ("=", ">", ">=", "<", "<=")
    ]


def _apart(one: str, other: str) -> bool:
    return one.split()[0] != other.split()[0]
