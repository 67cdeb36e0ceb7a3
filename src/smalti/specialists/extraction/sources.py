"""The part of a document that the model is shown, and the way back from a value to its words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path

from smalti.evidence import Quote
from smalti.files.documents.locating import phrases_of, scan_at, with_its_box
from smalti.search.passages import Passage
from smalti.specialists.extraction.fields import Cell, Field
from smalti.specialists.extraction.values import (
    Value,
    dates_in,
    decimal_mark_of,
    numbers_in,
    puts_the_day_first,
    words_in,
)

_CONTEXT_CHARS = 100
_SHARP = 0.9
UNCLEAR = "The scan is unclear here."


@dataclass(frozen=True)
class Excerpt:
    file: Path
    path: str
    """As the user knows the file."""
    passages: Sequence[Passage]

    @cached_property
    def text(self) -> str:
        return "".join(self._parts)

    @cached_property
    def _parts(self) -> list[str]:
        """A passage may end in the middle of a line, and the next one shown go on with it."""
        pages = [passage.page for passage in self.passages[1:]]
        return [
            passage.text + "\n" * (page != passage.page or not passage.text[-1:].isspace())
            for passage, page in zip(self.passages, [*pages, None], strict=False)
        ]

    def places_of(self, copied: str, field: Field) -> list[Value]:
        """A number or a date counts by its value, since a model respells what it copies."""
        if field.type == "text":
            return list(words_in(self.text, copied)) or list(words_in(self.text, copied.strip("\"'“”.。 ")))
        read = self._typed(copied, field)
        wanted = {text for one in read[:1] for text in (one.value, one.other) if text}
        is_same = _same_number if field.type == "number" else str.__eq__
        found = [
            one
            for one in self._typed(self.text, field)
            if any(is_same(a, b) for a in wanted for b in (one.value, one.other) if b)
        ]
        # With several numbers in it, there is no telling which was meant.
        return (
            sorted(found, key=lambda one: self.text[one.start : one.end] not in copied)
            if len(read) == 1
            else []
        )

    def line_of(self, place: Value) -> int:
        return self.text.count("\n", 0, place.start)

    def around(self, place: Value) -> str:
        """Its line. Where it stands alone there, its label may be on the line above."""
        start, end = self._line_span(place)
        if not any(map(str.isalpha, self.text[start : place.start])) and start:
            start = max(self.text.rfind("\n", 0, start - 1) + 1, start - _CONTEXT_CHARS)
        return self.text[start:end].strip()

    def cell_at(self, place: Value, field: Field) -> Cell:
        written, quote = self.text[place.start : place.end], self._quote(place)
        scan = scan_at(self.file, quote.page)
        is_unclear = scan and any(p.confidence < _SHARP for p in phrases_of(quote.text, scan, written))
        value, other, doubt = place.value, None, UNCLEAR if is_unclear else ""
        if place.other and field.type == "number":
            doubt = f"{written} may also mean {place.other}."
        elif scan and field.type == "number" and (pointed := self._with_lost_point(written)):
            doubt = f"{written} may also mean {pointed}."
        elif place.other:
            orders = {puts_the_day_first(self.text[date.start : date.end]) for date in self._dates} - {None}
            value, other = (
                (place.other if orders == {False} else value),
                (place.other if len(orders) != 1 else None),
            )
        quote = with_its_box(quote, self.file, written) if scan else quote
        return Cell(written=written, value=value, if_month_first=other, quote=quote, doubt=doubt)

    def _with_lost_point(self, written: str) -> str | None:
        """A faint decimal point is easily missed. The same digits may stand elsewhere with theirs."""
        if not (written.isdecimal() and len(written) > 2):
            return None
        found = re.search(rf"(?<![\d.,]){written[:-2]}[.,]{written[-2:]}(?!\d)", self.text)
        return found[0] if found else None

    def _typed(self, text: str, field: Field) -> list[Value]:
        dates = self._dates if text is self.text else dates_in(text)
        if field.type == "date":
            return dates
        dates = [
            date for date in dates if not text[date.start : date.end].isdecimal()
        ]  # 20250304 may be either
        numbers = numbers_in(text, decimal_mark_of(self.text))
        return [
            one for one in numbers if not any(date.start < one.end and one.start < date.end for date in dates)
        ]

    @cached_property
    def _dates(self) -> list[Value]:
        return dates_in(self.text)

    def _line_span(self, place: Value) -> tuple[int, int]:
        start, end = self.text.rfind("\n", 0, place.start) + 1, self.text.find("\n", place.end)
        return max(start, place.start - _CONTEXT_CHARS), min(
            end if end >= 0 else len(self.text), place.end + _CONTEXT_CHARS
        )

    def _quote(self, place: Value) -> Quote:
        start, end = self._line_span(place)
        passage, offset = next((p, at) for p, at in reversed(list(self._starts())) if at <= place.start)
        line = passage.line and passage.line + self.text.count("\n", offset, place.start)
        return Quote(path=self.path, text=self.text[start:end].strip(), page=passage.page, line=line)

    def _starts(self) -> Iterator[tuple[Passage, int]]:
        offset = 0
        for passage, part in zip(self.passages, self._parts, strict=True):
            yield passage, offset
            offset += len(part)


def _same_number(one: str, other: str) -> bool:
    """A model leaves out the sign of a discount."""
    return Decimal(one).copy_abs() == Decimal(other).copy_abs()
