"""Finds a PDF's raised, lowered and struck text. The format has no such notions, only places and lines."""

import re
from collections.abc import Iterator

import pypdfium2
from pypdfium2 import raw

from smalti.files.looks import Look, spelt_out

Box = tuple[float, float, float, float]
"""Left, bottom, right and top."""

_DIGITS_IN_A_WORD = (re.compile(r"\S\d+"), re.compile(r"\S(?:\r\n[-−]?|[-−])\d+"))
_THICKEST_LINE = 2.5


def spell_out(
    text: str, page: pypdfium2.PdfPage, layer: pypdfium2.PdfTextPage, rules: list[Box]
) -> list[str]:
    """What stands for each character of the text."""
    looks = dict(_scripts(text, layer)) | dict.fromkeys(_struck(layer, [*rules, *_rules(page)]), Look.STRUCK)
    if not looks:
        return list(text)
    characters = list(text)
    for place in looks:
        for start in (place - 2, place + 1):  # PDFium takes the shift for the end of a line
            if start > 0 and text[start : start + 2] == "\r\n" and _follows(layer, start - 1, start + 2):
                characters[start : start + 2] = "", ""
    return spelt_out([(character, looks.get(n, Look.PLAIN)) for n, character in enumerate(characters)])


def _scripts(text: str, layer: pypdfium2.PdfTextPage) -> Iterator[tuple[int, Look]]:
    """Only digits are looked at: they are what changes a figure, and each look is slow."""
    for found in (found for digits in _DIGITS_IN_A_WORD for found in digits.finditer(text)):
        _, bottom, _, top = layer.get_charbox(found.start(), loose=True)
        for place in reversed(range(found.start() + 1, found.end())):
            _, own_bottom, _, own_top = layer.get_charbox(place, loose=True)
            shift = (own_bottom - bottom) / ((top - bottom) or 1)
            is_smaller = own_top - own_bottom < 0.9 * (top - bottom)
            if text[place] == "\n" or not (is_smaller and (0.2 < shift < 0.9 or -0.6 < shift < -0.03)):
                break
            yield place, Look.RAISED if shift > 0 else Look.LOWERED


def _follows(layer: pypdfium2.PdfTextPage, before: int, after: int) -> bool:
    _, bottom, right, top = layer.get_charbox(before, loose=True)
    left, next_bottom, _, next_top = layer.get_charbox(min(after, layer.count_chars() - 1), loose=True)
    return bool(abs(left - right) < top - bottom and next_bottom < top and bottom < next_top)


def _rules(page: pypdfium2.PdfPage) -> Iterator[Box]:
    for number in range(raw.FPDFPage_CountObjects(page)):
        if raw.FPDFPageObj_GetType(drawn := raw.FPDFPage_GetObject(page, number)) == raw.FPDF_PAGEOBJ_PATH:
            left, bottom, right, top = pypdfium2.PdfObject(drawn, page=page).get_bounds()
            if top - bottom < _THICKEST_LINE < right - left:
                yield left, bottom, right, top


def _struck(layer: pypdfium2.PdfTextPage, rules: list[Box]) -> Iterator[int]:
    """A line that begins and ends inside the text. A chart's grid, or a table's border, goes on beyond it."""
    for left, bottom, right, top in rules:
        height = (bottom + top) / 2
        first, last = (layer.get_index(x, height, 3, 0) for x in (left + 2.5, right - 2.5))
        if first is not None and last is not None:
            _, low, _, high = layer.get_charbox(first, loose=True)
            if 0.3 < (height - low) / ((high - low) or 1) < 0.65:
                yield from range(first, last + 1)
