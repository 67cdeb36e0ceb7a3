"""Cuts text into sentences, and packs those into passages."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from smalti.files.documents import Document
from smalti.files.tables.in_documents import tables_in
from smalti.search.words import sought_words, words_of

Span = tuple[int, int]

PASSAGE_BYTES = 480
"""In bytes, since a Chinese character says about as much as three letters."""
_TABLE_BYTES = 1000
"""A row says little without its neighbours, so a table is cut less often."""
_SENTENCE = re.compile(
    r"\S.{0,400}?(?:[。！？；]{1,6}[”’」）]?|[.!?](?<![DMS][rst].)(?<!Mrs.)(?<!Prof.)[\"')]?(?=\s)|$)"
    r"|\S.{0,400}",
    re.MULTILINE,
)
_WRAPPED_LINE = re.compile(
    r"^((?=.{55}|[^\x00-\x7f]{15})[^|\n]*[^\s.。!?！？:：])\n(?=[^\s#*|>•-])(?!\d+[.)] )", re.M
)
_NO_FULL_STOP = re.compile(r"\.(?:(?<=\b[A-Z].)|(?<=^\d.)|(?<=^\d\d.)|(?= [a-z]))", re.MULTILINE)
_TABLE_ROW = re.compile(r"^(?=.* \| ).+", re.MULTILINE)
_PARAGRAPH_END = re.compile(r"\n\s*\n")


@dataclass(frozen=True)
class Passage:
    text: str
    """As it stands in its file. A file's passages, joined, are its whole text."""
    line: int | None = None
    """The first, in a text file."""
    page: int | None = None
    header: str = ""
    """Of the table that it goes on with."""


def sentences_of(text: str) -> list[re.Match[str]]:
    return list(_SENTENCE.finditer(text))


def sentence_spans(text: str) -> list[Span]:
    """In a file's text, where a sentence may be wrapped over lines, and hold initials."""
    unwrapped = _NO_FULL_STOP.sub("·", _WRAPPED_LINE.sub(r"\1 ", text))  # the length stays the same
    unbroken = _TABLE_ROW.sub(lambda row: re.sub("[.!?。！？；]", "·", row[0]), unwrapped)
    return [sentence.span() for sentence in sentences_of(unbroken)]


def best_sentence(text: str, query: str) -> str:
    """The first of those that have the most of the query's words."""
    sought = {*sought_words(query)}
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    return max(sentences, key=lambda sentence: len(sought.intersection(words_of(sentence))), default="")


def packed(text: str, pieces: Iterable[Span], most_bytes: int = PASSAGE_BYTES) -> Iterator[Span]:
    start = end = 0
    for piece_start, piece_end in pieces:
        if end and len(text[start:piece_end].encode(errors="replace")) > most_bytes:
            yield start, end
            start = piece_start
        end = piece_end
    if end:
        yield start, end


def passages_in(document: Document, *, has_lines: bool) -> Iterator[Passage]:
    text, line = document.text, 1
    pages: list[tuple[int, int | None]] = [*document.pages] or [(0, None)]
    for (start, page), (end, _) in pairwise([*pages, (len(text), None)]):
        for part, header in _cut(text[start:end]):
            yield Passage(part, line if has_lines else None, page, header)
            line += part.count("\n")


def _cut(text: str) -> Iterator[tuple[str, str]]:
    """Each part, with the header of the table that it goes on with."""
    headers: dict[int, str] = {0: ""}
    done = 0
    for table in tables_in(text):
        headers |= dict.fromkeys(_prose_starts(text, done, table.start), "")
        body = text[table.start : table.end]
        rows = (row.span() for row in re.finditer(".+", body))
        for start, _ in packed(body, rows, _TABLE_BYTES):
            headers[table.start + start] = table.header if start else ""
        done = table.end
    headers |= dict.fromkeys(_prose_starts(text, done, len(text)), "")
    for start, end in pairwise([*sorted(headers), len(text)]):
        if start < end:
            yield text[start:end], headers[start]


def _prose_starts(text: str, start: int, end: int) -> Iterator[int]:
    """A paragraph begins a passage, unless the one before is short, as a heading is."""
    for stop in [*(found.end() for found in _PARAGRAPH_END.finditer(text, start, end)), end]:
        part = text[start:stop]
        if stop == end or len(part.encode(errors="replace")) > PASSAGE_BYTES / 2:
            yield from (start + first for first, _ in packed(part, sentence_spans(part)))
            start = stop
