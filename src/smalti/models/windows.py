"""Asks a server for its model's window, which the chat completions API has no word for."""

from collections.abc import Callable
from typing import Any

import httpx

from smalti.models.chat_client import authorisation, open_http

_SECONDS = 5


def _listed(field: str) -> Callable[[Any, str], Any]:
    def find(listing: Any, model: str) -> Any:
        entries = listing["data"]
        return (entries[0] if len(entries) == 1 else {entry["id"]: entry for entry in entries}[model])[field]

    return find


# The window that the model was loaded with, which is often far less than it was trained for.
_PLACES: dict[str, Callable[[Any, str], Any]] = {
    "/props": lambda properties, model: properties["default_generation_settings"]["n_ctx"],  # llama.cpp
    "/v1/models": _listed("max_model_len"),  # vLLM and SGLang
    "/api/v0/models": _listed("loaded_context_length"),  # LM Studio
}


async def ask_window(base_url: str, api_key: str | None, model: str) -> int | None:
    """None where the server does not tell. Its first overflow error usually does."""
    url = httpx.URL(base_url)
    root = url.path.rstrip("/").removesuffix("/v1")
    async with open_http(base_url, _SECONDS) as http:
        for path, find in _PLACES.items():
            try:
                response = await http.get(url.copy_with(path=root + path), headers=authorisation(api_key))
                if (window := int(find(response.raise_for_status().json(), model))) > 0:
                    return window
            except (httpx.HTTPError, ValueError, TypeError, KeyError):
                continue
    return None
