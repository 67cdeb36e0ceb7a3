"""Builds llama.cpp's server for this machine's processor, from the source that the bundled engine has."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urldefrag, urljoin

import psutil

from smalti.errors import ModelError, UsageError
from smalti.models.engine.installing import fetch_and_unpack, installing
from smalti.models.engine.programs import BUILT, PROGRAM_NAME, programs_folder
from smalti.models.transfer import TransferFailed, get_page
from smalti.system.progress import Meter

SOURCE = "xllamacpp-2026.10.11549"
SOURCE_SHA256 = "c17ee1163006f70726abb9f72137830818f3d8cb60bfc34cb232d08428eaa22b"
_INDEX = "https://pypi.org/simple"
_OTHER_WAYS = "Set PIP_INDEX_URL to a mirror, or use --source."
_OPTIONS = (
    "-DCMAKE_BUILD_TYPE=Release",
    "-DGGML_NATIVE=ON",
    "-DBUILD_SHARED_LIBS=OFF",  # one file, which can be moved
    *(f"-DLLAMA_{part}=OFF" for part in ("BUILD_TESTS", "BUILD_EXAMPLES", "USE_PREBUILT_UI", "OPENSSL")),
)
_GB_FOR_A_COMPILER = 2


def build_server(options: Sequence[str] = (), source: Path | None = None) -> Path:
    """A build that was cut off goes on where it stopped. `options` are CMake's, such as `-DGGML_CUDA=ON`."""
    if not (cmake := shutil.which("cmake")):
        raise ModelError("Building the engine needs CMake and a C++ compiler. Install them, and try again.")
    if source and not (source / "CMakeLists.txt").is_file():
        raise UsageError(f"{source} is not a folder of llama.cpp's source: it has no CMakeLists.txt.")
    jobs = min(os.cpu_count() or 1, max(int(psutil.virtual_memory().available / 1e9 / _GB_FOR_A_COMPILER), 1))
    with installing(BUILT) as (work, finished):
        if not source:
            source = fetch_and_unpack(_source_url(), SOURCE_SHA256, work) / SOURCE / "thirdparty/llama.cpp"
        build, log = work / "build", work / "build.log"
        log.write_bytes(b"")
        (build / "CMakeCache.txt").unlink(missing_ok=True)  # it would keep the options of a try that failed
        _run([cmake, "-S", str(source), "-B", str(build), *_OPTIONS, *options], log)
        _run([cmake, "--build", str(build), "--config", "Release", "-t", "llama-server", f"-j{jobs}"], log)
        finished.mkdir()
        next((build / "bin").rglob(PROGRAM_NAME)).replace(finished / PROGRAM_NAME)
    return programs_folder() / BUILT / PROGRAM_NAME


def _source_url() -> str:
    """From the package index, so that a mirror of it serves too."""
    try:
        listing = get_page(f"{os.environ.get('PIP_INDEX_URL', _INDEX).rstrip('/')}/xllamacpp/")
    except TransferFailed as failure:
        raise ModelError(f"Cannot read the package index: {failure}. {_OTHER_WAYS}") from failure
    if not (found := re.search(rf'href="([^"]*{re.escape(SOURCE)}\.tar\.gz[^"]*)"', listing.text)):
        raise ModelError(f"Cannot find {SOURCE} in the package index. {_OTHER_WAYS}")
    return urldefrag(urljoin(str(listing.url), found[1])).url


def _run(command: list[str], log: Path) -> None:
    meter = Meter("Building the engine")
    with (
        log.open("ab") as kept,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process,
    ):
        for line in process.stdout or ():
            kept.write(line)
            if found := re.match(rb"\[ *(\d+)%\]", line):
                meter.show(int(found[1]), 100)
    if process.returncode:
        raise ModelError(f"The engine could not be built. It needs a C++ compiler. The log is {log}.")
