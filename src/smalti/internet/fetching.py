"""A page's main text."""

import asyncio
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

import httpx

from smalti.errors import InvalidArgument, ToolError
from smalti.files.documents import DOCUMENT_SUFFIXES, read_document
from smalti.files.limits import MIB
from smalti.internet.addresses import permitted_addresses, web_address
from smalti.system.concurrency import off_loop
from smalti.text.decoding import open_bytes_as_text

MAX_PAGE_BYTES = 20 * MIB
MAX_REDIRECTS = 10
MAX_SECONDS = 30


@dataclass(frozen=True)
class Page:
    url: str
    title: str
    text: str


async def fetch_page(address: str) -> Page:
    try:
        url, response, body = await asyncio.wait_for(_follow(web_address(address)), MAX_SECONDS)
    except asyncio.TimeoutError:
        raise TimeoutError(f"{address} took more than {MAX_SECONDS} s.") from None
    except httpx.HTTPError as error:
        raise ToolError(f"Cannot fetch {address}: {str(error) or type(error).__name__}.") from error
    return await off_loop(partial(_read, url, response, body))


async def _follow(url: httpx.URL) -> tuple[httpx.URL, httpx.Response, bytes]:
    for _ in range(MAX_REDIRECTS + 1):
        response, body = await _get(url)
        if not response.has_redirect_location:
            if not response.is_success:
                raise ToolError(f"{url} answered {response.status_code} {response.reason_phrase}.")
            return url, response, body
        url = web_address(str(url.join(response.headers["location"])))
    raise ToolError(f"There were more than {MAX_REDIRECTS} redirects.")


async def _get(url: httpx.URL) -> tuple[httpx.Response, bytes]:
    *first_tries, last_try = await permitted_addresses(url)
    for address in first_tries:
        try:
            return await _get_from(address, url)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            continue
    return await _get_from(last_try, url)


async def _get_from(address: str, url: httpx.URL) -> tuple[httpx.Response, bytes]:
    # No proxy is used: it would resolve the name again, out of sight of the check.
    headers = {
        "Host": url.netloc.decode(),
        "User-Agent": "Mozilla/5.0 (compatible; Smalti)",
        "Accept-Encoding": "gzip",
    }
    body = bytearray()
    async with (
        httpx.AsyncClient(trust_env=False, timeout=httpx.Timeout(None, connect=5)) as http,
        http.stream(
            "GET",
            url.copy_with(host=address),
            headers=headers,
            extensions={"sni_hostname": url.raw_host.decode()},
        ) as response,
    ):
        if "," in response.headers.get("content-encoding", ""):  # each layer can grow a thousandfold
            raise ToolError(f"{url} is compressed more than once.")
        if response.is_success:
            async for piece in response.aiter_bytes():
                body += piece
                if len(body) > MAX_PAGE_BYTES:
                    raise InvalidArgument(f"{url} is over the limit of {MAX_PAGE_BYTES // MIB} MiB.")
    return response, bytes(body)


def _read(url: httpx.URL, response: httpx.Response, body: bytes) -> Page:
    kind = response.headers.get("content-type", "").lower()
    suffix = ".pdf" if "application/pdf" in kind else PurePosixPath(url.path).suffix.lower()
    if "html" in kind:
        import trafilatura

        # The library honours the page's own <meta charset>, which the header outranks.
        tree = trafilatura.load_html(
            body.decode(response.encoding or "", "replace") if response.charset_encoding else body
        )
        title = " ".join((tree.findtext(".//title") or "").split()) if tree is not None else ""
        text = trafilatura.extract(tree, include_comments=False) if tree is not None else None
        if not text:
            raise ToolError(f"{url} has no text of its own. It may need a browser to show any.")
        return Page(str(url), title, text)
    if suffix in DOCUMENT_SUFFIXES:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, f"download{suffix}")).write_bytes(body)
            return Page(str(url), "", read_document(path).text)
    return Page(str(url), "", open_bytes_as_text(body, str(url)).read())
