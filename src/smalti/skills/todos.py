"""A to-do list that the model keeps. It lives in the conversation, so it is resumed and compacted with it."""

from collections.abc import Sequence
from typing import Any

from smalti.errors import InvalidArgument
from smalti.messages import ToolMessage
from smalti.tools import Facts, tool

MOST_OPEN_TODOS = 40
_LONGEST_TODO = 200


def _view(output: dict[str, Any], request: str) -> str:
    lines = [f"{number}. {text}" for number, text in output["open"].items()]
    return "\n".join(["Still to do:", *lines]) if lines else "Nothing is left to do."


# Not read-only, so that two calls in one reply take turns.
@tool(view=_view, pinned=True, undoable=True, resumable=True, follow_up=["done"])
def todo(add: Sequence[str] = (), done: Sequence[int] = (), *, facts: Facts) -> dict[str, Any]:
    """Keep a to-do list for a long job: add items, and tick them off by number."""
    results = (m.result for m in reversed(facts.messages) if isinstance(m, ToolMessage) and m.name == "todo")
    before: dict[str, Any] = next(
        (result.output for result in results if result.output), {"open": {}, "added": 0}
    )
    items, added = dict(before["open"]), before["added"]
    for text in (" ".join(text.split())[:_LONGEST_TODO] for text in add):
        if text and text not in items.values():
            items[str(added := added + 1)] = text
    if unknown := [number for number in done if not 1 <= number <= added]:
        raise InvalidArgument(
            f"There is no item {unknown[0]}. The open ones are: {', '.join(items) or 'none'}."
        )
    items = {number: text for number, text in items.items() if int(number) not in done}
    if len(items) > MOST_OPEN_TODOS:
        raise InvalidArgument(f"The list holds at most {MOST_OPEN_TODOS} open items. Join some together.")
    return {"open": items, "added": added}
