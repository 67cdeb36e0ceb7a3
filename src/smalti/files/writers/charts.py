"""Bar, line, pie and scatter charts."""

import datetime
import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from smalti.errors import InvalidArgument, UnsupportedFormat
from smalti.files.writers.grids import Cell, Measure, Row, as_text, rounded, shown_width

KINDS = ("bar", "line", "pie", "scatter")
CHART_SUFFIXES = (".png", ".svg", ".jpg", ".jpeg", ".pdf")
MOST_POINTS = 200_000
_MOST_BARS, _MOST_SERIES, _MOST_SLICES, _MOST_LABELS, _MOST_MARKED = 200, 20, 10, 30, 24
_LONGEST_LABEL = 30
_ONE_AT_A_TIME = threading.Lock()  # Matplotlib's settings are shared by all threads


@dataclass(frozen=True)
class Chart:
    kind: str
    title: str
    x_label: str = ""
    y_label: str = ""


@dataclass(frozen=True)
class Points:
    xs: Sequence[Cell]
    series: dict[str, list[float]]
    """NaN where there is no value."""
    x_name: str = ""
    y_name: str = ""
    """Empty where the series are of several columns."""


def points_of(kind: str, header: Sequence[str], rows: Sequence[Row]) -> Points:
    """The first column is x. Each column of numbers is a series, and so is each value of one of text."""
    rows = [[c.number if isinstance(c, Measure) else c for c in row] for row in rows]
    numeric = [n for n in range(len(header)) if _holds_numbers([row[n] for row in rows])]
    first = 0 if kind == "scatter" else next((n for n in range(len(header)) if n not in numeric), 0)
    values = [n for n in numeric if n != first]
    labels = [n for n in range(len(header)) if n not in (first, *values)]
    if not values or labels[1:] or (labels and values[1:]) or (kind == "scatter" and first not in numeric):
        wanted = "two columns of numbers" if kind == "scatter" else "a column of labels, and then numbers"
        raise InvalidArgument(f"A {kind} chart needs {wanted}.")
    xs = [row[first] for row in rows]
    cells = {(x, *(row[n] for n in labels)): row for x, row in zip(xs, rows, strict=True)}
    if kind != "scatter" and len(cells) < len(rows):
        raise InvalidArgument(f"Each {header[first]} must have one row. Group by it.")
    series = {header[n]: [_number(row[n]) for row in rows] for n in values}
    if labels:
        names = list(dict.fromkeys(row[labels[0]] for row in rows))[: _MOST_SERIES + 1]
        if kind == "scatter":
            by_name = ([row[values[0]] if row[labels[0]] == name else None for row in rows] for name in names)
        else:
            xs = list(dict.fromkeys(xs))
            by_name = (
                [cells[x, name][values[0]] if (x, name) in cells else None for x in xs] for name in names
            )
        series = {as_text(name): list(map(_number, own)) for name, own in zip(names, by_name, strict=True)}
    return _drawable(kind, Points(xs, series, header[first], "" if values[1:] else header[values[0]]))


def _drawable(kind: str, points: Points) -> Points:
    most = _MOST_BARS if kind in ("bar", "pie") else MOST_POINTS
    if len(points.xs) > most or len(points.series) > (1 if kind == "pie" else _MOST_SERIES):
        series = "one series" if kind == "pie" else f"{_MOST_SERIES} series"
        raise InvalidArgument(f"A {kind} chart shows at most {series} of {most:,} values. Group them.")
    values = [value for own in points.series.values() for value in own if not math.isnan(value)]
    if kind == "pie" and (min(values) < 0 or not any(values)):
        raise InvalidArgument("A pie chart needs values above zero.")
    return points


def _holds_numbers(cells: Sequence[Cell]) -> bool:
    kinds = {type(cell) for cell in cells if cell is not None}
    return bool(kinds) and kinds <= {int, float, Decimal}


def _number(cell: Cell) -> float:
    return float(cell) if isinstance(cell, int | float | Decimal) else math.nan


def draw_chart(path: Path, chart: Chart, points: Points) -> None:
    if path.suffix.lower() not in CHART_SUFFIXES:
        raise UnsupportedFormat(f"A chart can be saved as {', '.join(CHART_SUFFIXES)}, not as {path.name}.")
    import matplotlib
    from matplotlib.figure import Figure

    # Between two dollar signs, a label would be read as a formula.
    settings: Any = {"font.family": _fonts(), "text.parse_math": False, "font.size": 11}
    with _ONE_AT_A_TIME, matplotlib.rc_context(settings):
        figure = Figure((8, 5), dpi=150, layout="constrained")
        axes = figure.subplots()
        axes.set_title(chart.title, fontsize=14, wrap=True)
        if chart.kind == "pie":
            _draw_pie(axes, points)
        else:
            drawn = (_draw_bars if chart.kind == "bar" else _draw_points)(axes, chart, points)
            axes.set(xlabel=chart.x_label, ylabel=chart.y_label, axisbelow=True)
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(axis="y", alpha=0.3)
            axes.ticklabel_format(axis="y", useOffset=False, scilimits=(-5, 10))
            if len(drawn) > 1:
                figure.legend(drawn, map(_label, points.series), loc="outside right center", frameon=False)
        figure.savefig(path)


def _draw_bars(axes: Any, chart: Chart, points: Points) -> list[Any]:
    width, drawn = 0.8 / len(points.series), []
    for number, values in enumerate(points.series.values()):
        places = [place - 0.4 + width * (number + 0.5) for place in range(len(values))]
        drawn.append(axes.bar(places, values, width))
        if len(values) * len(points.series) <= _MOST_MARKED:
            axes.bar_label(drawn[-1], [as_text(rounded(value)) for value in values], padding=2, fontsize=9)
    _name_places(axes, points.xs)
    return drawn


def _draw_points(axes: Any, chart: Chart, points: Points) -> list[Any]:
    order = [place for place, x in enumerate(points.xs) if x is not None]
    xs: list[Any] = [float(x) if isinstance(x, Decimal) else x for x in points.xs]
    is_dated = all(isinstance(xs[place], datetime.date) for place in order)
    if not (is_dated or _holds_numbers(xs)) or (
        chart.kind == "line" and len(xs) <= _MOST_MARKED / 2 and is_dated
    ):
        order.sort(key=lambda place: xs[place] if is_dated else 0)
        _name_places(axes, [xs[place] for place in order])
        xs = list(map({place: rank for rank, place in enumerate(order)}.get, range(len(xs))))
    elif is_dated:
        axes.tick_params(axis="x", labelrotation=30)
    else:
        axes.locator_params(axis="x", integer=True)
        axes.ticklabel_format(axis="x", useOffset=False)
    order.sort(key=xs.__getitem__)
    style = {"linestyle": "", "marker": "o", "markersize": 5, "alpha": 0.65}
    if chart.kind == "line":
        style = {"marker": "o" if len(order) <= _MOST_MARKED else ""}
    return [
        axes.plot([xs[place] for place in order], [values[place] for place in order], **style)[0]
        for values in points.series.values()
    ]


def _draw_pie(axes: Any, points: Points) -> None:
    (values,) = points.series.values()
    slices = sorted(((v, _label(x)) for v, x in zip(values, points.xs, strict=True) if v > 0), reverse=True)
    if rest := slices[_MOST_SLICES - 1 :] if slices[_MOST_SLICES:] else []:
        slices[_MOST_SLICES - 1 :] = [(sum(value for value, _ in rest), f"… (+{len(rest)})")]
    total = sum(value for value, _ in slices)
    wedges = axes.pie([value for value, _ in slices], startangle=90, counterclock=False)[0]
    # In a legend, the names of thin slices cannot overlap.
    names = [f"{name}: {as_text(rounded(value))} ({value / total:.1%})" for value, name in slices]
    axes.legend(wedges, names, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def _name_places(axes: Any, xs: Sequence[Cell]) -> None:
    places = range(0, len(xs), math.ceil(len(xs) / _MOST_LABELS))
    labels = [_label(xs[place]) for place in places]
    is_crowded = max(map(shown_width, labels)) * len(labels) > 66
    axes.set_xticks(places, labels, **({"rotation": 40, "ha": "right"} if is_crowded else {}))


def _label(cell: Cell) -> str:
    text = " ".join(as_text(rounded(cell)).split())
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"


@cache
def _fonts() -> list[str]:
    """Matplotlib's own font has no Chinese, and many systems have none either."""
    from matplotlib.font_manager import fontManager
    from noto_cjk_sans_otc import FONT_PATH

    fontManager.addfont(str(FONT_PATH))
    known = {font.name for font in fontManager.ttflist}
    # Before 3.11, Matplotlib sees only the collection's first face, which has all the same characters.
    return ["DejaVu Sans", next(name for name in ("Noto Sans CJK SC", "Noto Sans CJK JP") if name in known)]
