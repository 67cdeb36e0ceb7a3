"""Which worked requests the prompt shows. A small model follows an example far better than a rule."""

from collections.abc import Mapping

from smalti.tools import Example, ExampleCall, Tool

_WITHOUT_TOOLS = Example("Which planet is the largest?", [], "Jupiter.")

# For when no tool brings any. These tools are invented, and the grammar keeps them out of reach.
_OF_ANY_TOOLS = (
    Example(
        "Are there any figs left, and any limes?",
        [[ExampleCall("stock", {"item": "fig"}, "12"), ExampleCall("stock", {"item": "lime"}, "0")]],
        "There are 12 figs and no limes.",
    ),
    Example(
        "How old is the author of book K-88?",
        [
            [ExampleCall("find_book", {"code": "K-88"}, '{"title": "Tides", "author_id": 35}')],
            [ExampleCall("find_author", {"author_id": 35}, '{"name": "Anon", "age": 61}')],
        ],
        "The author is 61.",
    ),
    Example(
        "It is too dark in the hall.",
        [[ExampleCall("switch_lamp", {"room": "hall", "on": True}, "Lamp 4 is on.")]],
        "Lamp 4 in the hall is on now.",
    ),
)


def examples_for(tools: Mapping[str, Tool]) -> list[Example]:
    examples = [
        example
        for tool in tools.values()
        for example in tool.options.examples
        if example.superseded_by not in tools
        and all(call.name in tools for step in example.steps for call in step)
    ]
    if all(example.is_aside for example in examples):
        examples += _OF_ANY_TOOLS
    # The last examples weigh most, and the very last must use a tool.
    examples.insert(max(len(examples) - 2, 0), _WITHOUT_TOOLS)
    return examples
