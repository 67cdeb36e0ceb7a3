"""Search engines. Any function of the `SearchBackend` shape can stand in for them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from smalti import settings
from smalti.errors import ToolError
from smalti.system.loopback import may_use_proxy


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    snippet: str = ""


@dataclass(frozen=True)
class SearchBackend:
    """A web search engine of your own."""

    name: str
    search: Callable[[str, int, float], list[Hit]]
    """From the query, the most hits wanted and the seconds allowed."""


def configured_backend() -> SearchBackend:
    url = settings.text("SEARXNG_URL")
    return searxng(url) if url else SearchBackend("ddgs", _search_ddgs)


def _search_ddgs(query: str, most: int, seconds: float) -> list[Hit]:
    try:
        from ddgs import DDGS
        from ddgs.exceptions import DDGSException, TimeoutException
    except ImportError:
        raise ToolError("Web search needs `pip install 'smalti[search]'`, or SMALTI_SEARXNG_URL.") from None
    try:
        found = DDGS(timeout=math.ceil(seconds)).text(query, max_results=most)
    except TimeoutException as error:
        raise TimeoutError(f"The search took more than {seconds:g} s.") from error
    except DDGSException as error:
        if str(error) == "No results found.":
            return []
        raise ToolError(f"The search failed ({str(error)[:200]}). Is the network up?") from error
    return [Hit(hit.get("title", ""), hit.get("href", ""), hit.get("body", "")) for hit in found]


def searxng(url: str) -> SearchBackend:
    import httpx

    def search(query: str, most: int, seconds: float) -> list[Hit]:
        address = url.rstrip("/").removesuffix("/search") + "/search"
        try:
            proxied = may_use_proxy(httpx.URL(address).host)
            parameters = {"q": query, "format": "json"}
            response = httpx.get(
                address, params=parameters, timeout=seconds, follow_redirects=True, trust_env=proxied
            )
            if response.status_code == 403:
                raise ToolError(
                    "SearXNG refused the request. Add json to search.formats in its settings.yml."
                )
            if not response.is_success:
                raise ToolError(f"SearXNG answered {response.status_code}.")
            body = response.json()
            hits = [
                Hit(r.get("title") or "", r["url"], r.get("content") or "")
                for r in body["results"]
                if r.get("url")
            ]
        except httpx.TimeoutException as error:
            raise TimeoutError(f"The search took more than {seconds:g} s.") from error
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ToolError(f"Cannot reach SearXNG ({error}). Check SMALTI_SEARXNG_URL.") from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ToolError(
                "That server did not answer as SearXNG does. Check SMALTI_SEARXNG_URL."
            ) from error
        if not hits and body.get("unresponsive_engines"):
            raise ToolError(f"SearXNG's engines did not answer: {body['unresponsive_engines']}.")
        return hits[:most]

    return SearchBackend("searxng", search)
