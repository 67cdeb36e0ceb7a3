"""Which ids and figures of a typed answer stand nowhere in its input."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from itertools import permutations
from typing import Any

from smalti.checks.numerals import Figure, figures_in, numbers_known_from
from smalti.checks.sourcing import is_an_id, stands_in, unsourced_in
from smalti.messages import media_in, request_index, to_json
from smalti.tools import Facts
from smalti.tools.schema import alternatives

Place = tuple[str | int, ...]

_DATE_OR_TIME = re.compile(r"\d{4}-\d\d(?:-\d\d\S*)?|\d\d?:\d\d\S*")
_MOST_OPERANDS = 30


def invented_values(answer: Any, schema: Mapping[str, Any], facts: Facts) -> list[Place]:
    """Asked only from memory or to invent, a model has no input, and its figures are left alone."""
    if media_in(facts.messages):
        return []
    given = f"{facts.user_text}\n{facts.results_text}".strip()
    has_input = _has_input(facts)
    source = f"{facts.messages[0].content}\n{given}\n{to_json(schema)}"
    known = numbers_known_from(source) | _one_step_from(given)
    invented: list[Place] = []
    for place, value, is_bounded in _values_in(answer, schema, ()):
        name = next((key for key in reversed(place) if isinstance(key, str)), "")
        if isinstance(value, str):
            is_a_code = value.isascii() and len(value.split()) == 1 and not _DATE_OR_TIME.fullmatch(value)
            has_no_source = is_a_code and not stands_in(value, source)
            is_invented = has_no_source and (
                is_an_id(name) or (has_input and any(unsourced_in(value, source)))
            )
        elif is_an_id(name):
            is_invented = has_input and abs(Decimal(str(value))) not in numbers_known_from(source)
        else:  # a rating, a chance and a count are the model's own to give
            figure = Figure("", abs(Decimal(str(value)).normalize() + 0))
            is_own = is_bounded or figure.is_small or figure.value <= 1
            is_invented = has_input and not is_own and not figure.is_among(known)
        invented += [place] if is_invented else []
    return invented


def _has_input(facts: Facts) -> bool:
    """The advice that follows a discarded answer is none."""
    start = request_index(facts.messages)
    replies = (n for n, message in enumerate(facts.messages) if n > start and message.role == "assistant")
    before = replace(facts, messages=facts.messages[: next(replies, None)])
    asked = facts.user_text.strip()
    return bool(facts.calls or before.results_text or figures_in(asked) or re.search("[\n:：]", asked))


def _one_step_from(text: str) -> set[Decimal]:
    numbers = [figure.value.scaleb(figure.exponent) for figure in figures_in(text)]
    pairs = permutations(numbers, 2) if len(numbers) <= _MOST_OPERANDS else ()
    return {sum(numbers, Decimal()), *(n for a, b in pairs for n in (a + b, abs(a - b), a * b))}


def _values_in(value: Any, schema: Any, place: Place) -> Iterator[tuple[Place, Any, bool]]:
    choices = alternatives(schema)
    if isinstance(value, dict):
        members = {key: member for choice in choices for key, member in choice.get("properties", {}).items()}
        for key, member in value.items():
            yield from _values_in(member, members.get(key), (*place, key))
    elif isinstance(value, list):
        items = next((choice["items"] for choice in choices if "items" in choice), None)
        for number, item in enumerate(value):
            yield from _values_in(item, items, (*place, number))
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield place, value, any("maximum" in choice for choice in choices)
