import csv
import datetime
import io

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from smalti.files.tables import records
from smalti.skills import table_analyzer
from support import documents
from support.calls import call, error, output

HEADER = ["day", "Team Name", "code", "hours"]
ROWS = [
    ["2025-01-30", "Sales and Marketing", "007", 5],
    ["2025-02-01", "仓库", "012", 2.5],
    ["2025-02-14", "sales and marketing", "007", 40],
    ["2026-02-03", "Legal", "100", 11],
]


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


@pytest.fixture
def ask(workspace, write):
    write("t.csv", as_csv([HEADER, *ROWS]))
    return lambda **args: output(table_analyzer, workspace, **{"path": "t.csv", **args})


@pytest.mark.parametrize(
    ("where", "total"),
    [
        ("team name = SALES AND MARKETING", 45),
        ("Team_Name == 'Sales and Marketing' and hours > 5", 40),
        ("Team Name = 仓库 or Team Name = Legal", 13.5),
        ("Team Name != Legal, hours <= 5", 7.5),
        ("Team Name contains market", 45),
        ("hours＞＝11", 51),
        ("hours>2.5且hours<1,000", 56),
        ("code = 007", 45),
        ("day = 2025-02", 42.5),
        ("day = February", 53.5),
        ("day = 二月份", 53.5),
        ("day = 2026", 11),
        ("day >= 2025/2/14", 51),
        ("day < 2025年2月", 5),
    ],
)
def test_filters(ask, where, total):
    assert ask(where=where)["totals"] == {"hours": total}


@pytest.mark.parametrize(
    ("args", "named"),
    [
        ({"where": "squad = Legal"}, "Team Name"),
        ({"where": "hours > 1 and squad = Legal"}, "no column 'squad'"),
        ({"where": "Legal"}, "column = value"),
        ({"where": "hours > many"}, "holds numbers"),
        ({"where": "day > soon"}, "holds dates"),
        ({"group_by": "squad"}, "Team Name"),
        ({"sort_by": "squad"}, "Team Name"),
    ],
)
def test_a_wrong_question_is_told_what_is_valid(workspace, ask, args, named):
    assert named in error(table_analyzer, workspace, path="t.csv", **args).message


def test_a_value_that_no_row_has_is_not_a_silent_none(ask):
    found = ask(where="Team Name = Legl")
    assert (found["num_rows"], found["describe"]) == (0, {})
    assert "Legal" in found["warnings"][0]


def test_groups(ask):
    def totals(**args):
        (groups,) = ask(**args)["groups"].values()
        return [(name, group["totals"]["hours"]) for name, group in groups.items()]

    assert totals(group_by="team name", sort_by="hours") == [
        ("Sales and Marketing", 45),
        ("Legal", 11),
        ("仓库", 2.5),
    ]
    assert totals(group_by="month") == [("2025-01", 5), ("2025-02", 42.5), ("2026-02", 11)]
    assert totals(group_by="年", where="hours > 3") == [("2025", 45), ("2026", 11)]


def test_top_rows_sort_as_numbers(ask):
    assert [row["hours"] for row in ask(sort_by="hours", max_rows_preview=2)["preview"]] == ["40", "11"]
    assert [row["hours"] for row in ask(sort_by="hours", lowest_first=True)["preview"]] == [
        "2.5",
        "5",
        "11",
        "40",
    ]


def test_the_model_is_told_which_row_holds_the_extreme(workspace, write):
    write("t.csv", "name,height\n" + "".join(f"tree {n},{n * 7 % 30}\n" for n in range(30)))
    assert "max 29 (tree 17)" in call(table_analyzer, workspace, {"path": "t.csv"}, "Greatest height?").view


@pytest.mark.parametrize(
    "spelling", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y年%m月%d日", "%d %b %Y", "%B %d, %Y"]
)
def test_any_spelling_of_dates_gives_the_same_answer(ask, write, spelling):
    clean = ask(where="day >= 2025-02-01", group_by="month")["groups"]
    write(
        "u.csv",
        as_csv([HEADER, *([f"{datetime.date.fromisoformat(d):{spelling}}", *rest] for d, *rest in ROWS)]),
    )
    assert ask(path="u.csv", where="day >= 2025-02-01", group_by="month")["groups"] == clean


def test_ambiguous_dates_are_named_only_when_they_matter(workspace, ask, write):
    write("u.csv", "day,n\n01/02/2025,1\n03/04/2025,2\n")
    assert ask(path="u.csv")["totals"] == {"n": 3}
    assert "ambiguous" in error(table_analyzer, workspace, path="u.csv", group_by="month").message


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_spreadsheet_gives_what_the_csv_gives(workspace, ask, write, kind):
    path = f"BOOK.{kind.upper()}"
    write(path, getattr(documents, kind)(Blank=[], Hours=[["A title"], [], HEADER, *ROWS], 其他=[["n"], [1]]))
    found = ask(path=path)
    assert (found.pop("sheet"), found.pop("sheets")) == ("Hours", ["Blank", "Hours", "其他"])
    assert found == ask() | {"path": path}
    assert ask(path=path, sheet="其他")["totals"] == ask(path=path, sheet="3")["totals"] == {"n": 1}
    assert "Blank, Hours, 其他" in error(table_analyzer, workspace, path=path, sheet="Costs").message


def test_a_merged_label_belongs_to_each_of_its_rows(ask, workspace):
    with xlsxwriter.Workbook(workspace / "m.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B4:B5", "east")
        sheet.merge_range("D4:D5", 100)
        sheet.write_row("B3", ["shop", "sold", "rent"])
        sheet.write_column("C4", [1, 2, 4])
        sheet.write("B6", "west")
    assert ask(path="m.xlsx", where="shop = east")["totals"] == {"sold": 3, "rent": 100}


def test_many_groups_are_ranked_for_the_model(workspace, write):
    write("u.csv", "boat,fish\n" + "".join(f"b{n % 30},{n}\n" for n in range(60)))
    view = call(table_analyzer, workspace, {"path": "u.csv"}, "Which boat landed most?").view
    assert "Highest boat by total fish: b29 (88), b28 (86)" in view


def test_a_table_with_no_header_keeps_its_first_row(ask, write):
    write("u.csv", "rope,3\ntwine,4\n")
    assert ask(path="u.csv")["totals"] == {"column_2": 7}


def test_figures_agree_with_plain_python_across_batches(ask, write, monkeypatch):
    monkeypatch.setattr(records, "_BLOCK_CHARS", 12)

    @given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(-99, 99)), min_size=1, max_size=30))
    def check(rows):
        write("u.csv", as_csv([["k", "n"], *rows]))
        found = ask(path="u.csv", where="n > -50", group_by="k", sort_by="n", max_rows_preview=3)
        kept = [(key, n) for key, n in rows if n > -50]
        assert [int(row["n"]) for row in found["preview"]] == sorted((n for _, n in kept), reverse=True)[:3]
        assert found["num_rows"] == len(kept)
        for key in {key for key, _ in kept}:
            own, group = [n for other, n in kept if other == key], found["groups"]["k"][key]
            figures = {"count": len(own), "min": min(own), "max": max(own), "mean": sum(own) / len(own)}
            assert (group["totals"]["n"], group["describe"]["n"]) == (sum(own), pytest.approx(figures))

    check()


def test_a_long_table_reads_alike_in_its_plain_quoted_and_untidy_parts(workspace, write, monkeypatch):
    monkeypatch.setattr(records, "_BLOCK_CHARS", 4096)
    rows = [f"n{n},{n}" for n in range(40_000)]
    rows[9_000:12_000] = [f'"line\n\n\n\n{n}, and more",{n}' for n in range(9_000, 12_000)]
    rows[20_000:20_000] = ["", "name,size", "short", "over,0,long"]
    write("long.csv", "\n".join(["name,size", *rows, "Total,1"]))
    found = output(table_analyzer, workspace, path="long.csv")
    assert (found["num_rows"], found["totals"], len(found["warnings"])) == (
        40_002,
        {"size": sum(range(40_000))},
        3,  # the total was left out, it is not the sum, and one row is too long
    )


@pytest.mark.parametrize("month", ["January", "一月份", "1 月"])
def test_a_request_that_names_one_month_is_shown_that_month_alone(workspace, write, month):
    write("t.csv", as_csv([HEADER, *ROWS]))
    view = call(table_analyzer, workspace, {"path": "t.csv"}, f"hours, {month}").view
    assert ("hours where month is 2025-01: 5" in view, "month is 2025-02" in view) == (True, False)
