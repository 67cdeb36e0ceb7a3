"""Checks a JSON Schema that someone else wrote, and values against it. jsonschema loads only when needed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from smalti.errors import UsageError
from smalti.tools.flattening import check_depth
from smalti.tools.schema import Schema


class _Reading(NamedTuple):
    draft: Any
    flaw: str | None


class OutsideSchema:
    def __init__(self, schema: Schema) -> None:
        self.written = schema

    def check(self) -> None:
        if flaw := self._reading.flaw:
            raise UsageError(f"That is not a JSON Schema: {flaw[:200]}.")

    def problems_of(self, value: Any) -> list[str]:
        """The first few ways in which the value breaks the schema."""
        from referencing.exceptions import Unresolvable

        errors = islice(self._validator.iter_errors(value), 5)
        try:
            return [": ".join([*map(str, error.path), error.message[:200]]) for error in errors]
        except Unresolvable as error:
            raise UsageError(
                f"The schema refers to {error.ref}, which it does not hold. Put that under $defs."
            ) from None
        except re.error as error:
            raise UsageError(f"The schema has a pattern that cannot be read: {error}.") from None
        except RecursionError:
            raise UsageError("The schema refers to itself without end. Give it a type.") from None

    @cached_property
    def _reading(self) -> _Reading:
        """In the draft that it names, or else the newest that it is valid in: few tools name theirs."""
        from jsonschema import Draft4Validator, Draft7Validator, Draft202012Validator
        from jsonschema.validators import validator_for

        check_depth(self.written)
        drafts = [Draft202012Validator, Draft7Validator, Draft4Validator]
        unknown: Any = None
        named = isinstance(self.written.get("$schema"), str) and validator_for(self.written, default=unknown)
        flawed = []
        for draft in [named] if named else drafts:
            error = next(draft(_rules_of(draft)).iter_errors(self.written), None)
            if error is None:
                return _Reading(draft, None)
            flawed.append(_Reading(draft, error.message))
        return flawed[0]

    @cached_property
    def _validator(self) -> Any:
        from jsonschema.validators import extend
        from referencing import Registry

        draft = extend(self._reading.draft, {"pattern": _check_pattern})  # type: ignore[no-untyped-call]
        return draft(self.written, registry=Registry())  # empty, so that a `$ref` to a URL is never fetched


def _rules_of(draft: Any) -> Schema:
    """An old draft lets anything stand under the newer keywords, which are read here all the same."""
    rules: Schema = draft.META_SCHEMA
    if "$vocabulary" in rules:
        return rules
    newer = {
        "$ref": {"type": "string"},
        "$defs": {"type": "object", "additionalProperties": {"$ref": "#"}},
        "prefixItems": {"type": "array", "items": {"$ref": "#"}},
    }
    unnamed = {key: value for key, value in rules.items() if key not in ("id", "$id")}  # so "#" is this copy
    return unnamed | {"properties": rules["properties"] | newer}


def _check_pattern(validator: Any, pattern: str, value: Any, schema: Schema) -> Iterator[Exception]:
    """Patterns are JavaScript's, and `regex` reads more of those than `re` does, such as `\\p{L}`."""
    import regex
    from jsonschema import ValidationError

    with suppress(regex.error, TimeoutError):
        if isinstance(value, str) and not regex.search(pattern, value, timeout=1):
            yield ValidationError(f"{value!r} does not match {pattern!r}")
