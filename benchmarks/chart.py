"""Draws docs/peers.svg from the table under "Side by side" in docs/benchmarks.md."""

import re
from itertools import dropwhile, takewhile
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"


def table() -> list[list[str]]:
    section = (DOCS / "benchmarks.md").read_text(encoding="utf-8").partition("### Side by side")[2]
    from_table = dropwhile(lambda line: not line.startswith("|"), section.splitlines())
    header, _, *rows = takewhile(lambda line: line.startswith("|"), from_table)
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in (header, *rows)]


def draw(header: list[str], rows: list[list[str]]) -> Figure:
    figure = Figure(figsize=(11, 2.6), layout="constrained")
    names = [re.sub(r" \d.*", "", row[0]) for row in rows]
    colours = ["#b4532a" if name == "Smalti" else "#9aa3ad" for name in names]
    panels = figure.subplots(1, len(header) - 1, sharey=True)
    for column, axes in enumerate(panels, 1):
        cells = [row[column] for row in rows]
        bars = axes.barh(names, [float(cell or 0) for cell in cells], color=colours)
        axes.bar_label(bars, [cell or "not run" for cell in cells], padding=3)
        axes.set_title(header[column], fontsize=10, loc="left")
        axes.margins(x=0.2)
        axes.set_xticks([])
        axes.tick_params(left=False)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    panels[0].invert_yaxis()
    return figure


if __name__ == "__main__":
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "smalti"})
    first, *rest = table()
    draw(first, rest).savefig(DOCS / "peers.svg", metadata={"Date": None})
