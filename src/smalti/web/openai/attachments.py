"""A file that comes with a message. The model reads its text, and the file is not kept."""

import base64
import mimetypes
import re
import tempfile
from pathlib import Path, PurePath

from smalti.errors import ToolError, UsageError
from smalti.files.documents import open_contents
from smalti.web.openai.wire import Attachment

_DATA_URL = re.compile(r"data:([^;,]*)[^,]*,")


def text_of(file: Attachment) -> str:
    if not file.file_data:
        raise UsageError("No files are stored here, and none is fetched. Send it as file_data, in Base64.")
    header, name = _DATA_URL.match(file.file_data), " ".join((file.filename or "file").split())
    suffix = PurePath(name).suffix or mimetypes.guess_extension(header[1] if header else "") or ""
    try:
        data = base64.b64decode(file.file_data[header.end() if header else 0 :])
    except ValueError:
        raise UsageError(f"The file_data of {name} is not Base64.") from None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"file{suffix if re.fullmatch(r'[.][A-Za-z0-9]{1,9}', suffix) else ''}")
        path.write_bytes(data)
        try:
            with open_contents(path) as text:
                return f"[{name}]\n{text.read().strip()}"
        except ToolError as error:
            raise UsageError(f"{name} cannot be read: {error}") from error
