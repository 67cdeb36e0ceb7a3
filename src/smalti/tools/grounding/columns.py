"""Parameters that name a column of a table."""

from dataclasses import dataclass

from smalti.errors import InvalidArgument
from smalti.files.tables import Table
from smalti.language import fold, mentions
from smalti.tools.facts import Facts
from smalti.tools.grounding.base import Arguments, Doubt, Grounding


@dataclass(frozen=True)
class Column(Grounding):
    """A column of the table that the parameter `of` names. The function gets it as the header spells it."""

    of: str

    def admit(self, value: str, args: Arguments, facts: Facts) -> str:
        columns = self._columns(args, facts)
        matches = (
            [value] if value in columns else [name for name in columns if fold(name) == fold(value.strip())]
        )
        if len(matches) != 1:
            raise InvalidArgument(
                f"The table has no column {value!r}. Its columns are: {', '.join(columns)}."
            )
        return matches[0]

    def doubt(self, value: str | None, args: Arguments, facts: Facts) -> Doubt | None:
        try:
            columns = self._columns(args, facts)
        except (OSError, ValueError):
            return None  # the call will fail, and say why
        if value is None or fold(value) in map(fold, columns):
            return None
        meant = [
            name for name in columns if mentions(f"{facts.request} {value}", name) or mentions(name, value)
        ]
        return Doubt(f"the table has no column {value}", meant) if meant else None

    def _columns(self, args: Arguments, facts: Facts) -> list[str]:
        return Table(facts.workspace.file(str(args.get(self.of, "")))).columns
