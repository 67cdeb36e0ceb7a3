"""Markdown as a tree of elements. The page builds them one by one, so no text is ever read as HTML."""

import re
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis, escape
from markdown_it.tree import SyntaxTreeNode

from smalti.text.language import HAN
from smalti.web.elements import Element
from smalti.web.formulas import FORMULA, formula_element

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_SAFE_LINK = re.compile(r"(?:https?://|mailto:)", re.IGNORECASE)
_DEEPEST = 40
_PRODUCT = re.compile(r"(?<=[\d)])\*{1,2}(?=[\d(])")
_WINDOWS_PATH = re.compile(r"\b[A-Za-z]:\\|\\[^\W_]")
_LONGEST_PATH = 260
_BARE_LINK = re.compile(r"(https?://(?:[\w#$%&'*+,./:;=?@~!-]|\([\w-]*\))*(?:[\w/=#-]|\([\w-]*\)))", re.ASCII)
_CHINESE = re.compile(f"[{HAN}]")


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark's, but 2*3*4 is a product, __init__ is a name, and no space is needed after **注意：**."""
    start = state.pos
    if state.src[start] == "_":
        return False
    if not silent and (product := _PRODUCT.match(state.src, start, state.posMax)):
        state.pending, state.pos = state.pending + product[0], product.end()
        return True
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start].strip(), state.src[state.pos : state.pos + 1].strip()
    if before and after and _CHINESE.search(before + after):
        for delimiter in state.delimiters[start - state.pos :]:
            delimiter.open = delimiter.close = True
    return True


def _escape(state: StateInline, silent: bool) -> bool:
    """CommonMark's, but in a Windows path a backslash is itself."""
    if state.src[state.pos] != "\\":
        return False
    before, after = (
        state.src[max(state.pos - _LONGEST_PATH, 0) : state.pos],
        state.src[state.pos : state.pos + _LONGEST_PATH],
    )
    word = re.split(r"\s", before)[-1] + re.split(r"\s", after)[0]
    return not _WINDOWS_PATH.search(word.replace("\\\\", "")) and escape(state, silent)


def _formula(state: StateInline, silent: bool) -> bool:
    if not (found := FORMULA.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("formula", "", 0).content = found[0]
    state.pos = found.end()
    return True


_PARSER.inline.ruler.at("emphasis", _emphasis)
_PARSER.inline.ruler.at("escape", _escape)
_PARSER.inline.ruler.before("escape", "formula", _formula)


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
            parts = (
                _BARE_LINK.split(node.content)
                if node.parent and node.parent.type not in ("link", "image")
                else [node.content]
            )
            return [_link(part, [part]) if place % 2 else part for place, part in enumerate(parts) if part]
        case "formula":
            return [formula_element(node.content)]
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
            return [_link(address, label)]
        case "ordered_list" if len(node.children) == 1 and not node.children[0].children:  # the answer "126."
            return [Element(tag="p", children=[node.children[0].info + node.markup])]
        case _ if node.hidden or not node.tag:
            return _below(node, depth)
    attributes = {"start": str(node.attrs["start"])} if "start" in node.attrs else {}
    if alignment := str(node.attrs.get("style", "")).partition(":")[2]:
        attributes["class"] = alignment
    return [Element(tag=node.tag, attributes=attributes, children=_below(node, depth))]


def _link(address: str, label: list[Element | str]) -> Element:
    attributes = {"href": address, "title": address, "target": "_blank", "rel": "noopener noreferrer"}
    return Element(tag="a", attributes=attributes, children=label)
