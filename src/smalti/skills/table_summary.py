"""The table analyser: a table's shape, and statistics of its number columns."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from smalti.files.cell_numbers import is_blank
from smalti.files.tables import TABLE_SUFFIXES, Row, Table
from smalti.language import fold, mentions
from smalti.skills import examples
from smalti.tools import ExistingFile, Workspace, tool

_MOST_GROUPS = 20
_COLUMNS_SHOWN = 12


def _view(output: dict[str, Any], request: str) -> str:
    """Only the figures that the request is about: given them all, a small model quotes the wrong one."""
    about = request.replace(output["path"], " ")
    asked = [column for column in output["describe"] if mentions(about, column)]
    parts = [
        (f" where {column} is {value}", group)
        for column, groups in output["groups"].items()
        for value, group in groups.items()
        if mentions(about, value) or (mentions(about, column) and not any(mentions(about, v) for v in groups))
    ]
    lines = [f"{output['num_rows']} rows, {output['num_columns']} columns: {', '.join(output['columns'])}"]
    for label, figures in parts or [("", output)]:
        if label:
            lines.append(f"Rows{label}: {figures['num_rows']}")
        for column in asked or list(figures["describe"])[:_COLUMNS_SHOWN]:
            if stats := figures["describe"].get(column):
                total, mean = figures["totals"][column], stats["mean"]
                mean = round(mean, 2) if abs(mean) >= 1 else float(f"{mean:.3g}")
                lines.append(
                    f"{column}{label}: min {stats['min']}, max {stats['max']}, mean {mean}, total {total}"
                )
    lines += [
        line for column in output["groups"] if mentions(about, column) for line in _rank(column, output)
    ]
    whole = len(output["preview"]) == output["num_rows"]
    if output["preview"] and (whole or len(output["preview"]) > 5 or not output["describe"]):
        lines += [
            "All rows:" if whole else "First rows:",
            *(", ".join(row.values()) for row in output["preview"]),
        ]
    return "\n".join(lines + output["warnings"])


def _rank(column: str, output: dict[str, Any]) -> Iterator[str]:
    """A small model cannot be trusted to compare numbers."""
    groups = output["groups"][column]
    for figure in list(output["describe"])[:_COLUMNS_SHOWN] if len(groups) > 1 else ():
        totals = {
            value: group["totals"][figure] for value, group in groups.items() if figure in group["totals"]
        }
        if totals:
            highest, lowest = (
                " and ".join(value for value, total in totals.items() if total == extreme(totals.values()))
                for extreme in (max, min)
            )
            yield f"{column} by total {figure}: highest {highest}, lowest {lowest}"


@tool(read_only=True, view=_view, examples=examples.TABLE, advanced=["describe"])
def table_analyzer(
    path: Annotated[str, ExistingFile(*TABLE_SUFFIXES)],
    max_rows_preview: Annotated[int, Field(ge=0)] = 5,
    describe: bool = True,
    *,
    workspace: Workspace,
) -> dict[str, Any]:
    """Count the rows of a CSV table or spreadsheet, and get each column's min, max, mean and total.

    Args:
        path: The table's path
        max_rows_preview: How many rows to show
        describe: Whether to work out statistics
    """
    file = workspace.file(path)
    table = Table(file)
    styles = [
        (i, name, table.number_styles[name])
        for i, name in enumerate(table.columns)
        if describe and name in table.number_styles
    ]
    overall = _Figures()
    labels = [i for i, name in enumerate(table.columns) if describe and name not in table.number_styles]
    groups: dict[int, dict[str, _Figures]] = {i: {} for i in labels}
    unread: dict[str, list[Any]] = {}
    preview: list[Row] = []
    for row in table.rows:
        if len(preview) < max_rows_preview:
            preview.append(row)
        numbers = {}
        for i, name, style in styles:
            if (number := style.read(row[i])) is not None:
                numbers[name] = number
            elif not is_blank(row[i]):
                unread.setdefault(name, [0, row[i]])[0] += 1
        overall.add(numbers)
        for i, by_value in list(groups.items()):
            if row[i]:
                by_value.setdefault(fold(row[i]), _Figures(label=row[i])).add(numbers)
            if len(by_value) > _MOST_GROUPS:
                del groups[i]
    return {
        "path": workspace.relative(file),
        "num_columns": len(table.columns),
        "columns": table.columns,
        "preview": [dict(zip(table.columns, row, strict=True)) for row in preview],
        **overall.report(),
        "groups": {
            table.columns[i]: {group.label: group.report() for group in by_value.values()}
            for i, by_value in groups.items()
            if by_value
        },
        "warnings": table.warnings
        + [
            f"Left out {n} cell(s) of {name} that are not numbers, such as {cell[:30]!r}."
            for name, (n, cell) in unread.items()
        ],
    }


@dataclass
class _Tally:
    count: int = 0
    lowest: float = math.inf
    highest: float = -math.inf
    total: float = 0


@dataclass
class _Figures:
    """Running statistics of some rows."""

    label: str = ""
    rows: int = 0
    tallies: defaultdict[str, _Tally] = field(default_factory=lambda: defaultdict(_Tally))

    def add(self, numbers: dict[str, float]) -> None:
        self.rows += 1
        for name, number in numbers.items():
            tally = self.tallies[name]
            tally.count += 1
            tally.total += number
            tally.lowest, tally.highest = min(tally.lowest, number), max(tally.highest, number)

    def report(self) -> dict[str, Any]:
        return {
            "num_rows": self.rows,
            "describe": {
                name: {
                    "count": t.count,
                    "min": _tidy(t.lowest),
                    "max": _tidy(t.highest),
                    "mean": _tidy(t.total / t.count),
                }
                for name, t in self.tallies.items()
            },
            "totals": {name: _tidy(tally.total) for name, tally in self.tallies.items()},
        }


def _tidy(number: float) -> float:
    """Without the noise that adding floats leaves, and the same whether the file said 5 or 5.0."""
    rounded = number if isinstance(number, int) else float(f"{number:.13g}")
    return int(rounded) if abs(rounded) < 1e15 and rounded == int(rounded) else rounded
