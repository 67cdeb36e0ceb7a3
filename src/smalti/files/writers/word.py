"""A Word document from Markdown."""

import io
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import docx
from docx.oxml.ns import qn
from docx.shared import Cm, Pt
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node
from PIL import Image, ImageOps

from smalti.files.writers.grids import fit_for_xml
from smalti.text.language import language_of

_LISTS = {"bullet_list": "List Bullet", "ordered_list": "List Number"}
_LOOKS = {"strong": "bold", "em": "italic", "s": "strike"}
_DEEPEST_LIST = 3
_PAGE_CM, _MARGIN_CM = (21, 29.7), 2.5

Pictures = Callable[[str], Path | None]
"""From a picture's address to its file. With none, its description stands in its place."""


def write_word(path: Path, markdown: str, pictures: Pictures = lambda address: None) -> None:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    writer = _Writer(parser, pictures, is_chinese=language_of(markdown) == "zh")
    writer.add_blocks(Node(parser.parse(fit_for_xml(markdown))))
    writer.document.save(str(path))


class _Writer:
    def __init__(self, parser: MarkdownIt, pictures: Pictures, *, is_chinese: bool) -> None:
        self._parser, self._pictures = parser, pictures
        self.document: Any = docx.Document()
        self.document.core_properties.author = self.document.core_properties.comments = ""
        page = self.document.sections[0]
        page.page_width, page.page_height = map(Cm, _PAGE_CM)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(_MARGIN_CM)
        if is_chinese:  # the template would have Word choose a Japanese font
            for element in self.document.styles.element.iter(qn("w:lang")):
                element.set(qn("w:eastAsia"), "zh-CN")
            for element in self.document.settings.element.iter(qn("w:themeFontLang")):
                element.set(qn("w:eastAsia"), "zh-CN")

    def add_blocks(self, parent: Node, style: str | None = None, depth: int = 0) -> None:
        for node in parent.children:
            if node.type == "heading":
                self._add_text(self.document.add_heading(level=int(node.tag[1])), node)
            elif node.type == "paragraph":
                self._add_text(self.document.add_paragraph(style=style), node)
            elif node.type in _LISTS:
                self._add_list(node, min(depth + 1, _DEEPEST_LIST))
            elif node.type == "blockquote":
                self.add_blocks(node, "Quote", depth)
            elif node.type == "table":
                self._add_table([row.children for part in node.children for row in part.children])
            elif node.type in ("fence", "code_block"):
                self.document.add_paragraph().add_run(node.content.rstrip("\n")).font.name = "Consolas"

    def _add_list(self, node: Node, depth: int) -> None:
        level = f" {depth}" if depth > 1 else ""
        style = self.document.styles[_LISTS[node.type] + level]
        # A numbering of its own, or Word would count on from the list before.
        numbering = self.document.part.numbering_part.element
        own = numbering.add_num(
            numbering.num_having_numId(style.element.pPr.numPr.numId.val).abstractNumId.val
        )
        own.add_lvlOverride(0).add_startOverride(int(node.attrs.get("start", 1)))
        for item in node.children:
            paragraph = self.document.add_paragraph(style=style)
            paragraph._p.pPr.get_or_add_numPr().get_or_add_numId().val = own.numId
            if item.children and item.children[0].type == "paragraph":
                self._add_text(paragraph, item.children.pop(0))
            self.add_blocks(item, f"List Continue{level}", depth)

    def _add_table(self, rows: list[list[Node]]) -> None:
        table = self.document.add_table(0, len(rows[0]), "Light Grid Accent 1")
        for row in rows:
            for cell, node in zip(table.add_row().cells, row, strict=False):
                self._add_text(cell.paragraphs[0], node)
        self.document.add_paragraph().paragraph_format.space_after = Pt(0)

    def _add_text(self, paragraph: Any, parent: Node, looks: tuple[str, ...] = ()) -> None:
        for node in parent.children:
            address = self._parser.normalizeLinkText(str(node.attrs.get("src") or node.attrs.get("href", "")))
            if node.type == "image" and (picture := _as_png(self._pictures(address))):
                paragraph.add_run().add_picture(picture, width=Cm(_PAGE_CM[0] - 2 * _MARGIN_CM - 2))
            elif node.children:
                self._add_text(paragraph, node, (*looks, *filter(None, [_LOOKS.get(node.type)])))
                if node.type == "link" and address != node.children[0].content:
                    paragraph.add_run(f" ({address})")
            elif node.type != "inline":
                run = paragraph.add_run("\n" if node.type.endswith("break") else node.content)
                for look in looks:
                    setattr(run.font, look, True)
                if node.type == "code_inline":
                    run.font.name = "Consolas"


def _as_png(path: Path | None) -> io.BytesIO | None:
    """Word takes few formats. None for what is no picture."""
    with suppress(OSError, Image.DecompressionBombError):
        if path:
            with Image.open(path) as picture:
                ImageOps.exif_transpose(picture).convert("RGBA").save(saved := io.BytesIO(), "PNG")
            return saved
    return None
