"""A model behind any OpenAI-compatible server."""

from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from typing import Any

import httpx

from smalti import settings
from smalti.errors import ModelError, UsageError
from smalti.models.base import MAX_REPLY_TOKENS, Complete, Model
from smalti.models.chat_client import ChatClient, authorisation, open_http, url_of, without_credentials
from smalti.models.families import family_of
from smalti.models.windows import ask_window

_LISTING_SECONDS = 2


def request_options(model_name: str, overrides: Mapping[str, Any] | None) -> dict[str, Any]:
    longest = settings.whole_number("REPLY_TOKENS") or MAX_REPLY_TOKENS
    defaults = {"max_tokens": longest, "stream_options": {"include_usage": True}}
    return defaults | family_of(model_name).request_options | dict(overrides or {})


class OpenAICompatible(Model):
    """llama.cpp's server, vLLM, Ollama, LM Studio, or a hosted API.

    Args:
        base_url: The address that `/chat/completions` is added to.
        model: The model's name on that server.
        api_key: Taken from `SMALTI_API_KEY` when not given.
        options: Request fields that replace or add to the defaults, such as `temperature`.
        timeout: The longest silence to wait through, in seconds.
        accepts: The kinds of media to send. A server that refuses one is asked again without it.
        retries: How often to ask again after an error that may pass.
        window: The model's window in tokens. By default, `SMALTI_CONTEXT`, or else the server is asked.
    """

    provider = "openai"
    client = ChatClient
    models_route = "/models"

    def __init__(
        self,
        base_url: str,
        model: str = "default",
        *,
        api_key: str | None = None,
        options: Mapping[str, Any] | None = None,
        timeout: float = 600,
        accepts: Collection[str] = ("image", "audio"),
        retries: int = 3,
        window: int | None = None,
    ) -> None:
        self.base_url = _checked_url(base_url)
        self.name = model
        self.calling = family_of(model).calling_on_servers
        self.options = request_options(model, options)
        self.timeout = timeout
        self.accepts = accepts
        self.retries = retries
        self.window = window or settings.whole_number("CONTEXT")
        self._api_key = (api_key or "").strip() or settings.text("API_KEY")
        if self._api_key and not (self._api_key.isascii() and self._api_key.isprintable()):
            raise UsageError("The API key holds a character that no key has. Copy it again.")
        self.secrets = list(filter(None, [self._api_key, httpx.URL(self.base_url).password]))

    @property
    def identity(self) -> str:
        return f"{self.name} at {self.base_url}"

    async def find_window(self) -> int | None:
        return self.window or await ask_window(self.base_url, self._api_key, self.name)

    async def names_on_server(self) -> list[str]:
        """Empty where it does not say."""
        try:
            return await self.listed_names()
        except ModelError:
            return []

    async def listed_names(self) -> list[str]:
        url = url_of(self.base_url, self.models_route)
        try:
            async with open_http(self.base_url, _LISTING_SECONDS) as http:
                response = await http.get(url, headers=authorisation(self._api_key))
            return [str(entry["id"]) for entry in response.raise_for_status().json()["data"] or []]
        except httpx.HTTPStatusError as error:
            fault = f"answers HTTP {error.response.status_code}. Check the URL's path and SMALTI_API_KEY"
        except httpx.HTTPError as error:
            fault = f"cannot be reached ({type(error).__name__}). Start the server, or correct the URL"
        except (ValueError, TypeError, KeyError):
            fault = "gives no list of models. A base URL usually ends in /v1"
        raise ModelError(f"{without_credentials(str(url))} {fault}.")

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Complete]:
        async with open_http(self.base_url, self.timeout) as http:
            yield self.client(
                http, self.base_url, self._api_key, self.name, self.options, self.retries
            ).complete


def _checked_url(base_url: str) -> str:
    try:
        url = httpx.URL(base_url.strip())
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 65536:
            return str(url).rstrip("/").removesuffix("/chat/completions")
    except httpx.InvalidURL:
        pass
    raise UsageError(f"{base_url!r} is not a base URL. One looks like http://localhost:8080/v1.")
