"""Adds cell styles to a workbook's own."""

import copy
from functools import cached_property

from smalti.files.markup import Element
from smalti.files.writers.packages import Parts, child
from smalti.files.writers.spreadsheets import HEADER_COLOUR

_PART = "xl/styles.xml"
_FIRST_OWN_FORMAT = 164


class Styles:
    """A style is known by its place in the list, as text."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._made: dict[tuple[str, str], str] = {}

    @cached_property
    def _root(self) -> Element:
        return self._parts.edit(_PART)

    @cached_property
    def header(self) -> str:
        fonts, fills = self._root.find("{*}fonts"), self._root.find("{*}fills")
        fonts.append(font := copy.deepcopy(fonts[0]))
        if font.find("{*}b") is None:
            child(font, "b", 0)
        child(
            child(child(fills, "fill"), "patternFill", patternType="solid"),
            "fgColor",
            rgb=f"FF{HEADER_COLOUR}",
        )
        return self._add(
            "0", fontId=_counted(fonts) - 1, fillId=_counted(fills) - 1, applyFont=1, applyFill=1
        )

    def is_general(self, style: str) -> bool:
        return self._format_of(style) == self._number_of("General")

    def like(self, style: str, number_format: str) -> str:
        if (style, number_format) not in self._made:
            number = self._number_of(number_format)
            is_same = self._format_of(style) == number
            self._made[style, number_format] = (
                style if is_same else self._add(style, numFmtId=number, applyNumberFormat=1)
            )
        return self._made[style, number_format]

    def _format_of(self, style: str) -> int:
        number = int(self._root.find("{*}cellXfs")[int(style)].get("numFmtId", 0))
        own = self._root.find(f"{{*}}numFmts/{{*}}numFmt[@numFmtId='{number}']")
        return (
            0 if own is not None and own.get("formatCode") == "General" else number
        )  # as LibreOffice has it

    def _number_of(self, code: str) -> int:
        if code == "General":
            return 0
        if (formats := self._root.find("{*}numFmts")) is None:
            formats = child(self._root, "numFmts", 0)
        known = {own.get("formatCode"): int(own.get("numFmtId")) for own in formats}
        if code not in known:
            known[code] = max([_FIRST_OWN_FORMAT - 1, *(int(own.get("numFmtId")) for own in formats)]) + 1
            child(formats, "numFmt", numFmtId=known[code], formatCode=code)
            _counted(formats)
        return known[code]

    def _add(self, like: str, **changes: int) -> str:
        styles = self._root.find("{*}cellXfs")
        styles.append(style := copy.deepcopy(styles[int(like)]))
        style.attrib.update({name: str(value) for name, value in changes.items()})
        return str(_counted(styles) - 1)


def _counted(listing: Element) -> int:
    listing.set("count", str(len(listing)))
    return len(listing)
