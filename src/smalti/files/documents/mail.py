"""A saved email: its headers, its text and the text of its attachments."""

import email
import email.policy
import re
import tempfile
from collections.abc import Callable, Iterator
from email.message import EmailMessage
from pathlib import Path
from typing import Any, TextIO

import lxml.html

from smalti.decoding import open_bytes_as_text
from smalti.errors import InvalidArgument, ToolError
from smalti.files.documents.base import Document, table_row
from smalti.files.limits import damaged_file
from smalti.files.looks import Look, spelt_out

MAX_ATTACHMENTS = 100

_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_BLOCKS = ("p", "div", "br", "tr", "li", "table", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6")
_LOOKS = {"sup": Look.RAISED, "sub": Look.LOWERED} | dict.fromkeys(("s", "strike", "del"), Look.STRUCK)


def read_mail(path: Path, open_contents: Callable[[Path], TextIO]) -> Document:
    reader = _Reader(open_contents)
    try:
        text = "\n\n".join(filter(None, reader.blocks(_parsed(path.read_bytes()))))
    except (InvalidArgument, OSError):
        raise
    except Exception as error:  # such as a character set that does not exist
        raise damaged_file(path, error) from error
    return Document(text, {"attachment_count": reader.attachments}, reader.warnings)


class _Reader:
    def __init__(self, open_contents: Callable[[Path], TextIO]) -> None:
        self.attachments, self._open_contents = 0, open_contents
        self.warnings: list[str] = []

    def blocks(self, message: Any) -> Iterator[str]:
        yield "\n".join(f"{name}: {message[name]}" for name in _HEADERS if message[name])
        yield from self._parts(message)

    def _parts(self, part: Any) -> Iterator[str]:
        kind, name = part.get_content_type(), part.get_filename()
        if kind == "multipart/alternative" and (ways := list(part.iter_parts())):
            # The last is the richest. Only HTML shows what is struck out, and only it holds tables.
            known = [
                way for way in ways if way.is_multipart() or way.get_content_subtype() in ("plain", "html")
            ]
            yield from self._parts((known or ways)[-1])
        elif part.get_content_maintype() == "multipart":
            for member in part.iter_parts():
                yield from self._parts(member)
        elif part.get_content_maintype() == "text" and not name:
            yield _without_tags(_text_of(part)) if kind == "text/html" else _text_of(part).strip()
        elif name or not part["Content-ID"]:
            yield from self._attachment(part, name or kind)

    def _attachment(self, part: Any, name: str) -> Iterator[str]:
        self.attachments += 1
        if self.attachments > MAX_ATTACHMENTS:
            raise InvalidArgument(f"The email has more attachments than the limit of {MAX_ATTACHMENTS}.")
        yield f"[Attachment {name}]"
        suffix = "".join(re.findall(r"\.\w{1,8}$", name.lower()))
        if part.get_content_type() == "message/rfc822":
            yield from self.blocks(part.get_content())
        elif suffix == ".eml":
            yield from self.blocks(_parsed(part.get_payload(decode=True)))
        else:
            with tempfile.TemporaryDirectory() as folder:
                (file := Path(folder, f"attachment{suffix}")).write_bytes(
                    part.get_payload(decode=True) or b""
                )
                try:
                    with self._open_contents(file) as contents:
                        yield contents.read().strip()
                except ToolError as error:
                    self.warnings.append(f"An attachment was not read: {str(error).replace(file.name, name)}")


def _parsed(data: bytes) -> EmailMessage:
    return email.message_from_bytes(data, policy=email.policy.default)


def _text_of(part: Any) -> str:
    data, charset = part.get_payload(decode=True) or b"", part.get_content_charset()
    if not charset:
        return open_bytes_as_text(data, "The email").read()
    # Mail programs say gb2312 and mean its successor.
    return str(data.decode("gb18030" if charset == "gb2312" else charset, "replace").replace("\r\n", "\n"))


def _without_tags(html: str) -> str:
    page = lxml.html.document_fromstring(f"<meta charset=utf-8>{' '.join(html.split())}".encode())
    for unseen in list(page.iter("style", "script", "title")):
        unseen.drop_tree()
    for block in page.iter(*_BLOCKS):
        block.text, block.tail = "\n" * (block.tag != "br") + (block.text or ""), "\n" + (block.tail or "")
    for row in reversed(list(page.iter("tr"))):
        if len(row) > 1 and row.find(".//table") is None:  # a table that holds tables is only a layout
            row.text = "\n" + table_row(map(_spelt_out, row))
            del row[:]
    return "\n".join(filter(None, (" ".join(line.split()) for line in _spelt_out(page).splitlines())))


def _spelt_out(element: Any) -> str:
    return "".join(spelt_out([(str(text), _look_of(text)) for text in element.xpath(".//text()")]))


def _look_of(text: Any) -> Look:
    holder = text.getparent().getparent() if text.is_tail else text.getparent()
    for element in (holder, *holder.iterancestors()):
        if look := Look.STRUCK if "line-through" in element.get("style", "") else _LOOKS.get(element.tag):
            return look
    return Look.PLAIN
