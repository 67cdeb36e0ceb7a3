"""Replaces whole words. In an Office file, new text takes the look of the first letter that it replaces."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from smalti.errors import UnsupportedFormat
from smalti.files.documents import is_document
from smalti.files.editing import SavedText
from smalti.files.formulas import SEPARATORS, as_plain_cell
from smalti.files.markup import Element, name_of
from smalti.files.tables.records import open_records
from smalti.files.writers.grids import fit_for_xml
from smalti.files.writers.packages import Parts, keep_spaces
from smalti.text.language import HAN

_PARTS_WITH_TEXT = re.compile(
    r"(?:word/(?:document|header|footer|footnotes|endnotes)|ppt/(?:slides/slide|notesSlides/notesSlide))\d*\.xml"
)
_LETTER = rf"[^\W\d{HAN}]"
Made = list[tuple[str, str]]
"""Each text that was replaced, with the paragraph that it stood in."""


def has_runs(path: Path) -> bool:
    return path.suffix.lower() in (".docx", ".pptx")


def pattern_for(olds: list[str]) -> re.Pattern[str]:
    """Any space matches any other. A word or a number never matches inside a longer one."""

    def whole(old: str) -> str:
        start = f"(?<!{_LETTER})" * _is_a_letter(old[0]) + r"(?<!\d)(?<!\d[.,])" * old[0].isdigit()
        end = f"(?!{_LETTER})" * _is_a_letter(old[-1]) + r"(?![.,]?\d)" * old[-1].isdigit()
        return "(" + start + r"[^\S\n]+".join(map(re.escape, old.split())) + end + ")"

    return re.compile("|".join(map(whole, olds)))


def replace_text(source: Path, target: Path, replacements: Mapping[str, str]) -> Made:
    olds = sorted(replacements, key=len, reverse=True)
    pattern, made = pattern_for(olds), []
    if source.suffix.lower() != target.suffix.lower() or (is_document(source) and not has_runs(source)):
        raise UnsupportedFormat(
            f"Text can be replaced in Word, PowerPoint and text files, not in {source.name}."
        )
    if not has_runs(source):
        return _replace_in_plain_text(source, target, replacements)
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


def _replace_in_plain_text(source: Path, target: Path, replacements: Mapping[str, str]) -> Made:
    olds, saved = sorted(replacements, key=len, reverse=True), SavedText.read(source)
    pattern, made = pattern_for(olds), []

    def new_text(found: re.Match[str]) -> str:
        made.append(
            (
                old := olds[(found.lastindex or 1) - 1],
                found.string[max(found.start() - 40, 0) : found.end() + 40],
            )
        )
        return replacements[old]

    def new_cell(cell: re.Match[str]) -> str:
        old = cell[0] if cell[1] is None else cell[1].replace('""', '"')
        if (new := pattern.sub(new_text, old)) == old:
            return cell[0]
        new, needs_quotes = as_plain_cell(new), cell[1] is not None or {*new} & {*f'{separator}"\r\n'}
        return '"' + new.replace('"', '""') + '"' if needs_quotes else new

    if source.suffix.lower() in SEPARATORS:
        separator = open_records(source, None).delimiter
        text = re.sub(rf'"((?:[^"]|"")*)"|[^{re.escape(separator)}\r\n]+', new_cell, saved.text)
    else:
        text = pattern.sub(new_text, saved.text)
    target.write_bytes(replace(saved, text=text).to_bytes())
    return made


def _is_a_letter(character: str) -> bool:
    """Chinese has no spaces, so there a word may begin anywhere."""
    return bool(re.fullmatch(_LETTER, character))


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
