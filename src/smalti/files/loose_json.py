"""JSON from text that has one reading: JSON itself, a Python literal, or "key: value" lines."""

import ast
import contextlib
import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from smalti.errors import InvalidArgument

_BULLET = re.compile(r"^[-*+•]\s+")


def plain_lines(text: str) -> list[str]:
    """Without blank ones, and without their bullets."""
    return [_BULLET.sub("", line.strip()) for line in text.splitlines() if line.strip()]


def as_json(text: str) -> str:
    try:
        value = json.loads(text, object_pairs_hook=_without_duplicates)
        return json.dumps(value, ensure_ascii=False, indent=2, allow_nan=False)
    except InvalidArgument:
        raise
    except (ValueError, RecursionError) as error:
        if re.match(r"""\s*(\{|\[\s*[{\["'\d])""", text):
            with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return json.dumps(
                    ast.literal_eval(text.strip()), ensure_ascii=False, indent=2, allow_nan=False
                )
            raise InvalidArgument(f"The text begins like JSON but is not valid JSON: {error}.") from None
    return json.dumps(
        _without_duplicates([_key_and_value(line) for line in plain_lines(text)]),
        ensure_ascii=False,
        indent=2,
    )


def _key_and_value(line: str) -> tuple[str, str]:
    key, *value = re.split("[:：]", line, maxsplit=1)
    if not value or not key.strip():
        raise InvalidArgument(f'For JSON each line must read "key: value", and {line[:60]!r} does not.')
    return key.strip(), value[0].strip()


def _without_duplicates(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    for key, uses in Counter(key for key, _ in pairs).most_common(1):
        if uses > 1:
            raise InvalidArgument(f"The key {key!r} appears {uses} times. Give each key once.")
    return dict(pairs)
