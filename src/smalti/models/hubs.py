"""Where a repository's files come from: Hugging Face, a mirror of it, or ModelScope."""

import logging
import os
from pathlib import Path
from urllib.parse import quote

from smalti import settings
from smalti.models.transfer import TransferFailed, ask_for, fetch

log = logging.getLogger(__name__)

OTHER_HUBS = "Set HF_ENDPOINT to a mirror, or SMALTI_MODELSCOPE to https://modelscope.cn"
_HUGGING_FACE = "https://huggingface.co"
_HEADERS = {"User-Agent": "smalti"}


def fetch_from_hub(
    repository: str, filename: str, folder: Path, sha256: str | None = None, endpoint: str | None = None
) -> None:
    """A file that is already in the folder is whole, and is left."""
    target = folder / filename
    if not target.exists() and not fetch(*_address(repository, filename, endpoint), target, sha256):
        log.warning(
            "%s is not the file that Smalti knows. Its authors or a mirror have changed it.", filename
        )


def hub_obstacle(repository: str, filename: str) -> str | None:
    """Why the file could not be fetched. It asks only for the file's size."""
    try:
        ask_for(*_address(repository, filename, None))
    except TransferFailed as failure:
        return str(failure)
    return None


def _address(repository: str, filename: str, endpoint: str | None) -> tuple[str, dict[str, str]]:
    """The URL, and the headers to send."""
    from huggingface_hub import constants, get_token

    if constants.HF_HUB_OFFLINE:
        raise TransferFailed("HF_HUB_OFFLINE is set")
    if not endpoint and (modelscope := settings.text("MODELSCOPE")):
        return (
            f"{modelscope.rstrip('/')}/models/{quote(repository)}/resolve/master/{quote(filename)}",
            _HEADERS,
        )
    hub = (endpoint or constants.ENDPOINT).rstrip("/")
    # A saved login is for the hub itself, and a mirror must not see it.
    token = get_token() if hub == _HUGGING_FACE else os.environ.get("HF_TOKEN", "").strip()
    login = {"Authorization": f"Bearer {token}"} if token else {}
    return f"{hub}/{quote(repository)}/resolve/main/{quote(filename)}", _HEADERS | login
