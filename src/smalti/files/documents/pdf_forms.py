"""What was typed or marked on a PDF: form fields, text boxes and strikes, which are not in its text layer."""

import ctypes
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pypdfium2
from pypdfium2 import raw

from smalti.files.documents.pdf_looks import Box

_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


@dataclass(frozen=True)
class Entry:
    name: str
    value: str
    box: Box
    is_a_tick: bool = False

    def __str__(self) -> str:
        return f"{self.name}: {self.value}" if self.name else self.value


@dataclass
class Annotations:
    entries: list[Entry] = field(default_factory=list)
    strikes: list[Box] = field(default_factory=list)


def annotations_on(page: pypdfium2.PdfPage) -> Annotations:
    found = Annotations()
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        kind, rectangle = raw.FPDFAnnot_GetSubtype(annotation), raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(annotation, rectangle)
        box = rectangle.left, rectangle.bottom, rectangle.right, rectangle.top
        if kind == raw.FPDF_ANNOT_WIDGET:
            found.entries.append(_entry(page.pdf.formenv, annotation, box))
        elif kind == raw.FPDF_ANNOT_FREETEXT:
            found.entries.append(Entry("", _text(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"), box))
        elif kind == raw.FPDF_ANNOT_STRIKEOUT:
            found.strikes += _lines_of(annotation)
        raw.FPDFPage_CloseAnnot(annotation)
    found.entries = [entry for entry in found.entries if entry.value]
    return found


def fill_in(
    characters: list[str], text: str, layer: pypdfium2.PdfTextPage, entries: list[Entry]
) -> list[Entry]:
    """Puts each value beside its printed label, and returns those that have none."""
    words = [(word, _box_of(layer, word)) for word in re.finditer(r"\S+", text)] if entries else []
    alone, entries = [], sorted(entries, key=lambda entry: entry.box[0])
    # A form has its labels above its fields, or below them. That which fits more fields is taken.
    layouts = (
        [
            [place for word, box in words for place in _places_by(entry, word, box, is_below)]
            for entry in entries
        ]
        for is_below in (False, True)
    )
    for entry, places in zip(entries, max(layouts, key=lambda found: sum(map(bool, found))), strict=True):
        if not places:
            alone.append(entry)
        elif (best := min(places))[2]:
            characters[best[1]] = f"{entry.value} {characters[best[1]]}"
        else:
            characters[best[1]] += f" {entry.value}"
    return alone


def _places_by(
    entry: Entry, word: re.Match[str], box: Box, is_below: bool
) -> Iterator[tuple[float, int, bool]]:
    """How far the word is, the character that the value would join, and whether it would go in front."""
    left, bottom, right, top = entry.box
    height = box[3] - box[1]
    if bottom <= (box[1] + box[3]) / 2 <= top:
        if box[0] < left:
            yield max(left - box[2], 0), word.end() - 1, False
        elif entry.is_a_tick:
            yield (box[0] - right) / 2, word.start(), True
    elif (
        box[0] < right
        and box[2] > left
        and -height / 2 < (bottom - box[3] if is_below else box[1] - top) < height
    ):
        yield 1000 - box[2] / 1000, word.end() - 1, False  # only if no label is on its line


def _box_of(layer: pypdfium2.PdfTextPage, word: re.Match[str]) -> Box:
    left, bottom, _, top = layer.get_charbox(word.start(), loose=True)
    return left, bottom, layer.get_charbox(word.end() - 1, loose=True)[2], top


def _entry(form: Any, widget: Any, box: Box) -> Entry:
    if not form:  # some programs drop the form when they merge files, and keep its fields
        name, value = (_text(raw.FPDFAnnot_GetStringValue, widget, key) for key in (b"T", b"V"))
        return Entry(name, value, box)
    name = _text(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    name = name or _text(raw.FPDFAnnot_GetFormFieldName, form, widget)
    if raw.FPDFAnnot_GetFormFieldType(form, widget) in _TICKED:
        return Entry(name, "[x]" if raw.FPDFAnnot_IsChecked(form, widget) else "[ ]", box, is_a_tick=True)
    options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
    chosen = [n for n in options if raw.FPDFAnnot_IsOptionSelected(form, widget, n)]
    labels = ", ".join(_text(raw.FPDFAnnot_GetOptionLabel, form, widget, n) for n in chosen)
    return Entry(name, labels or _text(raw.FPDFAnnot_GetFormFieldValue, form, widget), box)


def _lines_of(strike: Any) -> Iterator[Box]:
    for number in range(raw.FPDFAnnot_CountAttachmentPoints(strike)):
        raw.FPDFAnnot_GetAttachmentPoints(strike, number, corners := raw.FS_QUADPOINTSF())
        across, up = ([getattr(corners, f"{axis}{n}") for n in range(1, 5)] for axis in "xy")
        yield min(across), min(up), max(across), max(up)


def _text(getter: Callable[..., int], *arguments: Any) -> str:
    """PDFium is asked twice: for the length, and then for the text."""
    buffer = ctypes.create_string_buffer(size := getter(*arguments, None, 0))
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw.decode("utf-16-le", "replace").rstrip("\0").split())
