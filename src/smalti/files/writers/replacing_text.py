"""Replaces whole words. In an Office file, new text takes the look of the first letter that it replaces."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from smalti.errors import UnsupportedFormat
from smalti.files.documents import is_document
from smalti.files.editing import SavedText
from smalti.files.formulas import SEPARATORS, without_formulas
from smalti.files.markup import Element, name_of
from smalti.files.writers.grids import fit_for_xml
from smalti.files.writers.packages import Parts, keep_spaces

_PARTS_WITH_TEXT = re.compile(
    r"(?:word/(?:document|header|footer|footnotes|endnotes)|ppt/(?:slides/slide|notesSlides/notesSlide))\d*\.xml"
)
Made = list[tuple[str, str]]
"""Each text that was replaced, with the paragraph that it stood in."""


def has_runs(path: Path) -> bool:
    return path.suffix.lower() in (".docx", ".pptx")


def pattern_for(olds: list[str]) -> re.Pattern[str]:
    """Any space matches any other. A word or a number never matches inside a longer one."""

    def whole(old: str) -> str:
        start = r"(?<![A-Za-z])" * old[0].isalpha() + r"(?<!\d)(?<!\d[.,])" * old[0].isdigit()
        end = r"(?![A-Za-z])" * old[-1].isalpha() + r"(?![.,]?\d)" * old[-1].isdigit()
        spelt = r"[^\S\n]+".join(map(re.escape, old.split()))
        return f"({start * old[0].isascii()}{spelt}{end * old[-1].isascii()})"

    return re.compile("|".join(map(whole, olds)))


def replace_text(source: Path, target: Path, replacements: Mapping[str, str]) -> Made:
    olds = sorted(replacements, key=len, reverse=True)
    pattern, made = pattern_for(olds), []
    if source.suffix.lower() != target.suffix.lower() or (is_document(source) and not has_runs(source)):
        raise UnsupportedFormat(
            f"Text can be replaced in Word, PowerPoint and text files, not in {source.name}."
        )
    if not has_runs(source):
        saved = SavedText.read(source)
        made = [(olds[(found.lastindex or 1) - 1], found[0]) for found in pattern.finditer(saved.text)]
        text = pattern.sub(lambda found: replacements[olds[(found.lastindex or 1) - 1]], saved.text)
        if separator := SEPARATORS.get(source.suffix.lower()):
            text = without_formulas(text, saved.text, separator)
        target.write_bytes(replace(saved, text=text).to_bytes())
        return made
    parts = Parts(source)
    for name in filter(_PARTS_WITH_TEXT.fullmatch, parts.names):
        root = parts.read(name)
        for pieces in _stretches(root):
            text = "".join(piece.text or "" for piece in pieces)
            for found in reversed(list(pattern.finditer(text))):
                old = olds[(found.lastindex or 1) - 1]
                _put(pieces, *found.span(), fit_for_xml(replacements[old]), is_word=name.startswith("word"))
                made.append((old, text))
                parts.edit(name, root)
    parts.save(target)
    return made


def _stretches(root: Element) -> Iterator[list[Element]]:
    """Word splits a phrase into runs wherever its look or its history changes."""
    pieces: list[Element] = []
    for element in root.iter("{*}p", "{*}t", "{*}tab", "{*}br"):
        if name_of(element) == "t":
            pieces.append(element)
        elif pieces:
            yield pieces
            pieces = []
    yield pieces


def _put(pieces: list[Element], start: int, end: int, new: str, *, is_word: bool) -> None:
    texts = [piece.text or "" for piece in pieces]
    for piece, text, offset in zip(pieces, texts, accumulate(map(len, texts), initial=0), strict=False):
        if offset < end and start < offset + len(text):
            piece.text, new = text[: max(start - offset, 0)] + new + text[end - offset :], ""
            if is_word:
                keep_spaces(piece)
