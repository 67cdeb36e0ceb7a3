from contextlib import closing

import pytest

from smalti.tables.database import MOST_ROWS, Database, QueryFailed
from smalti.tables.sources import sources_in

CLEAN = "Item,Sold on,Unit price,Units\nrope,2026-03-14,1200.10,2\nOar,2026-04-25,0.20,5\n"
EVERYTHING = "SELECT item, sold_on, unit_price, units FROM sales"


@pytest.fixture
def query(write):
    def query(sql, content=CLEAN, encoding="utf-8", **options):
        with closing(Database(sources_in(write("sales.csv", content, encoding)))) as database:
            return database.query(sql, **options)

    return query


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "Sales\n\nITEM;SOLD ON;UNIT PRICE;UNITS\nrope;14.03.2026;1.200,10;2\n\nOar;25.04.2026;0,20;5\n",
        'Item,Sold on,Unit price,Units\r\nrope,3/14/2026,"$1,200.10",2\r\n'
        "Oar,4/25/2026,$0.20,5\r\nTotal,,,7\r\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_rows(query, content):
    assert query(EVERYTHING, content).rows == [
        ["rope", "2026-03-14", 1200.1, 2],
        ["Oar", "2026-04-25", 0.2, 5],
    ]


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("SELECT sum(unit_price * units) = 2401.2 FROM sales", True),
        ("SELECT units FROM sales WHERE item = 'OAR'", 5),
        ("SELECT item FROM sales ORDER BY row_id DESC LIMIT 1", "Oar"),
        ("WITH s AS (SELECT median(units) m FROM sales) SELECT m FROM s", 3.5),
        ("SELECT corr(units, unit_price) FROM sales", -1),
    ],
)
def test_queries(query, sql, value):
    assert query(sql).rows == [[value]]


def test_odd_names_and_cells_survive(query):
    content = 'Group,#,2024,row id,金额（元）\n"a ""b""\nc",1,2,3,4\nx,5,6,7,8\n'
    result = query("SELECT * FROM sales LIMIT 1", content)
    assert result.columns == ["row_id", "group_1", "no", "c_2024", "row_id_2", "金额_元"]
    assert result.rows == [[1, 'a "b"\nc', 1, 2, 3, 4]]


def test_a_doubt_goes_only_with_a_query_that_reads_its_column(query):
    content = "day,n\n01/02/2026,1\n03/04/2026,2\n"
    assert query("SELECT sum(n) FROM sales", content).doubts == []
    assert "ambiguous" in query("SELECT max(day) FROM sales", content).doubts[0]


def test_another_column_settles_the_order_of_dates(query):
    result = query("SELECT start, finish - start FROM sales", "start,finish\n10/1/2016,10/30/2016\n")
    assert (result.rows, result.doubts) == ([["2016-10-01", 29]], [])


def test_a_changed_file_is_read_again_and_its_old_copy_goes(query, home):
    assert [query("SELECT n FROM sales", f"n,m\n{n},x\n").rows for n in (1, 2)] == [[[1]], [[2]]]
    assert len(list(home.glob("tables/*.parquet"))) == 1


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM read_csv('{0}/other.csv')",
        "SELECT * FROM '{0}/other.csv'",
        "SELECT * FROM sales, LATERAL read_text('{0}/other.csv')",
        "WITH \"{0}/other.csv\" AS (SELECT * FROM '{0}/other.csv') SELECT * FROM '{0}/other.csv'",
        "SELECT * FROM information_schema.tables",
        "COPY sales TO '{0}/out.csv'",
        "SELECT 1; COPY sales TO '{0}/out.csv'",
        "ATTACH '{0}/out.db'",
        "SET enable_external_access = true",
        "CREATE TABLE t AS SELECT 1",
        "SELECT " + "1 + " * 5000 + "1",
        "",
    ],
    ids=lambda sql: sql[:40],
)
def test_nothing_else_is_read_and_nothing_is_written(query, write, workspace, sql):
    write("other.csv", "a,b\n1,2\n")
    with pytest.raises(QueryFailed):
        query(sql.format(workspace))
    assert sorted(path.name for path in workspace.iterdir()) == ["other.csv", "sales.csv"]


COUNTING = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c{}) SELECT {} FROM c"


def test_an_endless_query_is_stopped(query):
    with pytest.raises(QueryFailed, match="stopped after"):
        query(COUNTING.format("", "count(*)"), seconds=0.2)


def test_a_long_result_is_cut_and_says_so(query):
    result = query(COUNTING.format(" WHERE n < 1500", "n"))
    assert (len(result.rows), result.has_more) == (MOST_ROWS, True)
