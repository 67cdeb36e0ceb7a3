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

        async def read(place: httpx.URL) -> Any:
            return (await http.get(place, headers=authorisation(api_key))).raise_for_status().json()

        for path, find in _PLACES.items():
            try:
                page = await read(place := url.copy_with(path=root + path))
                if "role" in page and page["role"] == "router":  # llama.cpp with several models
                    page = await read(place.copy_add_param("model", model))
                if (window := int(find(page, model))) > 0:
                    return window
            except (httpx.HTTPError, ValueError, TypeError, KeyError):
                continue
    return None
