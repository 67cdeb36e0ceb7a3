"""The prompts that ask what the user means. Their examples are invented."""

from smalti.specialists.prompt import Prompt

KINDS = {
    "lookup": "find, count or work out something from the user's files, tables, notes or own affairs",
    "trivia": "a question of general knowledge",
    "math": "arithmetic on numbers that are all in the request",
    "overview": "retell a whole document briefly",
    "translate": "translate or reword a text that it gives",
    "chat": "greeting, advice or creative writing",
    "save": "make, change, move or convert a file or a chart, or fix code",
    "run": "run a program",
    "browse": "list the files",
    "remember": "the user tells a fact to keep, and asks nothing",
}


def to_sort(request: str, before: str = "") -> str:
    return (f'Before: "{before}"\n' if before else "") + f'Request: "{request}"\nIts kind?'


SORT_REQUEST = Prompt(
    "tell the kind of request",
    "\n".join(
        ["Name the kind of each request. Do not carry it out.", *(f"{k}: {v}" for k, v in KINDS.items())]
    ),
    [
        (to_sort("is my locker monthly or what"), "lookup"),
        (to_sort("Which planet is the largest?"), "trivia"),
        (to_sort("Work out the variance of the weights. Use parcels.csv."), "lookup"),
        (to_sort("A ticket is sixty. What do 14 cost?"), "math"),
        (to_sort("上一篇日记大概讲了什么？"), "overview"),
        (to_sort("查一下我的文件：老桥是哪一年建的？"), "lookup"),
        (to_sort("Put the heaviest weight in top.txt."), "save"),
        (to_sort("用法语怎么说：健身房周一关门。"), "translate"),
        (to_sort("Sum that up in a line.", before="What does the gym charge?"), "chat"),
        (to_sort("And in June?", before="How many parcels went in May?"), "lookup"),
        (to_sort("Who painted the chapel ceiling? Go by my papers."), "lookup"),
        (to_sort("What files do I have here?"), "browse"),
        (to_sort("Good morning!"), "chat"),
        (to_sort("把 rota.txt 里的周一改成周五"), "save"),
        (to_sort("By the way, our van is in bay 7 now."), "remember"),
        (to_sort("九十二的平方是多少"), "math"),
        (to_sort("快递费总共花了多少钱"), "lookup"),
        (to_sort("Try out clock.py."), "run"),
        (to_sort("I would like a graph of the fees."), "save"),
        (to_sort("If the gym gets 5% dearer, what will I pay?"), "lookup"),
    ],
    most_tokens=3,
)

WANTS_A_CHANGE = Prompt(
    "tell whether a change is asked for",
    "Does the request ask for this file to be written or changed? Reading it, or working something out from it, is no "
    "change. Reply yes or no.",
    [
        ("Request: What does rota.txt say about Friday?\nMust rota.txt be written to?", "no"),
        ("Request: Add up the fees and put them in fees.xlsx.\nMust fees.xlsx be written to?", "yes"),
        ("Request: Work out the total weight. Use parcels.csv.\nMust parcels.csv be written to?", "no"),
        ("Request: 把 价目.md 里的 12 元改成 15 元\nMust 价目.md be written to?", "yes"),
        (
            "Request: Is the fee in terms.pdf right, or should it be changed?\nMust terms.pdf be written to?",
            "no",
        ),
        ("Request: The loop in clock.py is off by one. Mend it.\nMust clock.py be written to?", "yes"),
        ("Request: 看看 账本.csv，总结一下\nMust 账本.csv be written to?", "no"),
    ],
    most_tokens=2,
)

WHAT_IS_TO_CHANGE = Prompt(
    "tell whether a test is to change",
    "What does the user want changed: the code, or the test itself? A test that fails means the code, unless the user "
    "says that the test is at fault.",
    [
        ('Request: "Get test_rota.py green."', "code"),
        ('Request: "test_rota.py expects the old rate. Bring it up to date."', "test"),
        ('Request: "test_fees.py 跑不过，修一下"', "code"),
        ('Request: "在 test_fees.py 里加一个用例"', "test"),
        ('Request: "Fix the failing test."', "code"),
    ],
    most_tokens=2,
)

WHENCE_THE_VALUES = Prompt(
    "tell where the values come from",
    "Where do the answer's values come from? given: a text or the user's records. own: your knowledge, judgement or invention.",
    [
        ('Request: "Pull out the details: Kestrel Vans, paid 35 on 9 May."', "given"),
        ('Request: "Name 3 rivers, with their lengths."', "own"),
        ('Request: "查一下我的会员号"', "given"),
        ('Request: "编一个 30 岁左右的角色"', "own"),
    ],
    most_tokens=2,
)


def to_judge(request: str) -> str:
    return f'Message: "{request}"\nIts kind?'


TELLS_A_FACT = Prompt(
    "tell whether the user states a fact",
    "Name the kind of each message. Do not reply to it.\n"
    "fact: it states or corrects a fact about the user's life or work, and at most asks for it to be kept\n"
    "request: it wants something found, worked out, written or done, however tersely\n"
    "chat: a greeting, thanks, a feeling or a remark about the conversation",
    [
        (to_judge("Our van is parked in bay 7."), "fact"),
        (to_judge("locker fee last year"), "request"),
        (to_judge("我家的猫叫豆豆。"), "fact"),
        (to_judge("Thanks, that was quick."), "chat"),
        (to_judge("I need the total of the parcel fees."), "request"),
        (to_judge("Sorry, choir is at eight, not seven."), "fact"),
        (to_judge("还没付钱的包裹"), "request"),
        (to_judge("今天好累啊"), "chat"),
        (to_judge("仓库钥匙改放保安室了。"), "fact"),
        (to_judge("A ticket is sixty. Work out fourteen."), "request"),
        (to_judge("Forget where the van is."), "request"),
        (to_judge("I play the oboe."), "fact"),
        (to_judge("That is wrong."), "chat"),
        (to_judge("帮我记着，车位是七号。"), "fact"),
        (to_judge("把值班表里的周一改成周五"), "request"),
    ],
    most_tokens=2,
)

WAS_SAID = Prompt(
    "tell whether the conversation holds the answer",
    "Does the conversation so far already state what the question asks for? Reply yes or no.",
    [
        ("My dog is called Biscuit.\nWhat a good name.\n\nQuestion: What is my dog called?", "yes"),
        ("What did the vet cost in May?\nIt cost 80.\n\nQuestion: And in June?", "no"),
        ("谁负责仓库？\n夜班组负责。\n\nQuestion: 他们几点上班？", "no"),
        ("食堂几点开门？\n七点开门，九点关门。\n\nQuestion: 你刚才说几点关门？", "yes"),
    ],
    most_tokens=2,
)

STAND_ALONE = Prompt(
    "make the question stand alone",
    "Rewrite the last request so that it can be understood without what went before. If it already can, copy it. "
    "Keep its language, and do not answer it.",
    [
        (
            "Before: What did the vet cost in May?\nAnswer: It cost 80.\nLast: And in June?",
            "What did the vet cost in June?",
        ),
        ("Before: 谁负责仓库？\nAnswer: 夜班组负责。\nLast: 食堂几点开门？", "食堂几点开门？"),
    ],
    most_tokens=100,
)

_PARCEL_TABLE, _STOCK_TABLE = (
    "Table parcels.csv: sent, courier, weight, fee, paid",
    "Table 进货.xlsx: 日期, 供应商, 品名, 金额",
)

TABLE_FITS = Prompt(
    "tell whether a table suits the question",
    "Is the question answered by counting, adding up or looking up the rows of this table? Reply yes or no.",
    [
        (f"{_PARCEL_TABLE}\nQuestion: which courier cost us most?", "yes"),
        (f"{_PARCEL_TABLE}\nQuestion: What is the heaviest parcel that the rules allow?", "no"),
        (f"{_STOCK_TABLE}\nQuestion: 上个月进货花了多少", "yes"),
        (f"{_STOCK_TABLE}\nQuestion: 仓库的租金是多少？", "no"),
        (f"{_PARCEL_TABLE}\nQuestion: 还有几个包裹没付钱", "yes"),
        (f"{_STOCK_TABLE}\nQuestion: When does the courier's contract end?", "no"),
    ],
    most_tokens=2,
)

WHICH_FILE = Prompt(
    "choose the file",
    "Reply with the name of the file that the request means.",
    [
        ("trips.md\ngym.pdf\nRequest: Sum up the locker terms.", "gym.pdf"),
        ("日记-3月9日.md\n日记-3月2日.md\ngym.pdf\nRequest: 最新的日记讲了什么？", "日记-3月9日.md"),
    ],
    most_tokens=100,
)


def to_spread(paths: str, question: str) -> str:
    return f"Files: {paths}\nRequest: {question}"


_LEASES, _NOTES = "lease-1.pdf, lease-2.pdf, lease-3.pdf", "送货单1.jpg, 送货单2.jpg, 送货单3.jpg"
_ESSAYS = "Rivers.pdf, Mills.md, Wool.docx"

FACT_OR_TALLY = Prompt(
    "tell whether every file must be read",
    "The user keeps these files. Say what the request needs. fact: one fact, which some file may state. tally: the files "
    "themselves are to be ranked, counted or added up.",
    [
        (to_spread(_LEASES, "Which lease runs out first?"), "tally"),
        (to_spread(_ESSAYS, "From my papers: which river is the longest?"), "fact"),
        (to_spread(_NOTES, "第二张送货单是哪天的？"), "fact"),
        (to_spread(_NOTES, "这些单子一共多少钱？"), "tally"),
        (
            to_spread(
                "gym.pdf, vans.txt, choir.md", "Going by all of my files, what kinds of van can be hired?"
            ),
            "fact",
        ),
        (to_spread("0412.png, 0413.png, 0420.png", "How many of the tickets cost over 20?"), "tally"),
        (to_spread("古塔.docx, 渡轮.md, 泳池.pdf", "查一下资料，城里一共有多少座塔？"), "fact"),
        (to_spread(_LEASES, "What is the rent for Mill Lane?"), "fact"),
        (to_spread(_ESSAYS, "How many mills were built in the 1800s?"), "fact"),
    ],
    most_tokens=2,
)
