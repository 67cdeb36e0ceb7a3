"""The XML inside Office files."""

from collections.abc import Iterator
from typing import IO, Any

from lxml import etree

Element = Any


def parsed(markup: bytes) -> Element:
    return etree.fromstring(markup, etree.XMLParser(resolve_entities=False, huge_tree=True))


def streamed(part: IO[bytes], *names: str) -> Iterator[Element]:
    """Each element of those names, in any namespace. It is dropped after use, so memory stays flat."""
    for _, element in etree.iterparse(part, tag=[f"{{*}}{name}" for name in names], resolve_entities=False):
        yield element
        element.clear()
        while element.getprevious() is not None:
            del element.getparent()[0]


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attributes_of(element: Element) -> dict[str, str]:
    """Without their namespaces, which differ between the editions of a format."""
    return {} if element is None else {name.rpartition("}")[2]: value for name, value in element.items()}


def is_switched_on(element: Element) -> bool:
    return element is not None and attributes_of(element).get("val") not in ("0", "false", "off")
