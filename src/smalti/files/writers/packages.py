"""An Office file as its parts. Those that are not touched are written back byte for byte."""

from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree

from smalti.files.documents.base import office_parts
from smalti.files.limits import damaged_file
from smalti.files.markup import Element, parsed


class Parts:
    def __init__(self, path: Path) -> None:
        self.names = office_parts(path)
        self._path = path
        self._edited: dict[str, Element] = {}

    def read(self, name: str) -> Element:
        if name in self._edited:
            return self._edited[name]
        try:
            with ZipFile(self._path) as archive:
                return parsed(archive.read(name))
        except (KeyError, etree.XMLSyntaxError) as error:
            raise damaged_file(self._path, error) from error

    def edit(self, name: str, root: Element = None) -> Element:
        """What is then done to the element is saved. With `root`, that becomes the part."""
        self._edited[name] = self.read(name) if root is None else root
        self.names += [] if name in self.names else [name]
        return self._edited[name]

    def save(self, path: Path) -> None:
        with ZipFile(self._path) as old, ZipFile(path, "w", ZIP_DEFLATED) as new:
            for name in self.names:
                if (root := self._edited.get(name)) is None:
                    new.writestr(name, old.read(name))
                else:
                    new.writestr(
                        name, etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)
                    )


def child(parent: Element, name: str, place: int | None = None, /, **attributes: object) -> Element:
    """A new one in the parent's namespace, by default at the end."""
    tag = etree.QName(etree.QName(parent).namespace, name)
    element = etree.SubElement(parent, tag, {key: str(value) for key, value in attributes.items()})
    if place is not None:
        parent.insert(place, element)
    return element


def keep_spaces(text: Element) -> None:
    text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
