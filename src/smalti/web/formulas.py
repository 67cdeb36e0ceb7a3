"""LaTeX formulas as MathML, which browsers draw themselves."""

import html
import re
from xml.etree import ElementTree

from smalti.web.elements import Element

# A single $ is money, and \[1\] without a formula's signs is an escaped bracket.
FORMULA = re.compile(
    r"\$\$[^$]{1,2000}\$\$|\\\(.{1,2000}?\\\)|\\\[(?=[^\]]{0,2000}?(?:[=^]|\\[a-z])).{1,2000}?\\\]", re.DOTALL
)
_TAGS = {
    "math",
    *"mi mn mo mtext mspace mrow mfrac msqrt mroot mstyle mpadded mphantom".split(),  # noqa: SIM905
    *"msub msup msubsup munder mover munderover mtable mtr mtd".split(),  # noqa: SIM905
}
_ATTRIBUTES = ("display", "mathvariant", "stretchy", "accent", "linethickness", "width", "fence", "form")


def formula_element(written: str) -> Element:
    """With its marks. One that cannot be read is shown as it was written."""
    from latex2mathml.converter import convert_to_element

    try:
        tree = convert_to_element(written[2:-2], display="inline" if written.startswith(r"\(") else "block")
        return _converted(tree)
    except Exception:  # the library has no base class for its errors, and lets others through
        return Element(tag="code", children=[written])


def _converted(node: ElementTree.Element, depth: int = 0) -> Element:
    if depth > 30:
        raise RecursionError
    return Element(
        tag=node.tag if node.tag in _TAGS else "mrow",
        attributes={name: value for name, value in node.attrib.items() if name in _ATTRIBUTES},
        children=[
            *([html.unescape(node.text)] if node.text else ()),
            *(_converted(n, depth + 1) for n in node),
        ],
    )
