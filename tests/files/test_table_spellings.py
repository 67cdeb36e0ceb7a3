"""A table gives the same figures however it is spelt and laid out, or a warning that names the cause."""

import csv
import datetime
import io
from contextlib import closing
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smalti.files.tables.table import Table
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
        (["5 lakhs", "1 crore"], 10_500_000),
        (["$1.5MM", "$800K"], 2_300_000),
        (["`100.00", "'250", "\u200e-50"], 300),
        (["25元/斤", "30元/斤"], 55),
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
        (["$5", "$7", "€2M"], 12, "€2M"),
        (["1.5w", "2w"], 3.5, "ten thousand"),
        (["1.250 €", "2.500 €"], 3.75, "ambiguous"),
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


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("day,memo,n\nMon,a,45.20\nTue,b,60.15\nWed,c,8.50\nThu,Card payment,113.85\n", 227.7),
        ("product,n,price\nSoap,1,3.5\nMilk,1,1.2\nAll purpose flour,2,4.8\nEggs,6,0.4\n", 10),
        ("name,rating,age,n\nAnn,Good,30,85\nBob,Poor,40,50\nCy,Below average,35,61\n", 196),
        ("region,n\nNorth,100\n,100\n,200\nSouth,50\n", 450),
        ("name,n\nAnn,8\nBob,6\nCy,9\nAverage,7.7\n最高分,9\n最低分,6\n", 23),
        ("name,n\nAnn,80\nBob,0\nCy,100\nAverage,60\n", 180),
        ("item,n\na,100\nb,250\nSubtotal,350\nVAT,35\nAmount due,385\n", 385),
        ("部门,姓名,n\n财务,甲,8000\n财务,小计,8000\n销售,乙,7000\n销售,丙,6500\n销售,小计,13500\n", 21500),
        ("摘要,n\n收款,1200\n收款,450\n本月合计,1650\n本年累计,1650\n收款,700\n", 2350),
        ("项目,行次,n\n栏次,,1\n甲,1,100\n乙,2,250\n", 350),
        ("编制单位：某公司,2026年1月,单位：万元\n项目,n,上期\n甲,100,90\n乙,250,200\n", 350),
        ("项目,n,2024年度\n,£000,£000\n甲,100,120\n乙,250,300\n", 350),
    ],
)
def test_data_is_told_from_summaries_and_headings(analysed, text, total):
    assert analysed(text)["totals"]["n"] == total


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["2026-01-05 4:20PM", "2026-01-06 3:20 a.m."], "2026-01-05T16:20:00"),
        (["2026/1/5 下午3:20:00", "2026/2/15 上午9:00:00"], "2026-01-05T15:20:00"),
        (["26/01/05", "26/02/15"], "2026-01-05"),
        (["2026.10", "2026.1"], "2026-10"),
        (["15/03/65", "20/04/72"], "1965-03-15"),
    ],
)
def test_dates_as_people_write_them(write, cells, first):
    table = Table(write("t.csv", as_csv([["日期", "n"], *([cell, 1] for cell in cells)])))
    assert table.date_styles["日期"].read(cells[0]) == first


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
