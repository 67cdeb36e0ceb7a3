"""Markdown as a tree of elements. The page builds them one by one, so no text is ever read as HTML."""

import re
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.tree import SyntaxTreeNode
from pydantic import BaseModel, Field

from smalti.language import HAN

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_SAFE_LINK = re.compile(r"(?:https?://|mailto:)", re.IGNORECASE)
_DEEPEST = 40
_PRODUCT = re.compile(r"(?<=[\d)])\*{1,2}(?=[\d(])")
_CHINESE = re.compile(f"[{HAN}]")


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark's, but 2*3*4 is a product, and no space is needed after **注意：**."""
    start = state.pos
    if not silent and (product := _PRODUCT.match(state.src, start, state.posMax)):
        state.pending, state.pos = state.pending + product[0], product.end()
        return True
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start].strip(), state.src[state.pos : state.pos + 1].strip()
    if state.src[start] == "*" and before and after and _CHINESE.search(before + after):
        for delimiter in state.delimiters[start - state.pos :]:
            delimiter.open = delimiter.close = True
    return True


_PARSER.inline.ruler.at("emphasis", _emphasis)


class Element(BaseModel):
    tag: str
    attributes: dict[str, str] = Field(default_factory=dict)
    children: "list[Element | str]" = Field(default_factory=list)


def elements_of(text: str) -> list[Element | str]:
    try:
        return _below(SyntaxTreeNode(_PARSER.parse(text)), 0)
    except RecursionError:  # emphasis can nest without limit
        return [Element(tag="pre", children=[text])]


def _below(node: SyntaxTreeNode, depth: int) -> list[Element | str]:
    if depth > _DEEPEST:
        raise RecursionError
    return [element for child in node.children for element in _converted(child, depth + 1)]


def _converted(node: SyntaxTreeNode, depth: int) -> list[Element | str]:
    match node.type:
        case "text":
            return [node.content]
        case "softbreak" | "hardbreak":  # a model's line breaks are meant
            return [Element(tag="br")]
        case "code_inline":
            return [Element(tag="code", children=[node.content])]
        case "fence" | "code_block":
            return [Element(tag="pre", children=[Element(tag="code", children=[node.content])])]
        case "link" | "image":  # a picture becomes a link, since fetching it would tell its host
            address = str(node.attrs.get("href") or node.attrs.get("src") or "")
            label = _below(node, depth) or [address]
            if not _SAFE_LINK.match(address):
                return label if label == [address] else [*label, f" ({unquote(address)[:200]})"]
            attributes = {"href": address, "title": address, "target": "_blank", "rel": "noopener noreferrer"}
            return [Element(tag="a", attributes=attributes, children=label)]
        case "ordered_list" if len(node.children) == 1 and not node.children[0].children:  # the answer "126."
            return [Element(tag="p", children=[node.children[0].info + node.markup])]
        case _ if node.hidden or not node.tag:
            return _below(node, depth)
    attributes = {"start": str(node.attrs["start"])} if "start" in node.attrs else {}
    if alignment := str(node.attrs.get("style", "")).partition(":")[2]:
        attributes["class"] = alignment
    return [Element(tag=node.tag, attributes=attributes, children=_below(node, depth))]
