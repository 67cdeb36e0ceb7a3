import pytest

from smalti.memory.relevance import bears_on
from smalti.memory.statements import relation

CASES = {
    "same": [
        ("My dog is called Biscuit.", "my dog's name is Biscuit"),
        ("The gate code is 4471.", "Remember that the gate code is 4471."),
        ("我的猫叫豆豆。", "请记住，我的猫叫豆豆"),
    ],
    "replaces": [
        ("My dog is called Biscuit.", "My dog is called Pepper."),
        ("My dog is called Biscuit.", "Actually, my dog's name is Pepper."),
        ("The office wifi password is maple-42.", "The wifi password changed to cedar-77."),
        ("I live in York.", "I moved to Leeds last month."),
        ("My sister lives in Bergen.", "My sister now lives in Oslo."),
        ("Our standup is at 9:30.", "The standup has moved to 10:15."),
        ("My favourite colour is teal.", "Correction: my favourite colour is orange."),
        ("My manager is Priya.", "My new manager is Tomas."),
        ("The project deadline is 14 March.", "The project deadline was postponed to 28 March."),
        (
            "The staging server runs on port 8443.",
            "Sorry, I was wrong, the staging server runs on port 9443.",
        ),
        ("My daughter's birthday is on 3 June.", "My daughter's birthday is 3 July, not June."),
        ("My gym locker is number 218.", "Update: my gym locker is number 305 now."),
        ("Our monthly rent is 950 euros.", "Our rent went up to 1020 euros."),
        ("I drive a Skoda.", "I sold the Skoda, I drive a Volvo now."),
        ("The freezer is set to 18 degrees.", "Actually, the freezer is set to -18 degrees."),
        ("The price is $50.", "Actually, the price is €50."),
        ("I use C++.", "Actually, I use C#."),
        ("My blood type is B.", "Actually, my blood type is A."),
        ("The wifi password is Hunter2.", "Actually, the wifi password is hunter2."),
        ("My flight leaves at 18:40.", "My flight was rescheduled to 21:05."),
        ("I prefer window seats.", "I changed my mind: I prefer aisle seats."),
        ("我女儿叫小雨。", "刚才打错了，我女儿叫小雪。"),
        ("我的快递一般放在东门驿站。", "我的快递现在放在西门驿站。"),
        ("我平时喝美式咖啡。", "我现在改喝拿铁咖啡了。"),
        ("我的目标体重是 65 公斤。", "我的目标体重调整为 62 公斤。"),
        ("I eat meat.", "I no longer eat meat."),
        ("The price is 3.5 euros.", "The price is now 5.3 euros."),
        ("The meeting is on Monday.", "The meeting is now on Tuesday."),
        ("我的猫叫豆豆。", "更正一下，我的猫叫球球。"),
        ("我住在杭州。", "我搬到成都了。"),
        ("我住在杭州。", "我现在住在苏州。"),
        ("家里的门禁密码是 7315。", "门禁密码改成 8862 了。"),
        ("我们的组会在周三下午。", "组会改到周五下午了。"),
        ("我最喜欢的水果是芒果。", "其实我最喜欢的水果是荔枝。"),
        ("我的导师是王老师。", "我的导师换成李老师了。"),
        ("我的工位在 12 楼。", "我的工位现在在 17 楼。"),
        ("论文的截止日期是 5 月 20 日。", "论文截止日期推迟到 6 月 8 日了。"),
        ("我对花生过敏。", "之前说错了，我对虾过敏，不是花生。"),
        ("我的车牌号是浙A3K519。", "我换车了，新的车牌号是浙B7M206。"),
        ("我们用的数据库是 MySQL。", "我们的数据库已经换成 PostgreSQL 了。"),
        ("我每个月的预算是 3500 元。", "我每个月的预算调到 4200 元了。"),
    ],
    "may_conflict": [
        ("The alarm is on.", "The alarm is off now."),
        ("Dr. Lee is my dentist.", "Actually, Dr. Kim is my dentist."),
        ("I live in York.", "I live in Leeds."),
        ("My favourite colour is teal.", "My favourite colour is orange."),
        ("我的猫叫豆豆。", "我的猫叫球球。"),
    ],
    "adds": [
        ("I like tea.", "I like coffee."),
        ("My sister is a nurse.", "My sister now lives in Oslo."),
        ("My sister works at Acme.", "My sister moved to Oslo."),
        ("I am allergic to nuts.", "I am also allergic to shellfish."),
        ("我喜欢咖啡。", "我也喜欢绿茶。"),
    ],
    "unrelated": [
        ("My dog is called Biscuit.", "My cat is called Tom."),
        ("My sister lives in Oslo.", "Actually my brother lives in Oslo."),
        ("Room 12 is free.", "Room 14 is free."),
        ("My sister is a nurse.", "My sister's friend is a nurse."),
        ("I am Ada.", "I moved to Leeds."),
        ("我的猫叫豆豆。", "我的狗叫球球。"),
        ("家里的门禁密码是 7315。", "公司的门禁密码改成 8862 了。"),
    ],
}
BOTH_TRUE = [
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


def test_the_users_wording_shows_a_correction_that_the_fact_does_not():
    assert relation("I live in York.", "I live in Leeds.", "I was wrong, I live in Leeds") == "replaces"
    assert (
        relation("Tom is a nurse.", "Tom is a father.", "Update the README, and note Tom is a father.")
        != "replaces"
    )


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
