"""Rewrites a Word file's XML, so that what its looks and tracked changes mean is in its plain text."""

import io
import re
from pathlib import Path
from zipfile import ZipFile

from lxml import etree

from smalti.files.documents.equations import on_one_line
from smalti.files.documents.word_numbering import Numbering
from smalti.files.documents.word_signs import spell_signs
from smalti.files.looks import Look, spelt_out
from smalti.files.markup import Element, attributes_of, is_switched_on, name_of, parsed

_TEXT_PARTS = re.compile(r"word/(?:document|header|footer|footnotes|endnotes)\d*\.xml")
_LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_SCRIPTS = {"superscript": Look.RAISED, "subscript": Look.LOWERED, "baseline": Look.PLAIN}
_MOST_COLUMNS = 63  # Word's own limit
_LEAST_SHIFT = 4  # in half points
_MOST_SHIFTED_CHARS = 4  # longer text is shifted only to line it up

Styles = dict[str, list[Element]]
"""Each style's settings for text, and then those of the styles that it builds on."""


def with_plain_meaning(path: Path) -> io.BytesIO:
    with ZipFile(path) as original, ZipFile(copy := io.BytesIO(), "w") as plain:
        names = [name for name in original.namelist() if name.endswith((".xml", ".rels"))]
        of_styles, of_numbers = (
            parsed(original.read(name) if name in names else b"<absent/>")
            for name in ("word/styles.xml", "word/numbering.xml")
        )
        styles, numbering = _styles_with_a_look(of_styles), Numbering(of_numbers, of_styles)
        for name in names:
            markup = original.read(name)
            if _TEXT_PARTS.fullmatch(name):
                markup = _rewritten(parsed(markup), styles, numbering)
            plain.writestr(name, markup)
    return copy


def _styles_with_a_look(root: Element) -> Styles:
    known = {attributes_of(style).get("styleId", ""): style for style in root.iter("{*}style")}
    styles: Styles = {}
    for name, style in known.items():
        line = [style]
        while len(line) < 20 and (base := attributes_of(line[-1].find("{*}basedOn")).get("val")) in known:
            line.append(known[base])
        styles[name] = [settings for member in line for settings in member.iterchildren("{*}rPr")]
    return {name: settings for name, settings in styles.items() if _look(settings, "") is not Look.PLAIN}


def _rewritten(root: Element, styles: Styles, numbering: Numbering) -> bytes:
    word = root.tag.removesuffix(name_of(root))
    gone = [row for row in root.iter(f"{word}tr") if row.find(f"{word}trPr/{word}del") is not None]
    for element in [*gone, *root.iter(f"{word}moveFrom", f"{word}del")]:
        element.getparent().remove(element)
    spell_signs(root, word)
    _keep_columns(root, word)
    for equation in list(root.iter("{*}oMath")):
        run = etree.Element(f"{word}r", equation="yes")
        etree.SubElement(run, f"{word}t").text = on_one_line(equation)
        if name_of(equation.getparent()) == "oMathPara" and equation.getnext() is not None:
            run[0].text += "; "
        equation.getparent().replace(equation, run)
    for paragraph in root.iter(f"{word}p"):
        of_paragraph = styles.get(attributes_of(paragraph.find("{*}pPr/{*}pStyle")).get("val", ""), [])
        texts = [t for t in paragraph.iter(f"{word}t") if next(t.iterancestors(f"{word}p")) is paragraph]
        runs = [
            (t.text or "", _look_of_run(t.getparent(), t.text or "", styles, of_paragraph)) for t in texts
        ]
        for element, text in zip(texts, spelt_out(runs), strict=True):
            element.text = text
        if texts and (label := numbering.next_label(paragraph)) is not None:
            texts[0].text = f"{label} {texts[0].text}"
            etree.strip_elements(
                paragraph.find(f"{word}pPr"), f"{word}numPr"
            )  # or it would be numbered twice
    # The reader asks for the namespace of links even in a file that has none.
    etree.cleanup_namespaces(root, {"r": _LINKS}, keep_ns_prefixes=[*filter(None, root.nsmap), "r"])
    return bytes(etree.tostring(root))


def _keep_columns(root: Element, word: str) -> None:
    """A row may begin in a later column, and a form wraps its cells in controls."""
    for skipped in root.iterfind(f".//{word}trPr/{word}gridBefore"):
        for _ in range(min(int(attributes_of(skipped).get("val", 0)), _MOST_COLUMNS)):
            etree.SubElement(cell := etree.Element(f"{word}tc"), f"{word}p")
            skipped.getparent().addnext(cell)
    for control in root.findall(f".//{word}tr/{word}sdt"):
        for cell in control.findall(f"{word}sdtContent/{word}tc"):
            control.addprevious(cell)
        control.getparent().remove(control)


def _look_of_run(run: Element, text: str, styles: Styles, of_paragraph: list[Element]) -> Look:
    if run.get("equation"):
        return Look.EQUATION
    of_style = styles.get(attributes_of(run.find("{*}rPr/{*}rStyle")).get("val", ""), [])
    return _look([*run.iterchildren("{*}rPr"), *of_style, *of_paragraph], text)


def _look(layers: list[Element], text: str) -> Look:
    """The first layer that has a setting decides it."""
    settings = {name_of(setting): setting for layer in reversed(layers) for setting in layer}
    if is_switched_on(settings.get("vanish")):
        return Look.HIDDEN
    if is_switched_on(settings.get("strike")) or is_switched_on(settings.get("dstrike")):
        return Look.STRUCK
    shift = attributes_of(settings.get("position")).get("val", "")
    if re.fullmatch(r"-?\d+", shift) and abs(int(shift)) >= _LEAST_SHIFT and len(text) <= _MOST_SHIFTED_CHARS:
        return Look.RAISED if int(shift) > 0 else Look.LOWERED
    return _SCRIPTS.get(attributes_of(settings.get("vertAlign")).get("val", ""), Look.PLAIN)
