"""Markdown as a tree of elements. The page builds them one by one, so no text is ever read as HTML."""

import re

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from pydantic import BaseModel, Field

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_SAFE_LINK = re.compile(r"(?:https?://|mailto:)", re.IGNORECASE)
_DEEPEST = 40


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
            attributes = {"href": address, "title": address, "target": "_blank", "rel": "noopener noreferrer"}
            return (
                [Element(tag="a", attributes=attributes, children=label)]
                if _SAFE_LINK.match(address)
                else label
            )
        case "ordered_list" if len(node.children) == 1 and not node.children[0].children:  # the answer "126."
            return [Element(tag="p", children=[node.children[0].info + node.markup])]
        case _ if node.hidden or not node.tag:
            return _below(node, depth)
    attributes = {"start": str(node.attrs["start"])} if "start" in node.attrs else {}
    if alignment := str(node.attrs.get("style", "")).partition(":")[2]:
        attributes["class"] = alignment
    return [Element(tag=node.tag, attributes=attributes, children=_below(node, depth))]
