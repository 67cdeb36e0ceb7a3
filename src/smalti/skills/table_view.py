"""Only the figures that the request is about: given them all, a small model quotes the wrong one."""

import re
from collections.abc import Iterator
from typing import Any

from smalti.files.tables.dates import month_number, months_in
from smalti.text.language import mentions

_COLUMNS_SHOWN = 12
_GROUPS_SHOWN = 12
_RANKED = 5
_CELL_CHARS = 100
_MEAN = re.compile(r"\b(mean|average|avg)\b|平均|均值|人均", re.IGNORECASE)

Output = dict[str, Any]


def view_table(output: Output, request: str) -> str:
    about = request.replace(output["path"], " ")
    asked = [name for name in output["describe"] if mentions(about, name) or name == output["sort_by"]]
    columns = asked or list(output["describe"])[:_COLUMNS_SHOWN]
    rows = f"{output['num_rows']} rows" + (f" where {output['where']}" if output["where"] else "")
    lines = [f"{rows}, {output['num_columns']} columns: {', '.join(output['columns'])}"]
    if len(output.get("sheets", ())) > 1:
        lines.insert(0, f"Sheet {output['sheet']} (of {', '.join(output['sheets'])})")
    # One group for all the rows says nothing new.
    groupings = {name: groups for name, groups in output["groups"].items() if len(groups) > 1}
    named = {
        name: [value for value in groups if mentions(about, value)] for name, groups in groupings.items()
    }
    if "month" in groupings and not output["where"] and len(months := months_in(about)) == 1:
        ending = f"-{month_number(months[0]):02}"
        named["month"] = named["month"] or [value for value in groupings["month"] if value.endswith(ending)]
    compared = [name for name in groupings if len(named[name]) != 1 and _is_compared(name, output, about)]
    parts = [
        (f" where {name} is {value}", groups[value])
        for name, groups in groupings.items()
        for value in named[name][:_GROUPS_SHOWN]
        or (groups if name in compared and len(groups) <= _GROUPS_SHOWN else ())
    ]
    for label, group in parts:
        lines += [f"Rows{label}: {group['num_rows']}", *_figures(label, group, columns, {})]
    if not parts:
        lines += _figures("", output, columns, output["extremes"] if asked or compared else {})
    for name in compared:
        groups = groupings[name]
        if (output["num_groups"] or 0) > len(groups) and output["sort_by"] not in columns:
            lines.append(f"{name} has {output['num_groups']} values. To rank them, give sort_by.")
        else:
            lines += _rankings(name, groups, output, columns, about)
    return "\n".join([*lines, *_rows(output), *output["warnings"]])


def _is_compared(name: str, output: Output, about: str) -> bool:
    return name == output["group_by"] or mentions(about, name) or (name == "month" and "月" in about)


def _figures(label: str, figures: Output, columns: list[str], extremes: Output) -> Iterator[str]:
    for column in columns:
        if stats := figures["describe"].get(column):
            low, high = (
                _holders(extremes[column][end], figures) if extremes else "" for end in ("min", "max")
            )
            ends = f"min {stats['min']}{low}, max {stats['max']}{high}"
            many = f"{ends}, mean {_rounded(stats['mean'])}, total {figures['totals'][column]}"
            yield f"{column}{label}: {many if stats['count'] > 1 else stats['min']}"


def _rounded(mean: float) -> float:
    return round(mean, 2) if abs(mean) >= 1 else float(f"{mean:.3g}")


def _holders(extreme: Output, output: Output) -> str:
    """The first text cells of the rows that hold a lowest or highest value."""
    labels = [name for name in output["columns"] if name not in output["describe"]][:2]
    names = [" ".join(row[name][:40] for name in labels) for row in extreme["rows"]]
    return f" ({'; '.join(names)})" if labels and len(names) == extreme["num_rows"] else ""


def _rankings(name: str, groups: Output, output: Output, columns: list[str], about: str) -> Iterator[str]:
    """A small model cannot be trusted to compare numbers."""
    measures: dict[str, dict[str, float]] = {}
    if not any(mentions(about, column) for column in columns) and (output["num_groups"] or 0) <= len(groups):
        measures["rows"] = {value: group["num_rows"] for value, group in groups.items()}
    for column in columns:
        having = {value: group for value, group in groups.items() if column in group["totals"]}
        if _MEAN.search(about) and (output["num_groups"] or 0) <= len(groups):
            measures[f"mean {column}"] = {
                v: _rounded(g["describe"][column]["mean"]) for v, g in having.items()
            }
        else:
            measures[f"total {column}"] = {value: group["totals"][column] for value, group in having.items()}
    for measure, amounts in measures.items():
        if len(set(amounts.values())) < 2:
            continue
        if len(groups) <= _GROUPS_SHOWN:
            highest, lowest = (
                " and ".join(value for value, amount in amounts.items() if amount == peak)
                for peak in (max(amounts.values()), min(amounts.values()))
            )
            yield f"{name} by {measure}: highest {highest}, lowest {lowest}"
        elif (output["num_groups"] or 0) > len(groups):  # only one end of the order is known
            yield f"First {name} by {measure}: {_listed(list(amounts), amounts)}"
        else:
            order = sorted(amounts, key=amounts.__getitem__)
            yield f"Highest {name} by {measure}: {_listed(order[::-1], amounts)}"
            yield f"Lowest {name} by {measure}: {_listed(order, amounts)}"


def _listed(order: list[str], amounts: dict[str, float]) -> str:
    return ", ".join(f"{value[:_CELL_CHARS]} ({amounts[value]})" for value in order[:_RANKED])


def _rows(output: Output) -> list[str]:
    rows = [", ".join(cell[:_CELL_CHARS] for cell in row.values()) for row in output["preview"]]
    if not rows or output["group_by"]:
        return []
    if output["sort_by"]:
        return [f"Top rows by {output['sort_by']}:", *rows]
    if len(rows) == output["num_rows"]:
        return ["All rows:", *rows]
    return ["First rows:", *rows] if len(rows) > _RANKED or not output["describe"] else []
