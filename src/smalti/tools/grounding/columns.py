"""Parameters that refer to the table in another parameter: a sheet, a column, or a condition on its rows."""

from dataclasses import dataclass

from smalti.errors import InvalidArgument
from smalti.files.tables import Table, open_table
from smalti.tools.grounding.base import MOST_CHOICES, Arguments, Doubt, Grounding
from smalti.tools.request_facts import RequestFacts

LEFT_OUT = ""


@dataclass(frozen=True)
class _OfTable(Grounding):
    of: str
    sheet: str = "sheet"
    """The parameter that names the sheet, where the tool has one."""

    def table(self, args: Arguments, facts: RequestFacts) -> Table:
        return open_table(facts.workspace.file(str(args.get(self.of, ""))), args.get(self.sheet) or None)

    def doubt(self, value: str | None, args: Arguments, facts: RequestFacts) -> Doubt | None:
        try:
            table = self.table(args, facts)
        except (OSError, ValueError):
            return None  # the call will fail, and say why
        return self.doubt_in(table, value, facts.request, facts)

    def doubt_in(self, table: Table, value: str | None, request: str, facts: RequestFacts) -> Doubt | None:
        return None


class Sheet(_OfTable):
    """A sheet of the workbook that the parameter `of` names."""

    def table(self, args: Arguments, facts: RequestFacts) -> Table:
        return super().table({**args, self.sheet: None}, facts)

    def doubt_in(self, table: Table, value: str | None, request: str, facts: RequestFacts) -> Doubt | None:
        if not value or value in table.sheets or len(table.sheets) < 2:
            return None
        return Doubt(f"there is no sheet {value}", table.sheets[:MOST_CHOICES])


@dataclass(frozen=True)
class Column(_OfTable):
    """A column of the table that the parameter `of` names. The function gets it as the header spells it."""

    optional: bool = False
    """Whether the function takes empty text for none."""
    or_period: bool = False
    """Whether it also takes `month` and `year`, for a table that has dates."""

    def admit(self, value: str, args: Arguments, facts: RequestFacts) -> str:
        return self._spelling(self.table(args, facts), value)

    def doubt_in(self, table: Table, value: str | None, request: str, facts: RequestFacts) -> Doubt | None:
        if value is None:
            return None
        try:
            self._spelling(table, value)
        except InvalidArgument:
            choices = [*table.columns[:MOST_CHOICES], *([LEFT_OUT] if self.optional else ())]
            return Doubt(f"the table has no column {value}", choices)
        return None

    def _spelling(self, table: Table, value: str) -> str:
        if self.optional and not value.strip():
            return LEFT_OUT
        return value if self.or_period and table.period(value) else table.column(value)


class Condition(_OfTable):
    """Which rows to take of the table that the parameter `of` names, such as `city = Oslo and age > 30`."""

    grammar = r'[^"\\\x00-\x1f]{0,150}'
