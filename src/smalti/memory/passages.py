"""A note's passages."""

from smalti.memory.transcripts import as_prose
from smalti.search.passages import packed, sentences_of


def passages_of(note_text: str) -> list[str]:
    text = as_prose(note_text)
    spans = packed(text, (sentence.span() for sentence in sentences_of(text)))
    return [text[start:end].strip() for start, end in spans]
