import pytest

READ = 'read_file(path="a.txt")'


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        ("The deposit is 900.", "The deposit is 900.", "The deposit is 900 million."),
        ("The deposit is 900.", "The deposit is 900.", "The deposit is 900%."),
        ("In millions, sales were 900.", "Sales were 900 million.", "Sales were 900 billion."),
        ("押金是3万元。", "押金是30000元。", "押金是3元。"),
        ("押金是一万五。", "押金是15000。", "押金是15000或五百。"),
        ("The budget is 15k.", "The budget is 15,000.", "The budget is 15."),
        ("The rent is 1.250,50.", "The rent is 1,250.50.", "The rent is 1,250.50 thousand."),
        ("The fee is one hundred and fifty.", "The fee is 150.", "The fee is 150 or five hundred."),
        ("The balance is -250.", "The balance is -250.", "The balance is 250."),
        ("The lease ends on 2027-03-04.", "The lease ends on 2027/3/4.", "The lease ends on 2027-04-03."),
        ("Rent is 80. Water is 15.", "Rent is 80, and water is 15.", "Rent is 80, and water is 80."),
    ],
)
def test_the_same_digits_with_another_meaning_are_not_checked(ask, write, source, right, wrong):
    write("a.txt", source)
    assert [ask("Rent or 押金, in a.txt?", READ, said).assurance for said in (right, wrong)] == [
        "checked",
        "unchecked",
    ]


def test_a_figure_of_the_request_is_not_confirmed_against_the_file(ask, write):
    write("a.txt", "The deposit is 900. The rent is 1,200.")
    result = ask("Is the deposit 500? And the rent?", READ, "Yes, the deposit is 500, and the rent is 1,200.")
    assert result.assurance == "unchecked"


def test_a_question_about_a_kind_of_file_claims_no_change(ask):
    result = ask("What is robots.txt for?", said := "robots.txt guides crawlers.", calling="native")
    assert (result.answer, result.assurance) == (said, "unchecked")
