"""Pictures and sounds, in the formats that chat servers take."""

import base64
from pathlib import Path

from smalti.files.limits import MAX_MEDIA_BYTES, check_size
from smalti.messages import Media

_MIME_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".wav": "audio/wav",
    ".mp3": "audio/mpeg",
}


def is_media(path: Path) -> bool:
    return path.suffix.lower() in _MIME_TYPES


def read_media(path: Path) -> Media:
    check_size(path, MAX_MEDIA_BYTES)
    return Media(
        mime_type=_MIME_TYPES[path.suffix.lower()], data=base64.b64encode(path.read_bytes()).decode()
    )
