"""A sheet is read as it is shown: with its formats, its formulas and its errors."""

import io

import pytest
import xlsxwriter

from smalti.files.workbooks import Workbook, calculation
from smalti.skills import table_analyzer
from support.calls import output


@pytest.fixture
def rows_of(write):
    def rows_of(name, data):
        book = Workbook(write(name, data))
        return list(book.rows(book.sheet_names[0]))

    return rows_of


def made(fill):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        fill(book, book.add_worksheet("Sales"))
    return data.getvalue()


SHOWN = [(0.125, "0.0%", "12.5%"), (501, "00000", "00501"), (1234.567, "#,##0.0", "1234.567")]


@pytest.mark.parametrize(("value", "code", "shown"), SHOWN)
def test_a_format_that_changes_the_meaning_is_kept_and_rounding_is_not(rows_of, value, code, shown):
    import xlwt

    data = made(lambda book, sheet: sheet.write(1, 1, value, book.add_format({"num_format": code})))
    (old := xlwt.Workbook()).add_sheet("Sales").write(1, 1, value, xlwt.easyxf(num_format_str=code))
    old.save(old_data := io.BytesIO())
    assert rows_of("t.xlsx", data)[-1] == rows_of("t.xls", old_data.getvalue())[-1] == [shown]


def test_an_ods_sheet_is_read_as_it_is_shown(rows_of):
    from odf import opendocument, table, text

    book = opendocument.OpenDocumentSpreadsheet()
    book.spreadsheet.addElement(sheet := table.Table(name="Sales"))
    sheet.addElement(row := table.TableRow())
    for kind, value, shown in [("percentage", 0.125, "12.5%"), ("float", 501, "00501"), ("float", 2.5, "3")]:
        row.addElement(cell := table.TableCell(valuetype=kind, value=value))
        cell.addElement(text.P(text=shown))
    book.save(data := io.BytesIO())
    assert rows_of("t.ods", data.getvalue()) == [["12.5%", "00501", "2.5"]]


def test_amounts_shown_in_two_currencies_are_not_added_up(workspace, write):
    def fill(book, sheet):
        sheet.write_row(0, 0, ["item", "price"])
        for row, (price, code) in enumerate([(10, '"$"0'), (20, '"$"0'), (7, "[$€-407]0")], 1):
            sheet.write(row, 0, f"item {row}")
            sheet.write(row, 1, price, book.add_format({"num_format": code}))

    write("t.xlsx", made(fill))
    result = output(table_analyzer, workspace, path="t.xlsx")
    assert result["totals"] == {"price": 30} and "€7" in " ".join(result["warnings"])


def with_formulas(*formulas, **stored):
    def fill(book, sheet):
        book.add_worksheet("Rates").write("A1", 2)
        sheet.write_row(0, 0, [3, 1.5])
        for column, formula in enumerate(formulas, 2):
            sheet.write_formula(0, column, formula, **stored)

    return made(fill)


@pytest.mark.parametrize("stored", [{"value": ""}, {}], ids=["no value", "a zero in its place"])
def test_formulas_that_were_never_worked_out_are(rows_of, stored):
    data = with_formulas("=A1*B1", "=SUM(A1:C1)*Rates!A1", '=IF(A1>2,"high","low")', "=1/0", **stored)
    assert rows_of("t.xlsx", data) == [["3", "1.5", "4.5", "18", "high", "#DIV/0!"]]


def test_a_stored_value_or_error_is_taken_as_it_is(rows_of):
    assert rows_of("a.xlsx", with_formulas("=A1*B1", value=99)) == [["3", "1.5", "99"]]
    assert rows_of("b.xlsx", with_formulas("=A1*B1", value="#REF!")) == [["3", "1.5", "#REF!"]]


def test_a_formula_that_cannot_be_worked_out_stays_a_formula(rows_of, monkeypatch):
    assert rows_of("a.xlsx", with_formulas("=MYOWN(A1)", value=""))[0][2] == "=MYOWN(A1)"
    monkeypatch.setattr(calculation, "MAX_SECONDS", 0)
    assert rows_of("b.xlsx", with_formulas("=A1*B1", value=""))[0][2] == "=A1*B1"


def test_struck_and_raised_text_in_a_cell_keeps_its_meaning(rows_of):
    def fill(book, sheet):
        sheet.write_rich_string("A1", book.add_format({"font_strikeout": True}), "40", "55")
        sheet.write_rich_string("B1", "10", book.add_format({"font_script": 1}), "5")

    assert rows_of("t.xlsx", made(fill)) == [["[struck out: 40] 55", "10^5"]]


def test_merged_headings_name_the_columns_below_them(workspace, write):
    def fill(book, sheet):
        sheet.merge_range("A1:A2", "地区")
        sheet.merge_range("B1:C1", "上半年")
        for number, row in enumerate([["收入", "支出"], [10, 4], [20, 5]], 1):
            sheet.write_row(number, 1, row)
        sheet.write_column("A3", ["华北", "华南"])

    write("t.xlsx", made(fill))
    assert output(table_analyzer, workspace, path="t.xlsx")["totals"] == {"上半年 收入": 30, "上半年 支出": 9}


def test_a_cell_struck_as_a_whole_and_a_scale_in_the_format_are_shown(rows_of):
    def fill(book, sheet):
        sheet.write_row(0, 0, ["fee", 40], book.add_format({"font_strikeout": True}))
        for column, code in enumerate(['0.0"万"', '0!.0,"万"'], 2):
            sheet.write(0, column, 12, book.add_format({"num_format": code}))

    assert rows_of("t.xlsx", made(fill)) == [["[struck out: fee]", "[struck out: 40]", "12 万", "12"]]


@pytest.mark.parametrize(
    "text", ["item\tfee\nrope\t43\n", "<table><tr><td>item<td>fee<tr><td>rope<td>43</table>"]
)
def test_an_export_that_is_only_named_xls(rows_of, text):
    assert rows_of("t.xls", text) == [["item", "fee"], ["rope", "43"]]
