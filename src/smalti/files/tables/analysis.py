"""Answers a question about a table in one pass: filter, then figures, groups and top rows."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import count, islice
from typing import Any

import numpy as np

from smalti.errors import InvalidArgument
from smalti.files.tables.batch import Batch, Flags
from smalti.files.tables.conditions import Condition, Filter, describe_filter, read_filter
from smalti.files.tables.figures import Amounts, Figures, Numbers
from smalti.files.tables.numbers import is_error
from smalti.files.tables.table import Table
from smalti.files.tables.unread import Unread
from smalti.text.language import fold

MAX_GROUPS = 200_000
GROUPS_REPORTED = 200
BLANK = "(blank)"

_WHOLE_DATE = len("YYYY-MM-DD")
_TIES_KEPT = 3
_VALUES_SHOWN = 20


@dataclass(frozen=True)
class Question:
    where: str = ""
    group_by: str = ""
    sort_by: str = ""
    descending: bool = True
    rows: int = 5
    describe: bool = True


def analyse(table: Table, question: Question) -> dict[str, Any]:
    analysis = _Analysis(table, question)
    for batch in table.batches(analysis.warnings):
        analysis.add(batch)
    return analysis.report()


class _Grouping:
    def __init__(self, table: Table, name: str, number_columns: list[str]) -> None:
        self.column, self._date_length = table.period(name) or (table.column(name), _WHOLE_DATE)
        self.name = self.column if self._date_length == _WHOLE_DATE else name
        dates = table.date_styles.get(self.column)
        # Whole dates can be told apart without knowing which part is the month.
        self._dates = None if dates and dates.ambiguity and self._date_length == _WHOLE_DATE else dates
        self.figures = Figures(number_columns)
        self.labels: list[str] = []
        self._numbers: dict[str, int] = {}
        self._group_of: dict[str, int] = {}

    def add(self, batch: Batch, amounts: Amounts) -> None:
        cells = batch.cells[self.column]
        if len(self._group_of) > MAX_GROUPS:  # as with times of day, grouped by month
            self._group_of.clear()
        group_of = self._group_of
        group_of |= {cell: self._number(cell) for cell in dict.fromkeys(cells) if cell not in group_of}
        self.figures.add(np.fromiter(map(group_of.__getitem__, cells), np.intp, len(cells)), amounts)

    def _number(self, cell: str) -> int:
        date = self._dates.read(cell) if self._dates else None
        label = date[: self._date_length] if date else cell or BLANK
        number = self._numbers.setdefault(fold(label), len(self.labels))
        if number == len(self.labels):
            self.labels.append(label)
        return number


class _Analysis:
    def __init__(self, table: Table, question: Question) -> None:
        self.warnings = list(table.warnings)
        self._table, self._question = table, question
        self._filter = read_filter(question.where, table)
        self._unmet = {c for conditions in self._filter for c in conditions}
        self._sort_by = table.column(question.sort_by) if question.sort_by else None
        self._typed_columns = [*table.number_styles, *table.date_styles]
        self._number_columns = list(table.number_styles) if question.describe else []
        # Unasked, each text column is grouped for as long as it has few values.
        texts = [name for name in table.columns if question.describe and name not in table.number_styles]
        if texts and (month := table.period("month")) and not table.date_styles[month[0]].ambiguity:
            texts.append("month")
        names = [question.group_by] if question.group_by else texts
        self._groupings = [_Grouping(table, name, self._number_columns) for name in names]
        self._overall = Figures(self._number_columns)
        self._unread = Unread(table)
        tested = [c.column for c in self._unmet if c.sign != "contains" and c.column in self._typed_columns]
        arranged = {self._sort_by, *(g.column for g in self._groupings if question.group_by)}
        broken = [name for name in texts if any(map(is_error, table.sample.get(name, ())))]
        used = [*self._number_columns, *broken, *(name for name in self._typed_columns if name in arranged)]
        self._tested = list(dict.fromkeys(tested))
        self._used = [name for name in dict.fromkeys(used) if name not in tested]
        ordered = [self._sort_by, *(c.column for c in self._unmet if c.is_ordering)]
        self.warnings += [
            f"{name} holds text, so its cells could not all be compared as numbers or dates."
            for name in table.columns
            if name in ordered
            and name not in (*self._typed_columns, *table.types.codes)
            and any(map(str.isdecimal, "".join(table.sample[name])))
        ]
        self._top: list[tuple[Any, dict[str, str]]] = []
        self._extremes: dict[tuple[str, str], tuple[float, int, list[dict[str, str]]]] = {}

    def add(self, batch: Batch) -> None:
        for name in self._tested:
            self._unread.look_at(batch, name)
        if self._filter:
            batch = batch.only(self._passing(batch, self._filter))
        for name in self._used:
            self._unread.look_at(batch, name)
        numbers = np.empty((size := len(batch), len(self._number_columns)), order="F")
        for i, name in enumerate(self._number_columns):
            numbers[:, i] = batch.numbers(name)
            self._note_extremes(name, batch, numbers[:, i])
        self._overall.add(np.zeros(size, np.intp), amounts := Amounts(numbers))
        for grouping in list(self._groupings):
            grouping.add(batch, amounts)
            if not self._question.group_by and len(grouping.labels) > GROUPS_REPORTED:
                self._groupings.remove(grouping)
            elif len(grouping.labels) > MAX_GROUPS:
                raise InvalidArgument(f"{grouping.column} has more values than the limit of {MAX_GROUPS:,}.")
        self._keep_top_rows(batch, size)

    def report(self) -> dict[str, Any]:
        self.warnings += self._unread.warnings()
        self.warnings += filter(None, map(self._explain_unmet, self._unmet))
        extremes: dict[str, dict[str, Any]] = {}
        for (name, end), (_, ties, rows) in self._extremes.items():
            extremes.setdefault(name, {})[end] = {"num_rows": ties, "rows": rows}
        return {
            "where": describe_filter(self._filter) or None,
            "sort_by": self._sort_by,
            "group_by": self._groupings[0].name if self._question.group_by else None,
            "preview": [row for _, row in self._top],
            **self._overall.report(0),
            "extremes": extremes,
            "groups": {g.name: self._report_groups(g) for g in self._groupings if g.labels},
            "num_groups": len(self._groupings[0].labels) if self._question.group_by else None,
            "warnings": self.warnings,
        }

    def _passing(self, batch: Batch, alternatives: Filter) -> Flags:
        def meeting(condition: Condition) -> Flags:
            if (met := condition.test(batch)).any():
                self._unmet.discard(condition)
            return met

        each = [np.all([meeting(condition) for condition in conditions], 0) for conditions in alternatives]
        return np.asarray(np.any(each, 0))

    def _explain_unmet(self, condition: Condition) -> str | None:
        """A misspelt value must not pass for a true count of none."""
        if condition.sign != "=" or condition.column in self._table.number_styles:
            return None
        values = list(dict.fromkeys(filter(None, self._table.sample[condition.column])))
        if len(values) > _VALUES_SHOWN:
            values = get_close_matches(condition.value, [value[:100] for value in values], 5, cutoff=0)
        return f"No {condition.column} is {condition.value!r}. It has values such as: {', '.join(values)}."

    def _note_extremes(self, name: str, batch: Batch, numbers: Numbers) -> None:
        for end, signed in (("min", -numbers), ("max", numbers)):
            best, ties, rows = self._extremes.get((name, end), (-np.inf, 0, []))
            peak = np.fmax.reduce(signed, initial=-np.inf)
            if peak >= best and peak > -np.inf:
                ties, rows = (ties, rows) if peak == best else (0, [])
                places = np.flatnonzero(signed == peak)
                rows = rows + [batch.row(i) for i in places[: _TIES_KEPT - len(rows)]]
                self._extremes[name, end] = peak, ties + len(places), rows

    def _keep_top_rows(self, batch: Batch, size: int) -> None:
        wanted = self._question.rows
        if not self._sort_by:
            self._top += [(None, batch.row(i)) for i in islice(range(size), wanted - len(self._top))]
            return
        best = heapq.nlargest if self._question.descending else heapq.nsmallest
        keys = self._sort_keys(self._sort_by, batch.cells[self._sort_by])
        # NaN, for a cell with no number, is unequal to itself.
        places = best(
            wanted, (i for i, key in zip(count(), keys) if key == key and key != ""), keys.__getitem__
        )
        self._top = best(wanted, self._top + [(keys[i], batch.row(i)) for i in places], lambda top: top[0])

    def _sort_keys(self, column: str, cells: Sequence[str]) -> Sequence[Any]:
        if numbers := (self._table.number_styles | self._table.types.codes).get(column):
            return numbers.read_all(cells)
        dates = self._table.date_styles.get(column)
        return [dates.read(cell) or "" for cell in cells] if dates else list(map(fold, cells))

    def _report_groups(self, grouping: _Grouping) -> dict[str, Any]:
        """In the order of the sorted column's totals. Too many to report are cut to the largest."""
        size, figures = len(grouping.labels), grouping.figures
        order = np.arange(size)
        if self._sort_by in self._number_columns:
            totals = figures.totals[:size, self._number_columns.index(self._sort_by)]
            order = np.argsort(-totals if self._question.descending else totals, kind="stable")
        elif size > GROUPS_REPORTED:
            order = np.argsort(-figures.rows[:size], kind="stable")
        return {grouping.labels[i]: figures.report(i) for i in order[:GROUPS_REPORTED].tolist()}
