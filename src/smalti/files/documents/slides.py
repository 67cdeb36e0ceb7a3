"""A PowerPoint deck: text, groups, tables, charts and the speaker's notes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pptx import Presentation
from pptx.oxml import parse_xml
from pptx.shapes.group import GroupShape

from smalti.files.documents.base import Document, office_parts, table_row
from smalti.files.documents.equations import on_one_line
from smalti.files.limits import check_pages, damaged_file
from smalti.files.looks import Look, spelt_out
from smalti.files.markup import Element
from smalti.files.workbooks.displays import display_of, shows_a_date
from smalti.files.workbooks.values import as_text, date_numbered

_DRAWING = "http://schemas.openxmlformats.org/drawingml/2006/main"


def read_slides(path: Path) -> Document:
    check_pages(path, sum(bool(re.fullmatch(r"ppt/slides/[^/]+", part)) for part in office_parts(path)))
    try:
        slides = [list(filter(str.strip, _slide_lines(slide))) for slide in Presentation(str(path)).slides]
    except Exception as error:  # the library lets through whatever a missing or broken part causes
        raise damaged_file(path, error) from error
    texts = ["\n".join([f"[Slide {number}]", *lines]) for number, lines in enumerate(slides, 1) if lines]
    return Document("\n\n".join(texts).replace("\v", "\n"), {"slide_count": len(slides)})


def _slide_lines(slide: Any) -> Iterator[str]:
    _spell_out(slide.element)
    title = slide.shapes.title
    for shape in sorted(slide.shapes, key=lambda shape: shape != title):
        yield from _shape_lines(shape)
    notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if notes is not None and notes.text.strip():
        _spell_out(slide.notes_slide.element)
        yield f"[Spoken] {notes.text}"


def _spell_out(slide: Element) -> None:
    for choice in slide.findall(".//{*}AlternateContent/{*}Choice"):
        if (shape := choice.find("{*}sp")) is not None:  # one with an equation, which the library passes over
            choice.getparent().addprevious(shape)
    for equation in slide.findall(f".//{{{_DRAWING}}}p/{{*}}m"):
        run = parse_xml(f'<r xmlns="{_DRAWING}" equation="yes"><t/></r>')
        run[0].text = "; ".join(map(on_one_line, equation.iter("{*}oMath")))
        equation.getparent().replace(equation, run)
    for paragraph in slide.iter(f"{{{_DRAWING}}}p"):
        texts = paragraph.findall("{*}r/{*}t")
        runs = [(text.text or "", _look_of(text.getparent())) for text in texts]
        for element, text in zip(texts, spelt_out(runs), strict=True):
            element.text = text


def _look_of(run: Element) -> Look:
    if run.get("equation"):
        return Look.EQUATION
    settings: Any = next((found.attrib for found in run.iterchildren("{*}rPr")), {})
    if settings.get("strike", "noStrike") != "noStrike":
        return Look.STRUCK
    shift = float(settings.get("baseline", "0").rstrip("%"))
    return Look.RAISED if shift > 0 else Look.LOWERED if shift < 0 else Look.PLAIN


def _shape_lines(shape: Any) -> Iterator[str]:
    if isinstance(shape, GroupShape):
        for member in shape.shapes:
            yield from _shape_lines(member)
    elif shape.has_text_frame:
        yield shape.text_frame.text
    elif getattr(shape, "has_table", False):
        yield from (table_row(cell.text for cell in row.cells) for row in shape.table.rows)
    elif getattr(shape, "has_chart", False):
        yield from _chart_lines(shape.chart)


def _chart_lines(chart: Any) -> Iterator[str]:
    if chart.has_title and chart.chart_title.has_text_frame:
        yield chart.chart_title.text_frame.text
    try:
        for plot in chart.plots:
            yield table_row(["", *(_shown(name, plot._element, "cat") for name in plot.categories)])
            for series in plot.series:
                yield table_row(["", *(x.text or "" for x in series._element.iterfind("{*}xVal//{*}v"))])
                yield table_row([series.name, *(_shown(v, series._element, "val") for v in series.values)])
    except (ValueError, NotImplementedError):
        yield "[A chart whose figures cannot be read]"  # the library lacks some kinds, such as 3-D ones


def _shown(value: str | float | None, holder: Element, part: str) -> str:
    """In the number format of that part of a chart, which the library does not offer."""
    text = "" if value is None else as_text(str(value) if isinstance(value, str) else value)
    code = holder.findtext(f".//{{*}}{part}//{{*}}formatCode", "")
    if not re.fullmatch(r"-?\d{1,15}(\.\d+)?", text):
        return text
    if shows_a_date(code) and 0 < float(text) < 1e6:
        return as_text(date_numbered(float(text)))
    return display.show(text) if (display := display_of(code)) else text
