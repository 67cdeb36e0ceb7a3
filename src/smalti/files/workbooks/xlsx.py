"""What the fast reader passes over in an .xlsx file: formats, errors, looks, and formulas without a value."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple
from zipfile import ZipFile

from smalti.files.looks import Look, spelt_out
from smalti.files.markup import Element, attributes_of, is_switched_on, parsed, streamed
from smalti.files.workbooks.displays import BUILT_IN_FORMATS, Mark, Marks, display_of, shows_a_date

_CHUNK_BYTES, _OVERLAP_BYTES = 2**20, 100
_LOOKS = re.compile(rb"strike|vertAlign")
_ERROR = re.compile(rb"""t=["']e["']""")
_FORMULA = re.compile(rb"[<:]f[ >]")
_BARE_FORMULA = re.compile(rb"f>\s*<(?:/|(?:\w+:)?v\s*(?:/>|></))")
_SCRIPTS = {"superscript": Look.RAISED, "subscript": Look.LOWERED}


class Formula(NamedTuple):
    row: int
    column: int
    text: str
    number_format: str

    @property
    def is_a_date(self) -> bool:
        return shows_a_date(self.number_format)


class Package:
    """Parsing a sheet is slow, so its bytes are first searched for a sign that it is needed."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._names = {name.lower(): name for name in archive.namelist()}
        self._book = self._part("xl/workbook.xml")
        links = [attributes_of(link) for link in self._part("xl/_rels/workbook.xml.rels")]
        targets = {k["Id"]: posixpath.normpath(posixpath.join("/xl", k["Target"]))[1:] for k in links if k}
        sheets = map(attributes_of, self._book.iterfind(".//{*}sheet"))
        self.sheets = {sheet["name"]: targets[sheet["id"]] for sheet in sheets}

    @property
    def defined_names(self) -> dict[str, str]:
        return {name.get("name"): name.text or "" for name in self._book.iterfind(".//{*}definedName")}

    def marks(self, sheet: str) -> Marks:
        displays: dict[str, Mark] = {s: d for s, code in self._formats.items() if (d := display_of(code))}
        displays |= (struck := dict.fromkeys(self._struck_styles(), Look.STRUCK))
        in_use = re.compile(rf"""s=["'](?:{"|".join(displays)})["']""".encode())
        if not (self._marked_strings or self._holds(self.sheets[sheet], _ERROR, in_use, _LOOKS)):
            return
        for number, cells in self._rows(sheet):
            marks: dict[int, Mark] = {}
            for column, cell in cells:
                if (kind := cell.get("t")) == "e":
                    mark: Mark | None = cell.findtext("{*}v")
                elif kind == "s":
                    mark = (self._marked_strings and self._marked_strings.get(cell.findtext("{*}v"))) or None
                elif kind == "inlineStr":
                    mark = _with_looks(cell)
                else:
                    mark = displays.get(cell.get("s", "0"))
                if mark := mark or struck.get(cell.get("s", "0")):
                    marks[column] = mark
            yield number, marks

    def formulas_without_a_value(self, sheet: str) -> Iterator[Formula]:
        """A program that cannot calculate stores nothing, or stores 0 and asks the next one to calculate."""
        wants_it = attributes_of(self._book.find("{*}calcPr")).get("fullCalcOnLoad") in ("1", "true")
        if not self._holds(self.sheets[sheet], _FORMULA if wants_it else _BARE_FORMULA):
            return
        for number, cells in self._rows(sheet):
            for column, cell in cells:
                if (formula := cell.findtext("{*}f")) is not None:
                    value = cell.findtext("{*}v")
                    if (not value and cell.get("t") != "str") or (wants_it and value in ("0", "", None)):
                        yield Formula(number, column, formula, self._formats.get(cell.get("s", "0"), ""))

    def _struck_styles(self) -> list[str]:
        styles = self._part("xl/styles.xml")
        fonts = enumerate(styles.iterfind("{*}fonts/{*}font"))
        struck = {str(n) for n, font in fonts if is_switched_on(font.find("{*}strike"))}
        return [
            str(n) for n, s in enumerate(styles.iterfind("{*}cellXfs/{*}xf")) if s.get("fontId") in struck
        ]

    @cached_property
    def _formats(self) -> dict[str, str]:
        styles = self._part("xl/styles.xml")
        own = {int(f.get("numFmtId")): f.get("formatCode") for f in styles.iterfind("{*}numFmts/{*}numFmt")}
        used = (int(style.get("numFmtId", 0)) for style in styles.iterfind("{*}cellXfs/{*}xf"))
        return {str(n): own.get(code) or BUILT_IN_FORMATS.get(code, "") for n, code in enumerate(used)}

    @cached_property
    def _marked_strings(self) -> dict[str, str]:
        name = "xl/sharedstrings.xml"
        if not self._holds(name, _LOOKS):
            return {}
        with self._archive.open(self._names[name]) as part:
            return {
                str(n): text for n, item in enumerate(streamed(part, "si")) if (text := _with_looks(item))
            }

    def _rows(self, sheet: str) -> Iterator[tuple[int, Iterator[tuple[int, Element]]]]:
        number = 0
        with self._archive.open(self._names[self.sheets[sheet].lower()]) as part:
            for row in streamed(part, "row"):
                number = int(row.get("r") or number + 1)
                yield number - 1, cells_of(row)

    def _holds(self, name: str, *signs: re.Pattern[bytes]) -> bool:
        if name.lower() not in self._names:
            return False
        with self._archive.open(self._names[name.lower()]) as part:
            text = b""
            for chunk in iter(partial(part.read, _CHUNK_BYTES), b""):
                text = text[-_OVERLAP_BYTES:] + chunk
                if any(sign.search(text) for sign in signs):
                    return True
        return False

    def _part(self, name: str) -> Element:
        return parsed(self._archive.read(self._names[name]) if name in self._names else b"<absent/>")


def cells_of(row: Element) -> Iterator[tuple[int, Element]]:
    column = 0
    for cell in row.iterchildren("{*}c"):
        letters = cell.get("r", "").rstrip("0123456789")
        column = 0 if letters else column + 1
        for letter in letters:
            column = column * 26 + ord(letter.upper()) - 64
        yield column - 1, cell


def _with_looks(string: Element) -> str:
    """Empty if it is plain throughout."""
    runs = [(run.findtext("{*}t") or "", _look_of(run)) for run in string.iter("{*}r")]
    return "".join(spelt_out(runs)) if any(look is not Look.PLAIN for _, look in runs) else ""


def _look_of(run: Element) -> Look:
    if is_switched_on(run.find("{*}rPr/{*}strike")):
        return Look.STRUCK
    return _SCRIPTS.get(attributes_of(run.find("{*}rPr/{*}vertAlign")).get("val", ""), Look.PLAIN)
