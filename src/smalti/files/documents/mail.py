"""A saved email: its headers, its text and the text of its attachments."""

import email
import email.policy
import re
import tempfile
from collections.abc import Callable, Iterator
from email.headerregistry import HeaderRegistry, UnstructuredHeader
from email.message import EmailMessage
from pathlib import Path
from typing import Any, TextIO

import webencodings

from smalti.errors import InvalidArgument, ToolError
from smalti.files.documents.base import Document
from smalti.files.limits import damaged_file
from smalti.files.web_pages import text_of_page
from smalti.text.decoding import open_bytes_as_text

MAX_ATTACHMENTS = 100

_HEADERS = ("From", "To", "Cc", "Date", "Subject")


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
            yield from next(filter(any, (list(self._parts(way)) for way in reversed(known or ways))), [])
        elif part.get_content_maintype() == "multipart":
            for member in part.iter_parts():
                yield from self._parts(member)
        elif part.get_content_maintype() == "text" and not name:
            yield text_of_page(_text_of(part)) if kind == "text/html" else _text_of(part).strip()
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
    """Addresses are only shown, and the strict parser fails on a mistyped one."""
    headers: Any = HeaderRegistry()
    for name in ("From", "To", "Cc"):
        headers.map_to_type(name, UnstructuredHeader)
    return email.message_from_bytes(data, policy=email.policy.default.clone(header_factory=headers))


def _text_of(part: Any) -> str:
    """A character set's name is taken as a browser takes it. Programs that do not know say ASCII."""
    data, name = part.get_payload(decode=True) or b"", part.get_content_charset("us-ascii")
    if name == "us-ascii" or not (charset := webencodings.lookup(name)):
        return open_bytes_as_text(data, "The email").read()
    charset = (
        "gb18030" if charset.name == "gbk" else charset
    )  # as the standard says, but the library does not
    return str(webencodings.decode(data, charset)[0]).replace("\r\n", "\n")
