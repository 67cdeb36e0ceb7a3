"""A model behind any OpenAI-compatible server."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import httpx

from smalti import settings
from smalti.errors import ModelError, SmaltiError, UsageError
from smalti.messages import Calling
from smalti.models.base import MAX_REPLY_TOKENS, Complete, Completion, Model, OnText, Request
from smalti.models.chat_client import ChatClient, authorisation, open_http, url_of, without_credentials
from smalti.models.constraints.json_forms import NotAsAsked, ask_in_json
from smalti.models.constraints.proof import Proof, forget_proof, prove
from smalti.models.constraints.servers import KIND_NAMES, KINDS, ServerKind, kind_named
from smalti.models.control_tokens import as_plain_text
from smalti.models.families import family_of
from smalti.models.windows import ask_window
from smalti.system.concurrency import off_loop

log = logging.getLogger(__name__)

UNNAMED = "default"
_LISTING_SECONDS = 5
_first_looks: dict[str, threading.Lock] = {}
"""By server, so that runs that start together ask it only once."""


class NotListening(ModelError):
    """The server is down, or still loading."""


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
        server: Its kind, such as `vLLM`, where a proxy hides that. By default, `SMALTI_SERVER`.
    """

    provider = "openai"
    client = ChatClient
    models_route = "/models"

    def __init__(
        self,
        base_url: str,
        model: str = UNNAMED,
        *,
        api_key: str | None = None,
        options: Mapping[str, Any] | None = None,
        timeout: float = 600,
        accepts: Collection[str] = ("image", "audio"),
        retries: int = 3,
        window: int | None = None,
        server: str | None = None,
    ) -> None:
        self.base_url = _checked_url(base_url)
        self.name = model
        self.kind = kind_named(named) if (named := server or settings.text("SERVER")) else None
        self._is_named = self.kind is not None
        self._chosen_calling: Calling | None = None
        self._has_looked = self._has_warned = False
        self._proof: Proof | None = None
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

    @property
    def calling(self) -> Calling:
        """`guided` once the server has proved that it obeys a constraint, unless another was set."""
        chosen, plain = self._chosen_calling, family_of(self.name).calling_on_servers
        if self._proof and chosen in (None, "guided"):
            return plain if self._proof.fault else "guided"
        return chosen or plain

    @calling.setter
    def calling(self, chosen: Calling) -> None:
        self._chosen_calling = chosen

    async def find_calling(self, wanted: Calling | None = None) -> Calling:
        if (wanted := wanted or self._chosen_calling) and wanted != "guided":
            return wanted
        if not self._has_looked or (wanted and self.kind and not self._proof):
            await off_loop(partial(self._look_once, must_prove=bool(wanted) or self._is_named))
        plain = family_of(self.name).calling_on_servers
        if self.kind and self._proof and self._proof.fault:
            self._warn(
                f"Using {plain} calls, since {self.kind.name} keeps to no constraint: {self._proof.fault}"
            )
            return plain
        if wanted and self._has_looked and not self.kind:
            self._warn(
                "This server is not one that Smalti knows, so it may ignore the grammar of guided calls. "
                f"If it is one of {KIND_NAMES}, set SMALTI_SERVER to that."
            )
        return "guided" if self._proof else wanted or plain

    async def recognise(self) -> ServerKind | None:
        """By its list of models, which may also tell the name of the only one."""
        entries = await self._listing()
        owners = {str(entry.get("owned_by")) for entry in entries}
        kind = self.kind or next((kind for kind in KINDS if kind.owner in owners), None)
        if kind and self.name == UNNAMED and len(entries) == 1:
            self.name = str(entries[0]["id"])
            self.options = family_of(self.name).options | self.options
        return kind

    def _look_once(self, must_prove: bool) -> None:
        with _first_looks.setdefault(self.base_url, threading.Lock()):
            if not (self._has_looked and (self._proof or not must_prove)):
                asyncio.run(self._look(must_prove))

    async def _look(self, must_prove: bool) -> None:
        """After an error, the run's first request meets it again and reports it. The next run looks again."""
        try:
            found = await self.recognise()
        except NotListening:
            return
        except ModelError:
            found = None
        self.kind = found or self.kind
        if found or (self.kind and must_prove):
            try:
                async with self._connection() as client:
                    self._proof = await prove(client.complete, self._to_prove)
            except SmaltiError as error:
                log.debug("The server could not be tried: %s", error)
                return
        self._has_looked = True

    @property
    def _to_prove(self) -> str:
        return f"{self.identity} on {self.kind and self.kind.name}"

    def _warn(self, text: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            log.warning("%s", text)

    async def find_window(self) -> int | None:
        return self.window or await ask_window(self.base_url, self._api_key, self.name)

    async def names_on_server(self) -> list[str]:
        """Empty where it does not say."""
        try:
            return await self.listed_names()
        except ModelError:
            return []

    async def listed_names(self) -> list[str]:
        return [str(entry["id"]) for entry in await self._listing()]

    async def _listing(self) -> list[dict[str, Any]]:
        page = await self._page(self.models_route)
        try:
            return [{**entry, "id": entry["id"]} for entry in page["data"] or []]
        except (TypeError, KeyError):
            url = without_credentials(str(url_of(self.base_url, self.models_route)))
            raise ModelError(f"{url} gives no list of models. A base URL usually ends in /v1.") from None

    async def _page(self, route: str, body: Mapping[str, Any] | None = None) -> Any:
        """None where it is not JSON."""
        url, headers = url_of(self.base_url, route), authorisation(self._api_key)
        try:
            async with open_http(self.base_url, _LISTING_SECONDS) as http:
                response = await http.request("POST" if body else "GET", url, json=body, headers=headers)
            return response.raise_for_status().json()
        except httpx.HTTPStatusError as error:
            may_pass = error.response.status_code == httpx.codes.SERVICE_UNAVAILABLE
            fault = f"answers HTTP {error.response.status_code}. Check the URL's path and SMALTI_API_KEY"
        except httpx.HTTPError as error:
            may_pass = isinstance(error, httpx.ConnectError)
            fault = f"cannot be reached ({type(error).__name__}). Start the server, or correct the URL"
        except ValueError:
            return None
        raise (NotListening if may_pass else ModelError)(f"{without_credentials(str(url))} {fault}.")

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[ChatClient]:
        async with open_http(self.base_url, self.timeout) as http:
            yield self.client(
                http, self.base_url, self._api_key, self.name, self.options, self.retries, kind=self.kind
            )

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Complete]:
        async with self._connection() as client:

            async def complete(request: Request, on_text: OnText) -> Completion:
                request = replace(request, messages=list(map(as_plain_text, request.messages)))
                if not (request.grammar and self.kind and self.kind.takes_json):
                    return await client.complete(request, on_text)
                gives_odds = bool(self._proof and self._proof.gives_odds)
                try:
                    return await ask_in_json(client.complete, request, on_text, gives_odds)
                except NotAsAsked:
                    forget_proof(self._to_prove)
                    self._has_looked = False
                    raise

            yield complete if self.kind else client.complete


def _checked_url(base_url: str) -> str:
    try:
        url = httpx.URL(base_url.strip())
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 65536:
            return str(url).rstrip("/").removesuffix("/chat/completions")
    except httpx.InvalidURL:
        pass
    raise UsageError(f"{base_url!r} is not a base URL. One looks like http://localhost:8080/v1.")
