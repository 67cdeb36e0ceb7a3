"""Worked requests for the prompt. A small model follows an example far better than it follows a rule."""

from smalti.tools import Example, ExampleCall


def _calculate(expression: str, result: str) -> ExampleCall:
    return ExampleCall("calculator", {"expression": expression}, result)


CALCULATOR = [
    Example(
        "A ticket was 80, and now it is 25% dearer. What do three cost?",
        [[_calculate("80 * (1 + 25 / 100) * 3", "300")]],
        "They cost 300.",
    ),
]

FILE_READER = [
    Example(
        "What will the paint in home/paint.txt cost us?",
        [
            [ExampleCall("file_reader", {"path": "home/paint.txt"}, "Tins: 6\nPrice per tin: 29")],
            [_calculate("6 * 29", "174")],
        ],
        "It will cost 174.",
    ),
    Example(
        "Who signed lease.md, and what is 52 + 39?",
        [
            [
                ExampleCall("file_reader", {"path": "lease.md"}, "Signed by the agency."),
                _calculate("52 + 39", "91"),
            ]
        ],
        "The agency signed it, and 52 + 39 is 91.",
    ),
]

SEARCH = [
    Example(
        "Which locker did they give me at the pool?",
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
        "I saved it as lamp.json.",
    ),
]
