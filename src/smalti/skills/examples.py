"""The built-in tools' worked requests, which `guided` shows the model. Every run pays for their tokens."""

from typing import Any

from smalti.tools import Example, ExampleCall


def _call(name: str, result: str = "", /, **args: Any) -> ExampleCall:
    return ExampleCall(name, args, result)


SUMMARISING = [
    Example("What do I have here?", [[_call("read_file", path=".")]]),
    Example("日记.md 讲了些什么？", [[_call("summarise", path="日记.md")]]),
]

ASKING = [
    Example(
        "Nine crates of 16?", [[_call("calculator", "144", expression="9 * 16")]], "Nine crates hold 144."
    ),
    Example(
        "把“周三浇花”记到 备忘.txt",
        [[_call("write_file", "Saved as 备忘.txt", path="备忘.txt", content="周三浇花")]],
        "已保存为 备忘.txt。",
    ),
    Example("Work out the mean weight in parcels.csv.", [[_call("ask_files")]]),
    Example(
        "Put the heaviest weight in top.txt.",
        [
            [_call("ask_files", "It is 8.", question="What is the heaviest weight?")],
            [_call("write_file", path="top.txt", content="8")],
        ],
    ),
]

MAKING = [Example("Chart the fees in parcels.csv as fees.png.", [[_call("make_files")]])]

FIXING = [Example("test_clock.py is red. Mend the code.", [[_call("fix_code")]])]

CALCULATOR = [
    Example(
        "A ticket was sixty, and is now 25% dearer. What do 14 cost?",
        [[_call("calculator", expression="60 * (1 + 25 / 100) * 14")]],
    ),
]


def reading(reader: str) -> list[Example]:
    return [
        Example(
            "What will home/paint.txt cost us?",
            [
                [_call(reader, "Tins: 6\nPrice per tin: 29", path="home/paint.txt")],
                # No result is shown: a small model that is at a loss would give that figure as its own.
                [_call("calculator", expression="6 * 29")],
            ],
        ),
    ]


SEARCH = [
    Example(
        "My locker at the pool has slipped my mind.",
        [[_call("local_file_search", "sport.md: Pool locker: the blue one.", query="locker pool")]],
        "It is the blue one.",
    ),
]

TABLE = [
    Example(
        "How many in my parcels sheet are heavier than 9?",
        [[_call("table_analyzer", path="parcels.csv", where="weight > 9")]],
    ),
]

CONVERTER = [
    Example(
        "I need a lamp.json:\ncolour: green\nwatts: 9",
        [
            [
                _call(
                    "format_converter",
                    text="colour: green\nwatts: 9",
                    target_format="json",
                    output_filename="lamp.json",
                )
            ]
        ],
    ),
]

WRITING = [
    Example(
        "List these in kit.md:\nsaw\nglue",
        [[_call("write_file", "Saved as kit.md", path="kit.md", content="- saw\n- glue")]],
        "Saved as kit.md.",
    ),
]

EDITING = [
    Example(
        "In rota.txt, make it Friday, not Monday.",
        [[_call("edit_file", path="rota.txt", old="Monday", new="Friday")]],
    ),
]

PYTHON = [Example("Sort the letters of plum.", [[_call("run_python", code="print(sorted('plum'))")]])]
