"""Downloads llama.cpp's own release build, which picks its kernels for the processor when it starts."""

import platform
import shutil
import sys
from pathlib import Path

from smalti import settings
from smalti.errors import ModelError
from smalti.models.engine.installing import fetch_and_unpack, installing
from smalti.models.engine.programs import PROGRAM_NAME, RELEASE
from smalti.models.transfer import TransferFailed, get_page

RELEASES = "https://api.github.com/repos/ggml-org/llama.cpp/releases?per_page=5"
"""The newest come first. Those with programs are marked as pre-releases, so `latest` would miss them."""
_PROCESSORS = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}
_OTHER_WAY = "`smalti engine build` needs no GitHub."


def download_release(vulkan: bool = False) -> Path:
    url, sha256 = _newest(archive_ending(vulkan))
    with installing(RELEASE) as (work, finished):
        shutil.move(fetch_and_unpack(url, sha256, work), finished)
        if not any(finished.rglob(PROGRAM_NAME)):
            raise ModelError(f"{url} holds no {PROGRAM_NAME}. {_OTHER_WAY}")
    return next((work.parent / RELEASE).rglob(PROGRAM_NAME))


def archive_ending(vulkan: bool) -> str:
    processor = _PROCESSORS.get(platform.machine().lower(), platform.machine().lower())
    endings = {
        "darwin": f"-bin-macos-{processor}.tar.gz",  # it has Metal
        "win32": f"-bin-win-{'vulkan' if vulkan else 'cpu'}-{processor}.zip",
    }
    return endings.get(sys.platform, f"-bin-ubuntu-{'vulkan-' * vulkan}{processor}.tar.gz")


def _newest(ending: str) -> tuple[str, str]:
    """The address, and the checksum that GitHub took when the file was uploaded."""
    try:
        for release in get_page(settings.text("ENGINE_RELEASES") or RELEASES).json():
            for asset in release["assets"]:
                kind, _, sha256 = (asset.get("digest") or "").partition(":")
                if asset["name"].startswith("llama-") and asset["name"].endswith(ending) and kind == "sha256":
                    return asset["browser_download_url"], sha256
    except (TransferFailed, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"Cannot list llama.cpp's releases: {error}. {_OTHER_WAY}") from error
    raise ModelError(f"No recent release of llama.cpp has a file *{ending} with a checksum. {_OTHER_WAY}")
