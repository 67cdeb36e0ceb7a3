import csv
import datetime
import json
import zipfile

import openpyxl
import pytest
import xlsxwriter

BERTHS = (
    "Harbour fees\n\nBoat Name;Code;Came;Fee;Share\n"
    "Petrel;007;14.03.2026;1.200,10 €;12%\n=1+1;010;15.03.2026;80,20 €;5%\n海燕;011;16.03.2026;free;1%\n"
    "Total;;;1.280,30 €;\n"
)


def twice(sql):
    return sql, sql


def rows_of(path, sheet=None, **options):
    if path.suffix == ".csv":
        return list(csv.reader(path.read_text("utf-8-sig").splitlines()))
    book = openpyxl.load_workbook(path, **options)
    return [list(row) for row in (book[sheet] if sheet else book.active).values]


@pytest.fixture(autouse=True)
def berths(write):
    write("berths.csv", BERTHS)


@pytest.fixture
def dues(workspace):
    with xlsxwriter.Workbook(path := workspace / "dues.xlsx") as book:
        sheet, bold = book.add_worksheet("Dues"), book.add_format({"bold": True})
        sheet.write("B1", "Club dues")
        sheet.write_row("B3", ["Name", "Months", "Rate"], bold)
        for row, cells in zip((3, 4, 6), [("Ines", 2, 40), ("Mei", 3, 25), ("Omar", 1, 10)], strict=True):
            sheet.write_row(row, 1, cells)
        sheet.write_row("B8", ["Total", 6])
        sheet.write_formula("D8", "=SUM(D4:D7)", None, 75)
        (chart := book.add_chart({"type": "bar"})).add_series({"values": "=Dues!$D$4:$D$7"})
        sheet.insert_chart("H2", chart)
        sheet.insert_textbox("H20", "Pay by May")
        book.add_worksheet("Notes").write_formula("A1", "=Dues!D8*2", None, 150)
    return path


def drawings_of(path):
    with zipfile.ZipFile(path) as archive:
        return {
            name: archive.read(name) for name in archive.namelist() if "drawing" in name or "chart" in name
        }


def test_a_workbook_has_the_files_headers_real_types_and_no_formula(make, workspace):
    result = make("Save it all.", "query berths.csv -> out/all.xlsx", *twice("SELECT * FROM berths"))
    sheet = openpyxl.load_workbook(workspace / "out/all.xlsx").active
    assert [list(row) for row in sheet.values] == [
        ["Boat Name", "Code", "Came", "Fee", "Share"],
        ["Petrel", "007", datetime.datetime(2026, 3, 14), 1200.1, 0.12],
        ["=1+1", "010", datetime.datetime(2026, 3, 15), 80.2, 0.05],
        ["海燕", "011", datetime.datetime(2026, 3, 16), "free", 0.01],
    ]
    assert (sheet["A3"].data_type, sheet["D2"].number_format, sheet["A1"].font.b) == (
        "s",
        '"€"#,##0.00',
        True,
    )
    assert sheet.column_dimensions["C"].width > len("2026-03-14")
    assert result.evidence[0].read_back.startswith("3 rows: Boat Name") and "3 row" in result.answer


def test_a_csv_file_runs_no_formula_either(make, workspace):
    sql = "SELECT boat_name, -row_id AS n FROM berths"
    assert make("Save them.", "query berths.csv -> a.csv", *twice(sql)).assurance == "checked"
    assert rows_of(workspace / "a.csv")[1:] == [["Petrel", "-1"], ["'=1+1", "-2"], ["海燕", "-3"]]


def test_all_rows_are_saved_however_many(make, write, workspace):
    write("n.csv", "n\n" + "\n".join(map(str, range(2500))))
    make("Save them.", "query n.csv -> a.xlsx", *twice("SELECT * FROM n WHERE n > 0"))
    assert rows_of(workspace / "a.xlsx")[1:] == [[n] for n in range(1, 2500)]


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT DISTINCT * FROM all_rows ORDER BY n", [["a", "1"], ["b", "2"], ["c", "3"]]),
        (
            "SELECT * FROM may UNION BY NAME SELECT * FROM june ORDER BY n",
            [["a", "1"], ["b", "2"], ["c", "3"]],
        ),
        ("SELECT file, sum(n) FROM all_rows GROUP BY 1 ORDER BY 1", [["june", "5"], ["may", "3"]]),
    ],
)
def test_tables_with_the_same_columns_are_also_one(make, write, workspace, sql, rows):
    write("m/may.csv", "k,n\na,1\nb,2\n")
    write("m/june.csv", "N,K\n2,b\n3,c\n")
    result = make("Join them.", "query m/may.csv, m/june.csv -> a.csv", *twice(sql))
    assert rows_of(workspace / "a.csv")[1:] == rows and result.prompts[1].count("CREATE TABLE") == 1


@pytest.mark.parametrize(
    ("columns", "rows"),
    [
        ("file, k, n", [["may", "a", "1"], ["june", "b", "2"], ["june", "c", "3"]]),
        ("file AS source, *", [["may", "a", "1"], ["june", "b", "2"], ["june", "c", "3"]]),
        ("row_id, n, K", [["1", "a"], ["2", "b"], ["3", "c"]]),
    ],
)
def test_an_added_column_does_not_keep_repeated_rows_apart(make, write, workspace, columns, rows):
    write("may.csv", "k,n\na,1\nb,2\n")
    write("june.csv", "k,n\nb,2\nc,3\n")
    sql = f"SELECT DISTINCT {columns} FROM all_rows ORDER BY n"
    result = make("Join them, each row once.", "query may.csv, june.csv -> a.csv", *twice(sql))
    assert rows_of(workspace / "a.csv")[1:] == rows
    assert "are kept once" in result.answer and result.assurance == "unchecked"


def test_files_that_share_no_row_are_joined_with_no_doubt(make, write, workspace):
    write("may.csv", "k,n\na,1\na,1\n")
    write("june.csv", "k,n\nb,2\n")
    sql = "SELECT DISTINCT file, k, n FROM all_rows ORDER BY n"
    result = make("Join them, each row once.", "query may.csv, june.csv -> a.csv", *twice(sql))
    assert rows_of(workspace / "a.csv")[1:] == [["may", "a", "1"], ["june", "b", "2"]]
    assert result.assurance == "checked"


@pytest.mark.parametrize(
    ("sql", "agrees"),
    [
        ("SELECT n FROM n QUALIFY row_number() OVER (PARTITION BY n % 1 ORDER BY n) > 0", True),
        ("SELECT n FROM n WHERE 'order by' != ''", True),
        ("SELECT n FROM n ORDER BY n", False),
    ],
)
def test_only_two_rankings_must_begin_with_the_same_row(make, write, sql, agrees):
    write("n.csv", "n\n1\n2\n3\n")
    others = ["SELECT n FROM n ORDER BY n DESC"] * (1 if agrees else 2)
    result = make("Save them.", "query n.csv -> a.csv", sql, *others)
    assert (result.assurance == "checked") == agrees


def test_a_columns_values_can_be_listed_for_each_file(make, write, workspace):
    write("may.csv", "k,n\nb,1\nb,2\n")
    write("june.csv", "k,n\nb,2\n")
    sql = "SELECT DISTINCT file, k FROM all_rows ORDER BY file"
    make("Which k has each file?", "query may.csv, june.csv -> a.csv", *twice(sql))
    assert rows_of(workspace / "a.csv")[1:] == [["june", "b"], ["may", "b"]]


@pytest.mark.parametrize("times", [1, 600])
def test_queries_that_differ_only_in_repeated_rows_do_not_agree(make, write, workspace, times):
    write("n.csv", "n\n" + "\n".join(map(str, [*range(2 * times), 0])))
    once = "SELECT DISTINCT * FROM n ORDER BY n"
    result = make("Each once.", "query n.csv -> a.csv", f"{once.replace('DISTINCT', '')}", *twice(once))
    assert (len(rows_of(workspace / "a.csv")), result.assurance) == (1 + 2 * times, "unchecked")


def test_files_that_are_one_table_already_are_not_merged_again(make, write, workspace):
    write("may.csv", "n\n1\n")
    write("june.csv", "n\n2\n")
    again = "SELECT * FROM all_rows UNION ALL SELECT * FROM all_rows"
    make("Join them.", "query may.csv, june.csv -> a.csv", again, *twice("SELECT n FROM all_rows ORDER BY n"))
    assert rows_of(workspace / "a.csv") == [["n"], ["1"], ["2"]]


@pytest.mark.parametrize(
    "queries",
    [
        [f"SELECT row_id + {n} FROM berths" for n in range(5)],
        twice("SELECT * FROM berths WHERE boat_name = 'Skua'"),
    ],
    ids=["disagree", "no row"],
)
def test_without_sure_rows_no_file_is_made(make, workspace, queries):
    result = make("Save the Skua as a.csv.", "query berths.csv -> a.csv", *queries)
    assert result.assurance == "not_done" and result.answer.startswith("Not done")
    assert not (workspace / "a.csv").exists()


def test_rows_that_the_request_gives_are_saved_and_no_others(make, workspace):
    request, step = "Save: figs 3, limes 15", "query nothing -> a.xlsx"
    assert make(request, step, "Fruit | Count\nfigs | 3\nlimes | 5").assurance == "not_done"
    make(request, step, "Fruit | Count\nfigs | 3\nlimes | 15")
    assert rows_of(workspace / "a.xlsx") == [["Fruit", "Count"], ["figs", 3], ["limes", 15]]


def test_a_cell_is_set_where_it_stands_and_formulas_follow(make, dues):
    before = drawings_of(dues)
    result = make(
        "Omar pays 15.",
        "update dues.xlsx -> dues.xlsx",
        *twice("UPDATE dues_dues SET rate = '15' WHERE name = 'Omar';"),
    )
    assert "D7 (Omar): 10 → 15" in result.answer and result.assurance == "checked"
    assert rows_of(dues)[6:] == [[None, "Omar", 1, 15], [None, "Total", 6, "=SUM(D4:D7)"]]
    assert (rows_of(dues, data_only=True)[7][3], rows_of(dues, "Notes", data_only=True)) == (80, [[160]])
    assert drawings_of(dues) == before


def test_a_cell_is_set_by_its_address_and_stays_text(make, dues):
    make("Put =A1 in F12.", "update dues.xlsx -> dues.xlsx", *twice("UPDATE dues_dues SET F12 = '=A1';"))
    cell = openpyxl.load_workbook(dues).active["F12"]
    assert (cell.value, cell.data_type) == ("=A1", "s")


def test_a_column_is_added_to_a_copy_in_the_headers_look(make, dues, workspace):
    before = dues.read_bytes()
    update = "UPDATE dues_dues SET {} = months * rate;"
    make("Add 金额.", "update dues.xlsx -> new.xlsx", update.format("金额"), update.format("amount"))
    sheet = openpyxl.load_workbook(workspace / "new.xlsx").active
    assert [cell.value for cell in sheet["E"]] == [None, None, "金额", 80, 75, None, 10, None]
    assert sheet["E3"].font.b and dues.read_bytes() == before


def test_a_csv_file_keeps_its_separator_and_its_other_rows(make, workspace):
    update = "UPDATE berths SET share = 2.5 WHERE boat_name = 'Petrel';"
    make("Make it 2.5%.", "update berths.csv -> berths.csv", *twice(update))
    assert (workspace / "berths.csv").read_text() == BERTHS.replace("12%", "2,5%")


@pytest.mark.parametrize("action", ["tab", "query"])
def test_a_sheet_is_added_and_the_rest_is_kept(make, dues, action):
    before, sql = (
        (drawings_of(dues), rows_of(dues)),
        "SELECT name, DATE '2026-05-01' AS due FROM dues_dues LIMIT 1",
    )
    make("Add a sheet.", f"{action} dues.xlsx -> dues.xlsx", "notes", *twice(sql))
    assert rows_of(dues, "notes 2") == [["Name", "due"], ["Ines", datetime.datetime(2026, 5, 1)]]
    assert (drawings_of(dues), rows_of(dues)) == before


def test_a_protected_sheet_is_left_alone(make, workspace):
    with xlsxwriter.Workbook(path := workspace / "p.xlsx") as book:
        (sheet := book.add_worksheet()).write_column("A1", ["n", 1])
        sheet.protect()
    before = path.read_bytes()
    result = make("Make it 2.", "update p.xlsx -> p.xlsx", *twice("UPDATE p SET n = 2;"))
    assert (result.assurance, path.read_bytes()) == ("not_done", before) and "protected" in result.answer


def test_converting_keeps_titles_totals_and_every_sheet(make, dues, workspace):
    make(
        "Convert them.", "convert berths.csv -> *.xlsx\nconvert *.xlsx -> *.csv\nconvert berths.csv -> b.json"
    )
    rows = rows_of(workspace / "berths.xlsx")
    assert (rows[0][0], rows[3][1:4], rows[-1][3]) == (
        "Harbour fees",
        ["007", datetime.datetime(2026, 3, 14), 1200.1],
        1280.3,
    )
    assert rows_of(workspace / "dues.csv")[-1] == ["Total", "6", "75"]
    assert rows_of(workspace / "dues-notes.csv") == [["150"]]
    assert json.loads((workspace / "b.json").read_text())[0]["Came"] == "2026-03-14"


def test_shared_formulas_are_worked_out_and_others_keep_their_values(make, workspace):
    with xlsxwriter.Workbook(draft := workspace.parent / "draft.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([["k", "n", "twice"], ["a", 1], ["b", 2]]):
            sheet.write_row(row, 0, cells)
        sheet.write_formula("C2", "=B2*2", None, 2)
        sheet.write_formula("C3", "=B3*2", None, 4)
        (other := book.add_worksheet()).write_array_formula("A1:A2", "{=Sheet1!B2:B3*3}", None, 3)
        other.write_formula("B1", "=[1]Far!A1", None, 42)
    with zipfile.ZipFile(draft) as old, zipfile.ZipFile(path := workspace / "f.xlsx", "w") as new:
        for name in old.namelist():
            part = old.read(name).replace(b"<f>B2*2", b'<f t="shared" ref="C2:C3" si="0">B2*2')
            new.writestr(name, part.replace(b"<f>B3*2</f>", b'<f t="shared" si="0"/>'))
    update = "UPDATE f_sheet1 SET n = 5 WHERE k = 'b';\nUPDATE f_sheet1 SET twice = 9 WHERE k = 'a';"
    result = make("Set them.", "update f.xlsx -> f.xlsx", *twice(update))
    assert rows_of(path, data_only=True)[1:] == [["a", 1, 9], ["b", 5, 10]] and rows_of(path)[2][2] == "=B3*2"
    assert rows_of(path, "Sheet2", data_only=True)[0] == [3, 42]
    assert "C2 =B2*2" in result.answer and "2 formula(s) show their old values" in result.answer


@pytest.mark.parametrize(
    ("update", "rows"),
    [
        ("SET Q3 = q1 + q2", [["Q1", "Q2", "Q3"], ["1", "2", "3"], ["3", "4", "7"]]),
        ("SET q1 = q1 * 2;\nUPDATE t SET q1 = q1 + 5", None),
        ("SET q1 = coalesce(q1, 0)", None),
    ],
    ids=["a name like an address", "one on another", "no change"],
)
def test_an_update_does_just_what_it_says_or_nothing(make, write, update, rows):
    before = rows_of(path := write("t.csv", "Q1,Q2\n1,2\n3,4\n"))
    result = make("Q3.", "update t.csv -> t.csv", *[f"UPDATE t {update};"] * (2 if rows else 4))
    assert (rows_of(path), result.assurance) == ((rows, "checked") if rows else (before, "not_done"))


def test_a_percentage_stays_one_and_a_hidden_part_of_a_merged_cell_is_refused(make, workspace):
    with xlsxwriter.Workbook(path := workspace / "p.xlsx") as book:
        (sheet := book.add_worksheet()).write_row("A1", ["k", "share"])
        sheet.merge_range("A2:A3", "north")
        sheet.write_column("B2", [0.1, 0.2], book.add_format({"num_format": "0%"}))
    make("B2 is 15.", "update p.xlsx -> p.xlsx", *twice("UPDATE p SET B2 = 15;"))
    assert rows_of(path)[1][1] == 0.15
    assert "merged" in make("A3.", "update p.xlsx -> p.xlsx", *twice("UPDATE p SET A3 = 'west';")).answer


def test_phone_numbers_and_times_with_a_zone_stay_as_they_are(make, write, workspace):
    cells = ["+4915112345678", "2026-03-01T10:00:00+02:00"]
    write("t.csv", f"phone,at\n{','.join(cells)}\n")
    make("Convert it.", "convert t.csv -> t.xlsx")
    assert rows_of(workspace / "t.xlsx")[1] == cells
