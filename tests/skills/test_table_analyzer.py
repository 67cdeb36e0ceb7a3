import pytest

from smalti.skills import table_analyzer
from support.calls import call, error, output

CLEAN = "city,code,sold\n北京,0101,1200.5\nOslo,0202,-3\n北京,0303,10\n"
SOLD = {"count": 3, "min": -3, "max": 1200.5, "mean": 402.5}


def test_the_shape_and_statistics(workspace, write):
    write("t.csv", CLEAN)
    result = output(table_analyzer, workspace, path="t.csv", max_rows_preview=1)
    assert (result["num_rows"], result["num_columns"], result["columns"]) == (3, 3, ["city", "code", "sold"])
    assert result["preview"] == [{"city": "北京", "code": "0101", "sold": "1200.5"}]
    assert result["describe"] == {"sold": SOLD}
    assert result["groups"]["city"]["北京"]["totals"] == {"sold": 1210.5}
    assert output(table_analyzer, workspace, path="t.csv", describe=False)["describe"] == {}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", ",,\n") + ",,,,\n",
        CLEAN.replace("1200.5", '"1,200.5"'),
        CLEAN.replace("1200.5", "$1200.50").replace("-3", "(3)"),
        "\ufeff" + CLEAN,
        "sep=|\n" + CLEAN.replace(",", "|"),
        "Sales by city\n\n" + CLEAN,
        "Sales by city,,\n" + CLEAN,
        CLEAN.replace("sold\n", "sold\n,,kg\n"),
        CLEAN.replace("Oslo", "Oslo\0"),
        f"```csv\n{CLEAN}```\n",
        CLEAN + "Total,,1207.5\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_same_figures(workspace, write, text):
    write("T.CSV", text)
    result = output(table_analyzer, workspace, path="T.CSV")
    assert (result["num_rows"], result["columns"]) == (3, ["city", "code", "sold"])
    assert result["describe"] == {"sold": SOLD}


def test_blank_and_short_rows_keep_the_statistics_and_odd_cells_are_named(workspace, write):
    write("t.csv", CLEAN + "Bern,0404,\nRome\nLima,0505,NaN\nKyiv,0606,soon\n")
    result = output(table_analyzer, workspace, path="t.csv")
    assert (result["num_rows"], result["describe"]) == (7, {"sold": SOLD})
    assert "'soon'" in result["warnings"][0]


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("t.csv", "", "INVALID_ARGUMENT"),
        ("t.csv", 'a,b\n"open,1\nx,2\n', "INVALID_ARGUMENT"),
        ("t.txt", "Only words.\nAnd more words.\n", "UNSUPPORTED_FORMAT"),
        ("t.md", CLEAN, "UNSUPPORTED_FORMAT"),
    ],
)
def test_what_is_no_table_is_refused(workspace, write, name, text, code):
    write(name, text)
    assert error(table_analyzer, workspace, path=name).code == code


def test_the_model_reads_the_figures_that_the_request_is_about(workspace, write):
    write("t.csv", "shop,pens,inks\n" + "east,1,10\nwest,2,20\n" * 4)
    view = call(table_analyzer, workspace, {"path": "t.csv"}, "How much ink did the west shop sell?").view
    assert "total 80" in view
    assert "total 120" not in view
    assert "total 8\n" not in view + "\n"


def test_groups_are_compared_for_the_model(workspace, write):
    write("t.csv", "shop,pens\neast,1\nwest,2\nbay,2\n")
    view = call(table_analyzer, workspace, {"path": "t.csv"}, "Which shop did best?").view
    assert "shop by total pens: highest west and bay, lowest east" in view


def test_a_separator_in_one_cell_of_a_single_column_is_text(workspace, write):
    write("notes.csv", "comment\ngood\nslow; noisy\nfine\n")
    table = output(table_analyzer, workspace, path="notes.csv")
    assert [row["comment"] for row in table["preview"]] == ["good", "slow; noisy", "fine"]
