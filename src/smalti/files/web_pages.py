"""The text and the tables of saved HTML, with what its looks mean spelt out."""

import re
from collections.abc import Iterator
from typing import Any

import lxml.html

from smalti.files.looks import Look, spelt_out

_BLOCKS = ("p", "div", "br", "tr", "li", "pre", "table", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6")
_LOOKS = {"sup": Look.RAISED, "sub": Look.LOWERED} | dict.fromkeys(("s", "strike", "del"), Look.STRUCK)
_STYLES = {
    Look.STRUCK: re.compile("line-through"),
    Look.RAISED: re.compile(r"vertical-align\s*:\s*super"),
    Look.LOWERED: re.compile(r"vertical-align\s*:\s*sub"),
}
_RULE_OF_A_CLASS = re.compile(r"\.([\w-]{1,80})\s*\{([^{}]*)\}")
_WIDEST_CELL = 100


def text_of_page(html: str) -> str:
    page = _parsed(html)
    for block in page.iter(*_BLOCKS):
        block.text, block.tail = "\n" * (block.tag != "br") + (block.text or ""), "\n" + (block.tail or "")
    for cell in page.iter("td", "th"):
        cell.tail = " "
    for row in _rows_of(page):
        if len(row) > 1:
            row.text = "\n" + " | ".join(cells) if any(cells := _cells_of(row)) else ""
            del row[:]
    return "\n".join(filter(None, (" ".join(line.split()) for line in _spelt_out(page).splitlines())))


def table_rows_in(html: str) -> Iterator[list[str]]:
    return map(_cells_of, _rows_of(_parsed(html)))


def _parsed(html: str) -> Any:
    page = lxml.html.document_fromstring(f"<meta charset=utf-8>{html}".encode())
    rules = dict(_RULE_OF_A_CLASS.findall(" ".join(style.text or "" for style in page.iter("style"))))
    for unseen in list(page.iter("style", "script", "title")):
        unseen.drop_tree()
    for element in page.xpath("//*[@class]") if rules else ():
        element.set(
            "style", ";".join([element.get("style", ""), *(rules.get(c, "") for c in element.classes)])
        )
    for text in page.xpath("//text()[not(ancestor::pre)]"):
        setattr(text.getparent(), "tail" if text.is_tail else "text", re.sub(r"\s+", " ", text))
    return page


def _rows_of(page: Any) -> list[Any]:
    """A row that holds a table is only a layout."""
    return [row for row in page.iter("tr") if row.find(".//table") is None]


def _cells_of(row: Any) -> list[str]:
    cells = []
    for cell in row.iterchildren("td", "th"):
        span = int(span) if re.fullmatch(r"\d{1,9}", span := cell.get("colspan", "")) else 1
        cells += [" ".join(_spelt_out(cell).split()), *[""] * (min(span, _WIDEST_CELL) - 1)]
    return cells


def _spelt_out(element: Any) -> str:
    return "".join(spelt_out([(str(text), _look_of(text)) for text in element.xpath(".//text()")]))


def _look_of(text: Any) -> Look:
    holder = text.getparent().getparent() if text.is_tail else text.getparent()
    for element in (holder, *holder.iterancestors()):
        styled = (look for look, style in _STYLES.items() if style.search(element.get("style", "")))
        if look := next(styled, _LOOKS.get(element.tag)):
            return look
    return Look.PLAIN
