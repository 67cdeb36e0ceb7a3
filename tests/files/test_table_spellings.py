"""A table gives the same figures however it is spelt and laid out, or a warning that names the cause."""

import csv
import datetime
import io
from contextlib import closing
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smalti.skills import table_analyzer
from smalti.tables.database import Database
from smalti.tables.sources import sources_in
from support.calls import output


def as_csv(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


@pytest.fixture
def analysed(workspace, write):
    def analysed(rows, **args):
        write("t.csv", rows if isinstance(rows, str) else as_csv(rows))
        return output(table_analyzer, workspace, path="t.csv", **args)

    return analysed


@pytest.fixture
def column(analysed):
    return lambda *cells: analysed([["item", "amount"], *([f"x{n}", c] for n, c in enumerate(cells))])


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        (["3万", "5万", "8000"], 88_000),
        (["1.2亿", "3万5千", "40万元"], 120_435_000),
        (["800k", "1.5M", "20"], 2_300_020),
        (["5m", "12m", "3m"], 20),
        (["2千克", "3千克"], 5),
        (["USD 1,200", "$300", "50 dollars"], 1550),
        (["¥12", "30元", "RMB 8"], 50),
        (["$(1,200.50)", "300-", "−20", "$ -", "2,000"], 479.5),
        (["1,23,456", "1,000"], 124_456),
        (["１２", "3 000"], 3012),
        (["1st", "2nd", "3rd", "11th", "20th"], 37),
        (["12345678901.25", "0.01", "0.01"], 12_345_678_901.27),
        (["0.1"] * 30, 3),
    ],
)
def test_numbers_as_people_write_them(column, cells, total):
    assert column(*cells)["totals"] == {"amount": total}


@pytest.mark.parametrize(
    ("cells", "total", "named"),
    [
        (["12,500", "8,300", "3,291", "13,5"], 24_091, "13,5"),
        (["$10", "$20", "€5"], 30, "€5"),
        (["10", "20", "3 kg"], 30, "3 kg"),
        (["10", "20", "#DIV/0!"], 30, "#DIV/0!"),
        (["10", "20", "about ten"], 30, "about ten"),
    ],
)
def test_a_cell_that_cannot_be_read_is_named_and_changes_no_other(column, cells, total, named):
    result = column(*cells)
    assert result["totals"] == {"amount": total} and named in " ".join(result["warnings"])


@pytest.mark.parametrize(
    "label", ["Total sales", "合 计", "Gesamt", "All regions", "", "Everything together"]
)
def test_a_row_that_is_the_sum_above_it_is_left_out_whatever_it_is_called(analysed, label):
    result = analysed([["region", "sales"], ["N", 1203], ["S", 417], ["E", 96], [label, 1716]])
    assert result["totals"] == {"sales": 1716} and "totals" in result["warnings"][0]


def test_subtotals_a_total_and_an_average_are_all_left_out(analysed):
    rows = [
        ["a", 10],
        ["b", 25],
        ["小计", 35],
        ["c", 7],
        ["d", 8],
        ["小计", 15],
        ["合计", 50],
        ["Average", 12.5],
    ]
    result = analysed([["item", "amount"], *rows])
    assert (result["num_rows"], result["totals"]) == (4, {"amount": 50})


@pytest.mark.parametrize(
    "text",
    [
        "company,sales\nShell,40\nTotal,31\nEni,12\n",
        "song,year\nFirst,2006\nSecond,2008\nAll I See,2007\n",
        "place,song\n1,First\n2,Second\n3,Total Eclipse\n",
        "item,units\nrope,10\noar,20\nsail,30\n",
    ],
)
def test_data_that_only_looks_like_a_total_is_kept(analysed, text):
    assert analysed(text)["num_rows"] == 3


def test_a_total_that_does_not_add_up_is_told_of(analysed):
    result = analysed("item,amount\na,10\nb,20\nTotal,35\n")
    assert result["totals"] == {"amount": 30} and "add up to 30" in " ".join(result["warnings"])


def test_a_header_on_two_rows_gives_one_name_to_each_column(analysed):
    result = analysed("region,2025,,2026,\n,Q1,Q2,Q1,Q2\nN,1,2,3,4\nS,10,20,30,40\n")
    assert result["totals"] == {"2025 Q1": 11, "2025 Q2": 22, "2026 Q1": 33, "2026 Q2": 44}


def test_a_last_column_with_no_name_and_few_cells_is_kept(analysed):
    result = analysed("item,amount,\na,1,\nb,5,late\nc,2,\nd,9,\n")
    assert (result["columns"], result["warnings"]) == (["item", "amount", "column_3"], [])


def test_types_and_the_order_of_dates_are_judged_from_the_whole_column(analysed):
    rows = [["day", "fee"], *[["01/02/2026", ""]] * 3000, ["25/02/2026", 7]]
    result = analysed(rows, where="day = 2026-02")
    assert (result["num_rows"], result["totals"]) == (3001, {"fee": 7})


def test_numbers_are_compared_as_numbers_in_a_column_of_codes(analysed):
    assert analysed("code,n\n007,1\n9,1\n100,1\n", where="code > 20")["num_rows"] == 1


def grouped(amount, between, mark):
    return f"{amount:,.2f}".translate(str.maketrans({",": between, ".": mark}))


SPELLINGS = [
    lambda n: f"{n:.2f}",
    lambda n: grouped(n, ",", "."),
    lambda n: grouped(n, ".", ",") + " €",
    lambda n: grouped(n, "\xa0", ","),
    lambda n: "CHF " + grouped(n, "'", "."),
    lambda n: f"(${-n:,.2f})" if n < 0 else f"${n:,.2f}",
    lambda n: f"{-n:.2f}-" if n < 0 else f"{n:.2f}",
    lambda n: f"{n / 10_000:.6f}万元" if abs(n) >= 10_000 else f"{n:.2f}元",
]
DATES = [
    "%Y-%m-%d",
    "%d.%m.%Y",
    "%m/%d/%Y",
    "%d/%m/%Y",
    "%Y/%m/%d",
    "%d %b %Y",
    "%B %d, %Y",
    "{y}年{m}月{d}日",
]
NAMES = ["北京仓库的货物", "上海门店的订单", "广州办公室用品", "Oslo harbour", "rope, tarred"]
SALES = st.tuples(
    st.sampled_from(NAMES),
    st.dates(datetime.date(2024, 1, 1), datetime.date(2026, 12, 31)),
    st.integers(-(10**7), 10**10).filter(bool).map(lambda cents: Decimal(cents) / 100),
)


@settings(max_examples=120)
@given(
    sales=st.lists(SALES, min_size=3, max_size=8, unique_by=lambda sale: abs(sale[2])),
    spelling=st.sampled_from(SPELLINGS),
    dates=st.sampled_from(DATES),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gb18030"]),
    title=st.sampled_from([[], [["销售记录"]], [["Sales by day", "", ""], []]]),
    total=st.sampled_from([None, "Total", "合 计", "TOTAL SALES"]),
    gap=st.integers(1, 12),
)
def test_a_known_table_gives_its_figures_to_both_readers(
    tmp_path_factory, sales, spelling, dates, delimiter, encoding, title, total, gap
):
    sales = [("第一批到货的商品和运费", datetime.date(2025, 3, 28), Decimal("1234567.89")), *sales]
    whole = sum(amount for _, _, amount in sales)
    rows = [
        [name, day.strftime(dates).format(y=day.year, m=day.month, d=day.day), spelling(amount)]
        for name, day, amount in sales
    ]
    rows[gap:gap] = [[]]
    rows = [*title, ["Item", "Day", "Amount"], *rows, *([[total, "", spelling(whole)]] if total else [])]
    file = tmp_path_factory.mktemp("sales") / "sales.csv"
    file.write_bytes(as_csv(rows, delimiter).encode(encoding))

    result = output(table_analyzer, file.parent, path=file.name)
    assert (result["num_rows"], result["totals"]) == (len(sales), {"Amount": float(whole)})
    with closing(Database(sources_in(file))) as database:
        found = database.query("SELECT sum(amount), min(day), max(item) FROM sales").rows[0]
    assert Decimal(str(found[0])) == whole
    assert (str(found[1]), found[2]) == (str(min(day for _, day, _ in sales)), max(s[0] for s in sales))
