import datetime
import math
import warnings

import pytest

from smalti.errors import InvalidArgument
from smalti.files.writers.charts import KINDS, Chart, draw_chart, points_of

DAYS = [datetime.date(2026, 3, day) for day in range(20, 0, -1)]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "xs", [["黑麦", "$a_b$", None], DAYS, DAYS[:3], [3, 1, 2]], ids=["text", "dates", "few", "numbers"]
)
def test_each_kind_draws_chinese_with_no_missing_letter(kind, xs, tmp_path):
    rows = [[n if kind == "scatter" else x, n + 1.5] for n, x in enumerate(xs)]
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph .* missing")
        draw_chart(
            tmp_path / "a.svg",
            Chart(kind, "销量 $1 and $\\x", "品名", "袋"),
            points_of(kind, ["x", "y"], rows),
        )
    assert "销量 $1 and $\\x" in (tmp_path / "a.svg").read_text()


def test_a_second_column_of_text_parts_the_series():
    points = points_of("bar", ["month", "shop", "cups"], [["May", "a", 1], ["May", "b", 2], ["June", "a", 3]])
    assert (points.xs, points.series["a"], points.series["b"][0]) == (["May", "June"], [1, 3], 2)
    assert math.isnan(points.series["b"][1])


@pytest.mark.parametrize(
    ("kind", "rows"), [("bar", [["a", "b"]]), ("pie", [["a", -1]]), ("scatter", [["a", 1]])]
)
def test_rows_that_would_mislead_are_refused(kind, rows):
    with pytest.raises(InvalidArgument, match=f"A {kind} chart needs"):
        points_of(kind, ["x", "y"], rows)


def test_rows_that_are_not_grouped_go_back_to_the_model(make, write, workspace):
    write("s.csv", "grain,sacks\nrye,1\nrye,2\noat,4\n")
    grouped = "SELECT grain, sum(sacks) FROM s GROUP BY 1"
    result = make(
        "Chart it.",
        "chart s.csv -> s.png",
        "bar | Sacks | Grain | Sacks",
        "SELECT * FROM s",
        grouped,
        grouped,
    )
    assert "Group by it" in result.prompts[3] and result.assurance == "checked"
    assert result.evidence[0].read_back == "a picture of 1200 by 750 pixels"
    assert sorted(result.evidence[1].rows) == [["oat", 4], ["rye", 3]]


def test_an_axis_is_named_by_the_user_or_by_its_column(make, write, workspace):
    write("s.csv", "kind_of_grain,n\nrye,1\noat,4\n")
    make(
        "Chart the sacks.", "chart s.csv -> s.svg", "bar | Store | Supplier | Sacks", *["SELECT * FROM s"] * 2
    )
    drawn = (workspace / "s.svg").read_text()
    assert ("kind of grain" in drawn, "Sacks" in drawn, "Supplier" in drawn) == (True, True, False)
