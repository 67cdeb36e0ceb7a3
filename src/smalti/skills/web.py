"""The tools that reach the web. Each request needs approval, since its text leaves the machine."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Annotated, Any

from pydantic import Field

from smalti.errors import InvalidArgument
from smalti.internet.searching import Hit, SearchBackend, configured_backend
from smalti.skills.reading import Count, part_of, view_part
from smalti.tools import tool


def _view_hits(output: dict[str, Any], request: str) -> str:
    hits = (f"{hit['title']} ({hit['url']}): {hit['snippet'][:300]}" for hit in output["results"])
    return "\n".join(hits) or "Nothing was found."


def web_search_with(backend: SearchBackend | None) -> Callable[..., dict[str, Any]]:
    """The search tool on a backend of your own. With None, the settings choose one."""

    def preview(query: str, mock_results: Sequence[Hit] | None, **others: Any) -> str | None:
        sent = mock_results is None
        return (
            f"Search the web through {(backend or configured_backend()).name} for: {query}" if sent else None
        )

    @tool(read_only=True, approval=preview, view=_view_hits, advanced=["timeout_seconds", "mock_results"])
    def web_search(
        query: Annotated[str, Field(max_length=200)],
        top_k: Annotated[int, Field(ge=1, le=10)] = 5,
        timeout_seconds: Annotated[float, Field(gt=0, le=10)] = 5,
        mock_results: Sequence[Hit] | None = None,
    ) -> dict[str, Any]:
        """Search the web.

        Args:
            timeout_seconds: How long to wait for a search engine
            mock_results: Hits to return, with nothing sent
        """
        if not query.strip():
            raise InvalidArgument("The query is empty.")
        if mock_results is None:
            chosen = backend or configured_backend()
            source, mode, hits = chosen.name, "live", chosen.search(query, top_k, timeout_seconds)
        else:
            source, mode, hits = (
                "mock",
                "mock",
                [Hit(**h) if isinstance(h, dict) else h for h in mock_results],
            )
        results = [{"rank": rank, **asdict(hit)} for rank, hit in enumerate(hits[:top_k], 1)]
        return {"query": query, "source": source, "request_mode": mode, "results": results}

    return web_search


web_search = web_search_with(None)


def _preview_fetch(url: str, **others: Any) -> str:
    from smalti.internet.addresses import web_address

    return f"Fetch {web_address(url)}"


@tool(
    read_only=True,
    approval=_preview_fetch,
    view=view_part,
    advanced=["max_chars"],
)
async def web_fetch(
    url: str, offset: Count = 0, max_chars: Annotated[int, Field(ge=1)] = 3000
) -> dict[str, Any]:
    """Read the main text of a web page."""
    from smalti.internet.fetching import fetch_page  # httpx is slow to load

    page = await fetch_page(url)
    end = offset + max_chars
    return {
        "url": page.url,
        "title": page.title,
        **part_of(page.text[offset:end], offset, len(page.text) > end),
    }
