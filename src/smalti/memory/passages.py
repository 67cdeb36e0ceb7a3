"""Cuts a note into sentences, and packs those into passages."""

import re

from smalti.memory.transcripts import as_prose

_SENTENCE = re.compile(
    r"\S.{0,400}?(?:[。！？；]{1,6}[”’」）]?|(?<![DMS][rst])[.!?][\"')]?(?=\s)|$)|\S.{0,400}", re.MULTILINE
)
_PASSAGE_BYTES = 480
"""In bytes, since a Chinese character says about as much as three letters."""


def sentences_of(text: str) -> list[re.Match[str]]:
    return list(_SENTENCE.finditer(text))


def passages_of(note_text: str) -> list[str]:
    text = as_prose(note_text)
    passages: list[str] = []
    start = end = 0
    for sentence in sentences_of(text):
        if end and len(text[start : sentence.end()].encode()) > _PASSAGE_BYTES:
            passages.append(text[start:end].strip())
            start = sentence.start()
        end = sentence.end()
    return [*passages, text[start:end].strip()] if end else []
