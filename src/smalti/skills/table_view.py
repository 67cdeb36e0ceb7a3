"""Only the figures that the request is about: given them all, a small model quotes the wrong one."""

from collections.abc import Iterator
from typing import Any

from smalti.language import mentions

_COLUMNS_SHOWN = 12
_GROUPS_SHOWN = 20
_CELL_CHARS = 100

Output = dict[str, Any]


def view_table(output: Output, request: str) -> str:
    about = request.replace(output["path"], " ")
    asked = [name for name in output["describe"] if mentions(about, name) or name == output["sort_by"]]
    columns = asked or list(output["describe"])[:_COLUMNS_SHOWN]
    rows = f"{output['num_rows']} rows" + (f" where {output['where']}" if output["where"] else "")
    lines = [f"{rows}, {output['num_columns']} columns: {', '.join(output['columns'])}"]
    if len(output.get("sheets", ())) > 1:
        lines.insert(0, f"Sheet {output['sheet']} (of {', '.join(output['sheets'])})")
    parts = list(_groups_asked_about(output, about))
    for label, group in parts[:_GROUPS_SHOWN]:
        lines += [f"Rows{label}: {group['num_rows']}", *_figures(label, group, columns, {})]
    if not parts:
        lines += _figures("", output, columns, output["extremes"] if asked else {})
    elif (groups := output["num_groups"] or len(parts)) > _GROUPS_SHOWN and len(parts) > _GROUPS_SHOWN:
        lines.append(f"[{_GROUPS_SHOWN} of {groups} groups are shown. Use where or sort_by for others.]")
    for column, groups in output["groups"].items():
        if _is_compared(column, output, about) and 1 < len(groups) >= (output["num_groups"] or 0):
            lines += _rankings(column, groups, columns)
    return "\n".join([*lines, *_rows(output), *output["warnings"]])


def _is_compared(column: str, output: Output, about: str) -> bool:
    return column == output["group_by"] or mentions(about, column)


def _groups_asked_about(output: Output, about: str) -> Iterator[tuple[str, Output]]:
    for column, groups in output["groups"].items():
        # A group for each row, or one for all of them, says nothing new.
        if len(groups) > 1 or not output["where"]:
            named = {value: group for value, group in groups.items() if mentions(about, value)}
            every = column == output["group_by"] or (
                mentions(about, column) and len(groups) < output["num_rows"]
            )
            for value, group in (named or (groups if every else {})).items():
                yield f" where {column} is {value}", group


def _figures(label: str, figures: Output, columns: list[str], extremes: Output) -> Iterator[str]:
    for column in columns:
        if stats := figures["describe"].get(column):
            mean = round(stats["mean"], 2) if abs(stats["mean"]) >= 1 else float(f"{stats['mean']:.3g}")
            ends = ", ".join(
                f"{end} {stats[end]}{_holders(extremes[column][end], figures) if extremes else ''}"
                for end in ("min", "max")
            )
            yield f"{column}{label}: {ends}, mean {mean}, total {figures['totals'][column]}"


def _holders(extreme: Output, output: Output) -> str:
    """The text cells of the rows that hold a lowest or highest value."""
    labels = [name for name in output["columns"] if name not in output["describe"]][:2]
    names = [" ".join(row[name][:40] for name in labels) for row in extreme["rows"]]
    return f" ({'; '.join(names)})" if labels and len(names) == extreme["num_rows"] else ""


def _rankings(column: str, groups: Output, columns: list[str]) -> Iterator[str]:
    """A small model cannot be trusted to compare numbers."""
    measures: dict[str, dict[str, float]] = {
        "rows": {value: group["num_rows"] for value, group in groups.items()}
    }
    for name in columns:
        having = {value: group for value, group in groups.items() if name in group["totals"]}
        measures[f"total {name}"] = {value: group["totals"][name] for value, group in having.items()}
        if len(set(measures["rows"].values())) > 1:  # or the means rank as the totals do
            measures[f"mean {name}"] = {
                value: group["describe"][name]["mean"] for value, group in having.items()
            }
    for measure, amounts in measures.items():
        if len(set(amounts.values())) > 1:
            highest, lowest = (
                " and ".join([value for value, amount in amounts.items() if amount == peak][:_GROUPS_SHOWN])
                for peak in (max(amounts.values()), min(amounts.values()))
            )
            yield f"{column} by {measure}: highest {highest}, lowest {lowest}"


def _rows(output: Output) -> list[str]:
    rows = [", ".join(cell[:_CELL_CHARS] for cell in row.values()) for row in output["preview"]]
    whole = len(rows) == output["num_rows"]
    if not rows or output["group_by"]:
        return []
    if output["sort_by"]:
        return [f"Top rows by {output['sort_by']}:", *rows]
    return (
        ["All rows:" if whole else "First rows:", *rows]
        if whole or len(rows) > 5 or not output["describe"]
        else []
    )
