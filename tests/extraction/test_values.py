import datetime
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smalti.search.passages import Passage
from smalti.specialists.extraction.fields import Field
from smalti.specialists.extraction.sources import Excerpt


def cell_for(text, copied, kind):
    excerpt, field = Excerpt(Path("a.txt"), "a.txt", [Passage(text, 1)]), Field(name="x", type=kind)
    return next((excerpt.cell_at(place, field) for place in excerpt.places_of(copied, field)), None)


@pytest.mark.parametrize(
    ("text", "copied", "kind", "value"),
    [
        ("Total RM1,234.50", "1234.5", "number", "1234.50"),
        ("Summe 1.234,50 €", "1.234,50 €", "number", "1234.50"),
        ("Netto 12,00\nSumme 1.234", "1.234", "number", "1234"),
        ("Total 1 234,50", "1 234,50", "number", "1234.50"),
        ("租金：３.５万元", "3.5万", "number", "35000"),
        ("Discount -$5.00", "5.00", "number", "-5.00"),
        ("Total 1450", "145", "number", None),
        ("Total 14.50", "50", "number", None),
        ("On 23-01-2019", "2019", "number", None),
        ("Net 10.00 Tax 2.00", "10.00 + 2.00", "number", None),
        ("23-01-201913:14:15", "2019-01-23", "date", "2019-01-23"),
        ("Date:15/APR/2017", "15 April 2017", "date", "2017-04-15"),
        ("27MAR2018 18:21", "27 MAR 2018", "date", "2018-03-27"),
        ("开票日期：2025年03月06日", "2025年3月6日", "date", "2025-03-06"),
        ("March 5th, 2024", "2024-03-05", "date", "2024-03-05"),
        ("Sent 03/04/25, due 03/28/25", "03/04/25", "date", "2025-03-04"),
        ("On 23-01-2019", "24-01-2019", "date", None),
        ("KESTREL  VANS\nLTD", "Kestrel Vans Ltd", "text", "KESTREL VANS LTD"),
        ("单号：００４８", "0048", "text", "００４８"),
        ("No. INV-1001", "INV-100", "text", None),
        ("Annabel", "Anna", "text", None),
    ],
)
def test_a_value_is_what_the_document_says_or_nothing(text, copied, kind, value):
    cell = cell_for(text, copied, kind)
    assert (cell and cell.value) == value
    assert not cell or (cell.written in cell.quote.text and not cell.doubt and not cell.if_month_first)


def test_what_can_be_read_in_two_ways_keeps_both():
    assert cell_for("On 03/04/2025", "03/04/2025", "date").if_month_first == "2025-03-04"
    assert "1234" in cell_for("Sum 1.234", "1.234", "number").doubt


@given(
    st.dates(datetime.date(1990, 1, 1), datetime.date(2049, 1, 1)),
    st.sampled_from(["%Y/%m/%d", "%d.%m.%Y", "%d %b %y", "%B %d, %Y"]),
)
def test_any_date_is_found_in_its_usual_spellings(day, spelling):
    assert cell_for(f"Ref 12\nDate: {day:{spelling}} 10:30", str(day), "date").value == str(day)


@given(st.decimals(0, 10**9, places=2), st.booleans())
def test_any_sum_is_found_with_either_decimal_mark(amount, has_comma):
    written = f"{amount:,.2f}".translate(str.maketrans(",.", ".,") if has_comma else {})
    assert Decimal(cell_for(f"Total: {written}.", written, "number").value) == amount
