"""Brings one large file over HTTP. It goes on where it was cut off, and is checked before it is used."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import httpx

from smalti.files.state import sha256_of
from smalti.system.loopback import may_use_proxy
from smalti.system.progress import Meter

LASTING_STATUSES = (401, 403, 404)
_TIMEOUT = httpx.Timeout(300, connect=10)
_PAUSES = (0.5, 2)
"""In seconds, before each further try that follows one which brought nothing."""
_SHA256 = re.compile(r"[0-9a-f]{64}")


class TransferFailed(Exception):
    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status

    @property
    def is_lasting(self) -> bool:
        return self.status in LASTING_STATUSES


def ask_for(url: str, headers: Mapping[str, str]) -> None:
    """Raises what a download would, and brings nothing."""
    with _request("HEAD", url, headers):
        pass


def get_page(url: str) -> httpx.Response:
    """A listing that says where a file is."""
    with _request("GET", url, {}) as response:
        response.read()
    return response


def fetch(url: str, headers: Mapping[str, str], target: Path, sha256: str | None = None) -> bool:
    """False where the file differs from `sha256`, but is whole by the server's own checksum."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft, tag = (target.with_name(f"{target.name}.{ending}") for ending in ("part", "tag"))
    draft.touch()
    tag.touch()
    stated = _fetch_with_retries(url, headers, draft, tag)
    found = sha256_of(draft)
    is_whole = found in (sha256, stated, tag.read_text("utf-8")) or not (sha256 or stated)
    tag.unlink()
    if not is_whole:
        draft.unlink()
        raise TransferFailed(f"{target.name} did not match its checksum, and was thrown away")
    draft.replace(target)
    return sha256 in (None, found)


def _fetch_with_retries(url: str, headers: Mapping[str, str], draft: Path, tag: Path) -> str | None:
    pauses, most = iter(_PAUSES), draft.stat().st_size
    while True:
        try:
            return _fetch_the_rest(url, headers, draft, tag)
        except TransferFailed as failure:
            is_busy = failure.status == 429 or (failure.status or 0) >= 500
            if (size := draft.stat().st_size) > most:
                pauses, most = iter(_PAUSES), size
            elif is_busy and (pause := next(pauses, None)):
                time.sleep(pause)
            elif failure.status == 416 and size:  # the file has become shorter
                draft.write_bytes(b"")
            else:
                raise


def _fetch_the_rest(url: str, headers: Mapping[str, str], draft: Path, tag: Path) -> str | None:
    """Gives the file's SHA-256, where the server states it. `tag` tells which version `draft` is part of."""
    start = max(draft.stat().st_size - 1, 0)  # a range that begins at the end would be refused
    with _request("GET", url, {**headers, **({"Range": f"bytes={start}-"} if start else {})}) as response:
        # A hub gives the checksum with its redirect. The ETag of the store behind it may be another hash.
        linked = next(
            filter(None, (r.headers.get("X-Linked-Etag") for r in (*response.history, response))), ""
        )
        version, is_the_rest = _bare(linked or response.headers.get("ETag", "")), response.status_code == 206
        if not (is_the_rest and version and tag.read_text("utf-8") not in ("", version)):
            tag.write_text(version or tag.read_text("utf-8") * is_the_rest, encoding="utf-8")
            _append(response, draft, start if is_the_rest else 0)
            return version if linked and _SHA256.fullmatch(version) else None
    draft.write_bytes(b"")
    return _fetch_the_rest(url, headers, draft, tag)


def _append(response: httpx.Response, draft: Path, start: int) -> None:
    total = start + int(response.headers.get("Content-Length", 0))
    meter = Meter(f"Downloading {draft.stem}, {total / 1e9:.2f} GB")
    with draft.open("r+b") as file:
        file.truncate(file.seek(start))
        for piece in response.iter_bytes():
            file.write(piece)
            meter.show(file.tell(), total)


@contextmanager
def _request(method: str, url: str, headers: Mapping[str, str]) -> Iterator[httpx.Response]:
    try:
        with httpx.stream(
            method,
            url,
            headers={**headers, "Accept-Encoding": "identity"},  # so that a range counts the file's own bytes
            follow_redirects=True,
            timeout=_TIMEOUT,
            trust_env=may_use_proxy(httpx.URL(url).host),
        ) as response:
            if not response.is_success:
                status = response.status_code
                raise TransferFailed(f"the server refused it with HTTP {status}", status)
            yield response
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise TransferFailed(f"the server could not be reached ({type(error).__name__})") from error


def _bare(etag: str) -> str:
    return etag.removeprefix("W/").strip('"')
