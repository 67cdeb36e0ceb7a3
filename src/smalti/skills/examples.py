"""The built-in tools' worked requests, which `guided` shows the model."""

from smalti.tools import Example, ExampleCall


def _calculate(expression: str, result: str) -> ExampleCall:
    return ExampleCall("calculator", {"expression": expression}, result)


CALCULATOR = [
    Example(
        "A ticket was one hundred and sixty, and now it is 25% dearer. What do 14 cost?",
        [[_calculate("160 * (1 + 25 / 100) * 14", "2800")]],
        "They cost 2800.",
    ),
]


def reading(reader: str) -> list[Example]:
    return [
        Example(
            "What will the paint in home/paint.txt cost us?",
            [
                [ExampleCall(reader, {"path": "home/paint.txt"}, "Tins: 6\nPrice per tin: 29")],
                [_calculate("6 * 29", "174")],
            ],
            "It will cost 174.",
        ),
        Example(
            "Who signed lease.md, and what is 52 + 39?",
            [
                [
                    ExampleCall(reader, {"path": "lease.md"}, "Signed by the agency."),
                    _calculate("52 + 39", "91"),
                ]
            ],
            "The agency signed it, and 52 + 39 is 91.",
        ),
        Example(
            "Go through old/menu.txt for me.",
            [[ExampleCall(reader, {"path": "old/menu.txt"}, "Error: File not found: old/menu.txt.")]],
            "old/menu.txt was not found.",
        ),
    ]


SEARCH = [
    Example(
        "They gave me a locker at the pool, and it has slipped my mind.",
        [[ExampleCall("local_file_search", {"query": "locker pool"}, "diary/may.md: Pool locker is B7.")]],
        "Your locker is B7 (diary/may.md).",
    ),
]

TABLE = [
    Example(
        "What is the heaviest weight in my parcels sheet?",
        [
            [
                ExampleCall(
                    "table_analyzer",
                    {"path": "parcels.csv"},
                    "8 rows, 2 columns: id, weight\nweight: min 2, max 31, mean 11, total 88",
                )
            ]
        ],
        "The heaviest weight is 31.",
    ),
]

CONVERTER = [
    Example(
        "I need a lamp.json:\ncolour: green\nwatts: 9",
        [
            [
                ExampleCall(
                    "format_converter",
                    {
                        "text": "colour: green\nwatts: 9",
                        "target_format": "json",
                        "output_filename": "lamp.json",
                    },
                    "Saved as lamp.json",
                )
            ]
        ],
        "lamp.json is saved.",
    ),
]

WRITING = [
    Example(
        "I need a lamp.json:\ncolour: green",
        [[ExampleCall("write_file", {"path": "lamp.json", "content": '{"colour": "green"}'})]],
    ),
]

EDITING = [
    Example(
        "In rota.txt, make it Friday, not Monday.",
        [[ExampleCall("edit_file", {"path": "rota.txt", "old": "Monday", "new": "Friday"})]],
    ),
]

PYTHON: list[Example] = []
