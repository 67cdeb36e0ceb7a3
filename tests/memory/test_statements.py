import pytest

from smalti.memory.relevance import bears_on
from smalti.memory.statements import relation

CASES = {
    "same": [
        ("My dog is called Biscuit.", "my dog is called Biscuit"),
        ("The gate code is 4471.", "Remember that the gate code is 4471."),
        ("我的猫叫豆豆。", "请记住，我的猫叫豆豆"),
    ],
    "replaces": [
        ("The gate code is 4471.", "The gate code changed to 9020."),
        ("Our standup is at 9:30.", "Our standup is at 10:15."),
        ("The project deadline is 14 March.", "The project deadline is 28 March."),
        ("My gym locker is 218.", "Update: my gym locker is 305 now."),
        ("The freezer is 18 degrees.", "Actually, the freezer is -18 degrees."),
        ("The price is 3.5 euros.", "The price is now 5.3 euros."),
        ("Rent: $950", "Rent: $1,020"),
        ("门禁密码是 7315。", "门禁密码改成8862了。"),
        ("我的预算是 3500 元。", "其实我的预算是 4200 元。"),
    ],
    "may_conflict": [
        ("The alarm is on.", "The alarm is off now."),
        ("Dr. Lee is my dentist.", "Actually, Dr. Kim is my dentist."),
        ("I live in York.", "I live in Leeds."),
        ("My cousin lives in Hull.", "My cousin has moved to Bath."),
        ("I eat meat.", "I no longer eat meat."),
        ("The gate code is 4471.", "The gate code is not 4471."),
        ("The price is $50.", "Actually, the price is €50."),
        ("I use C++.", "Actually, I use C#."),
        ("The wifi password is Hunter.", "The wifi password is hunter."),
        ("My favourite colour is teal.", "My favourite colour is orange."),
        ("我的猫叫豆豆。", "我的猫叫球球。"),
    ],
    "adds": [
        ("My sister is a nurse.", "My sister lives in Oslo."),
        ("我妹妹是护士。", "我妹妹住在南京。"),
    ],
    "unrelated": [
        ("My dog is called Biscuit.", "My cat is called Tom."),
        ("I am Ada.", "I moved to Leeds."),
        ("我的猫叫豆豆。", "我的狗叫球球。"),
    ],
}
BOTH_TRUE = [
    ("One of my kids is 7.", "One of my kids is 12."),
    ("Invoice: 1041 is unpaid.", "Invoice: 1042 is unpaid."),
    ("Sam is a 2019 winner.", "Sam is a 2021 winner."),
    ("漏水的是3号房。", "漏水的是5号房。"),
    ("Vitamin A dose is 700 micrograms.", "Vitamin D dose is 15 micrograms."),
    ("My son is 7.", "Update: my son is 120 cm."),
    ("I am allergic to peanuts.", "Actually, I am allergic to shellfish."),
    ("我喜欢咖啡。", "我喜欢改装车。"),
    ("The shop is closed on 25 December.", "The shop is closed on 26 December."),
    ("The gate code is 4471.", "At the office, the gate code is 9020."),
    ("王老师在 3 月出差。", "王老师在 5 月出差。"),
    ("My sister is a nurse.", "My sister is now a vegetarian."),
    ("My sister is a nurse.", "Actually my sister is 34."),
    ("My sister plays chess.", "My sister now eats meat."),
    ("My sister earns 40000.", "My sister now runs 5 km."),
    ("I am allergic to nuts.", "I am allergic to shellfish."),
    ("My sister's dog is Rex.", "My dog is now Max."),
    ("Revenue was 5 million in 2023.", "Revenue was 7 million in 2024."),
    ("Anna is fluent in French.", "Anna is fluent in German."),
    ("The office is open on Monday.", "The office is open on Friday."),
    ("I am allergic to peanuts.", "I am now allergic to shellfish."),
    ("我对花生过敏。", "我现在对海鲜过敏。"),
    ("The staging server password is abc.", "The server password is now xyz."),
    ("My friend is Ann.", "My friend is Bob."),
    ("I visited York.", "I visited Leeds."),
    ("Room 12 costs 40.", "Room 14 costs 55."),
    ("The home wifi password is oak-1.", "The office wifi password changed to elm-2."),
    ("The wifi password is oak-1.", "The guest wifi password is elm-2."),
    ("The guest wifi password is oak-1.", "The wifi password is elm-2."),
    ("Ann owes Bob 20.", "Bob owes Ann 30."),
    ("I am a teacher.", "Actually I am left-handed."),
    ("My son is 7.", "My son is in class 2."),
    ("My car is red and needs new tyres by March.", "Actually my car is blue."),
    ("我对花生过敏。", "我对虾过敏。"),
    ("我妹妹是护士。", "我妹妹现在住在南京。"),
    ("我住在杭州。", "其实我在腾讯工作。"),
]


@pytest.mark.parametrize(
    ("old", "new", "expected"), [(*pair, name) for name, pairs in CASES.items() for pair in pairs]
)
def test_how_a_new_fact_stands_to_an_old_one(old, new, expected):
    assert relation(old, new) == expected


@pytest.mark.parametrize(("old", "new"), BOTH_TRUE)
def test_what_may_still_be_true_is_never_replaced(old, new):
    assert relation(old, new) not in ("replaces", "same")


def test_the_users_wording_shows_a_conflict_and_replaces_nothing():
    old, new = "I live in York.", "I live near the coast in Fife."
    assert (relation(old, new), relation(old, new, f"Actually, {new}")) == ("adds", "may_conflict")


@pytest.mark.parametrize(("chance", "expected"), [(0.99, "replaces"), (0.6, "may_conflict"), (0.01, "adds")])
def test_only_a_model_that_is_sure_replaces(chance, expected):
    assert relation("I live in York.", "I live in Leeds.", chance_outdated=chance) == expected


def test_the_model_can_keep_what_looks_like_a_new_figure():
    assert relation("The exam is on 3 May.", "The exam is on 9 May.", chance_outdated=0) == "may_conflict"


def test_a_sentence_that_says_more_is_kept_whatever_the_model_says():
    old = "My car is red and needs new tyres."
    assert relation(old, "My car is blue.", chance_outdated=1) == "may_conflict"


@pytest.mark.parametrize(
    ("passage", "asked", "expected"),
    [
        ("My dog is called Biscuit.", "What is my dog's name?", True),
        ("Our monthly rent is 950 euros.", "How much rent do we pay?", True),
        ("My favourite colour is teal.", "What colour do I like best?", True),
        ("I am vegetarian.", "Suggest three dinners for next week that a vegetarian would enjoy.", True),
        ("我的狗叫豆豆。", "我家狗的名字是什么？", True),
        ("我最喜欢的水果是芒果。", "我最爱吃什么水果？", True),
        ("我住在杭州。", "我住在哪个城市？", True),
        ("The project deadline is 14 March.", "What is 14 * 17?", False),
        (
            "My gym locker is number 218.",
            "Count the number of rows in sales.csv with a price above 3.",
            False,
        ),
        ("我每个月的预算是 3500 元。", "计算 23 乘以 17。", False),
        ("我的导师是王老师。", "帮我读一下报告，总结三条要点。", False),
    ],
)
def test_a_stray_word_does_not_make_a_passage_relevant(passage, asked, expected):
    assert bears_on(passage, asked) is expected
