import pytest

from support import documents

ASK = "ask_files()"
TOTAL = "SELECT sum(fee) FROM berths"


@pytest.fixture(autouse=True)
def berths(write):
    write(
        "berths.csv",
        'Fees\n\nBoat,Owner ID,Fee\nPetrel,1,"$1,200.10"\nTern II,2,$80.20\nTotal,,"$1,280.30"\n',
    )


def test_two_queries_that_agree_are_checked_and_shown(ask):
    result = ask("Total fees?", ASK, TOTAL, f"-- Needs a sum\n{TOTAL};", "They come to 1,280.30.")
    (query,) = result.evidence
    assert (result.answer, result.assurance) == ("They come to 1,280.30.", "checked")
    assert (query.paths, query.sql, query.rows) == (["berths.csv"], TOTAL, [[1280.3]])
    assert query.notes == ["Left out 1 row(s) of totals."] and TOTAL not in result.prompts[2]


def test_a_third_query_breaks_a_tie_and_without_agreement_there_is_no_answer(ask):
    low, high = (f"SELECT {name}(fee) FROM berths" for name in ("min", "max"))
    assert ask("Total fees?", ASK, low, TOTAL, TOTAL, "It is 1280.3.").assurance == "unchecked"
    result = ask("Total fees?", ASK, TOTAL, low, high)
    assert (result.assurance, len(result.evidence)) == ("not_found", 3) and "different" in result.answer


def test_one_query_that_no_other_confirms_is_unchecked(ask):
    assert ask("Total fees?", ASK, TOTAL, *["No idea."] * 3, "It is 1280.3.").assurance == "unchecked"


def test_an_error_goes_back_to_the_model(ask):
    result = ask(
        "Total fees?", ASK, "SELECT sum(price) FROM berths", TOTAL, TOTAL, "1280.3", calling="guided"
    )
    assert '"price" not found' in result.prompts[2] and result.assurance == "checked"
    assert '"fee"' in result.requests[2].grammar and "price" not in result.requests[2].grammar


def test_queries_that_agree_on_a_table_that_does_not_suit_are_not_checked(ask):
    result = ask(
        "What is the rent?", "lookup", "no", TOTAL, TOTAL, "It is 1280.3.", calling="guided", live=True
    )
    assert result.assurance == "unchecked"


def test_a_table_that_does_not_suit_gives_way_to_the_documents(ask, write):
    write("rules.txt", "Each boat is moored by noon, and the harbour closes at dusk in the winter months.")
    result = ask(
        "Who insures Petrel, the boat of owner 1?", "lookup", "no", "Words: none", calling="guided", live=True
    )
    assert result.assurance == "not_found" and "Table berths.csv" in result.prompts[1]


@pytest.mark.parametrize("sql", ["SELECT 1280.3", "DROP TABLE berths", "No idea."])
def test_without_a_working_query_there_is_no_guess(ask, sql):
    result = ask("Total fees?", ASK, *[sql] * 4)
    assert result.assurance == "not_found" and "No query worked" in result.answer


def test_a_name_that_no_cell_holds_is_not_found(ask):
    result = ask("What does Gannet pay?", ASK, *[f"{TOTAL} WHERE boat = 'Gannet'"] * 2)
    assert result.assurance == "not_found" and "No cell holds “Gannet”" in result.answer


def test_a_part_of_a_cell_finds_it(ask):
    result = ask("What does tern pay?", ASK, *[f"{TOTAL} WHERE boat = 'tern'"] * 2, "It pays 80.20.")
    assert (result.assurance, result.evidence[0].rows) == ("checked", [[80.2]])


def test_a_filter_that_no_one_asked_for_is_dropped_but_then_nothing_is_checked(ask):
    sql = "SELECT fee FROM berths WHERE owner_id = 2 AND boat = 'Petrel'"
    result = ask("What does owner 2 pay?", ASK, sql, sql, "They pay 80.20.")
    assert (result.assurance, result.evidence[0].rows) == ("unchecked", [[80.2]])


@pytest.mark.parametrize("garbled", ["It is 1,208.30.", "It is a lot.", "Gannet pays 1280.3."])
def test_a_sentence_that_loses_the_result_is_replaced(ask, garbled):
    assert ask("Total fees?", ASK, TOTAL, TOTAL, garbled).answer == "The answer is 1280.30."


def test_a_cell_that_cannot_be_read_rules_out_checked(ask, write):
    write("berths.csv", "boat,fee\n" + "a,10\n" * 9 + "b,1O\n")
    result = ask("Total fees?", ASK, TOTAL, TOTAL, "It is 90.")
    assert result.assurance == "unchecked" and "'1O'" in result.answer


def test_files_and_sheets_are_joined(ask, write):
    write("club.xlsx", documents.xlsx(Owners=[["Owner ID", "Town"], [1, "Oban"], [2, "Cork"]], Empty=[]))
    sql = "SELECT town FROM berths JOIN club USING (owner_id) ORDER BY fee DESC LIMIT 1"
    result = ask("Which town pays the top fee?", ASK, sql, sql, "Oban does.")
    assert (result.assurance, sorted(result.evidence[0].paths)) == ("checked", ["berths.csv", "club.xlsx"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("crew.docx", documents.docx("Crew", [["Role", "Days"], ["Cook", "4"], ["Mate", "9"]])),
        ("crew.md", "# Crew\n\n| Role | Days |\n|--|--:|\n| Cook | 4 |\n| Mate | 9 |\n\nEnd."),
    ],
    ids=["word", "markdown"],
)
def test_a_table_inside_a_document_is_queried(ask, write, name, content):
    write(name, content)
    sql = "SELECT sum(days) FROM crew"
    assert ask(f"Days in all, in {name}?", ASK, sql, sql, "13 days.").evidence[0].rows == [[13]]


def test_a_table_in_a_pdf_is_queried_but_never_checked(ask, write):
    write("crew.pdf", documents.pdf("The crew\nRole\tDays aboard\nShip's cook\t4\nMate\t9\nThat is all."))
    sql = "SELECT sum(days_aboard) FROM crew"
    result = ask("Days in all, in crew.pdf?", ASK, sql, sql, "13 days.")
    assert (result.evidence[0].rows, result.assurance) == ([[13]], "unchecked") and "layout" in result.answer


def test_many_rows_are_listed_by_code(ask, write):
    write("berths.csv", "boat,fee\n" + "".join(f"b{n},{n}\n" for n in range(40)))
    lines = ask("Which boats?", ASK, *["SELECT boat FROM berths"] * 2).answer.splitlines()
    assert (lines[0], lines[1], len(lines)) == ("There are 40 results. These are the first:", "- b0", 31)


def test_where_a_passage_matches_best_the_model_says_whether_a_table_suits(ask, write):
    write("rules.md", "The fee for a boat that stays late is doubled.")
    asked = "The fee for a boat that stays late?"
    read = ask(asked, ASK, "no", "Words: doubled\nAnswer: It is doubled.", "yes")
    queried = ask(asked, ASK, "yes", TOTAL, TOTAL, "1280.3")
    assert [result.evidence[0].kind for result in (read, queried)] == ["quote", "query"]


def test_documents_are_read_where_the_tables_give_nothing(ask, write):
    write("rules.md", "Dogs stay on a lead.")
    result = ask(
        "Petrel: dogs, owner, fee?", ASK, *["No."] * 4, "Words: on a lead\nAnswer: On a lead.", "yes"
    )
    assert result.evidence[0].path == "rules.md"


SALES = "region,code,status,amount\nNorth,A10,Not paid,0\nNorthwest,A11,Not paid,75\nSouth,B2,Paid,250\n"


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT count(*) FROM sales WHERE region = 'North' AND status = 'Paid'", [[0]]),
        ("SELECT sum(amount) FROM sales WHERE region = 'North'", [[0]]),
        ("SELECT sum(amount) FROM sales WHERE code = 'A1'", [[None]]),
        ("SELECT sum(amount) FROM sales -- don't add all\nWHERE region = 'South'; Done.", [[250]]),
    ],
)
def test_code_never_spoils_a_right_query(ask, write, sql, rows):
    write("sales.csv", SALES)
    worded = [] if rows == [[None]] else [f"It is {rows[0][0]}."]
    assert ask("Paid in North, South or A1, in sales.csv?", ASK, sql, sql, *worded).evidence[0].rows == rows


@pytest.mark.parametrize(
    ("sentence", "is_kept"),
    [
        ("Petrel pays 1200.1, and Tern II pays 80.2.", True),
        ("Petrel pays 80.2, and Tern II pays 1200.1.", False),
        ("Petrel pays 1200.1 million, and Tern II pays 80.2.", False),
    ],
)
def test_a_sentence_must_keep_each_figure_as_it_is_and_with_its_row(ask, sentence, is_kept):
    sql = "SELECT boat, fee FROM berths"
    assert (ask("Fees by boat?", ASK, sql, sql, sentence).answer == sentence) is is_kept


def test_rankings_in_opposite_order_do_not_agree(ask):
    rising = "SELECT boat FROM berths ORDER BY fee"
    result = ask("Rank the boats by fee.", ASK, rising, f"{rising} DESC", "No idea.")
    assert result.assurance == "not_found"


def test_a_figure_that_the_query_only_repeats_is_no_answer(ask):
    assert ask("Total fees?", ASK, *["SELECT 9999 FROM berths LIMIT 1"] * 4).assurance == "not_found"


def test_like_finds_a_text_in_any_letter_case(ask):
    sql = f"{TOTAL} WHERE boat like '%tERN%' AND boat NOT LIKE '%like%'"
    assert ask("What does tern pay?", ASK, sql, sql, "It pays 80.20.").evidence[0].rows == [[80.2]]
