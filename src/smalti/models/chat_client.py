"""A streaming client for the chat completions API."""

import asyncio
import json
import logging
import re
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, ClassVar

import httpx
import pydantic_core
from httpx_sse import EventSource

from smalti.errors import ModelError, SmaltiError, StreamBroken
from smalti.messages import media_in
from smalti.models.base import Completion, OnText, Request
from smalti.models.chat_refusals import NO_MEDIA, ONLY_THOUGHT, Refused, Unavailable, interpret
from smalti.models.chat_wire import HistoryEncoder, ReplyAssembler
from smalti.models.constraints.servers import LLAMA_CPP, ServerKind
from smalti.models.resending import ResendingClient
from smalti.system.loopback import may_use_proxy
from smalti.text.redaction import redacted

log = logging.getLogger(__name__)

LONGEST_WAIT_SECONDS = 120
_WANTS_NEWER_LIMIT = re.compile(r"max_tokens.*max_completion_tokens")


def open_http(url: str, timeout: float) -> httpx.AsyncClient:
    address = httpx.URL(url)
    return ResendingClient(
        timeout=httpx.Timeout(timeout, connect=10),
        trust_env=may_use_proxy(address.host),
        # Loading certificates is slow, and plain HTTP has no use for them.
        verify=True if address.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
    )


@lru_cache(maxsize=64)
def url_of(base_url: str, route: str) -> httpx.URL:
    url = httpx.URL(base_url)
    return url.copy_with(path=url.path.rstrip("/") + route)


def authorisation(api_key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {api_key}"} if api_key else {}


def without_credentials(url: str) -> str:
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", url)


@dataclass
class ChatClient:
    http: httpx.AsyncClient
    base_url: str
    api_key: str | None
    model: str
    options: dict[str, Any]
    """Fields that the request can do without. One that the server refuses by name is dropped."""
    retries: int = 0
    kind: ServerKind | None = field(default=None, kw_only=True)
    """None for a server that is not known. That is sent a grammar as llama.cpp is."""
    _history: HistoryEncoder = field(default_factory=HistoryEncoder)
    _has_doubted: bool = False
    _limit_name: str = "max_tokens"
    """OpenAI's reasoning models know the limit only by its newer name, and many servers only by this one."""
    route: ClassVar[str] = "/chat/completions"

    async def complete(self, request: Request, on_text: OnText) -> Completion:
        failures = 0
        while True:
            try:
                return await self._ask(request, on_text)
            except Refused as error:
                if self._history.with_media and media_in(request.messages) and NO_MEDIA.search(error.body):
                    log.warning("The model takes no pictures or sounds, so they were left out. %s", error)
                    self._history = HistoryEncoder(with_media=False)
                elif self._limit_name == "max_tokens" and _WANTS_NEWER_LIMIT.search(error.body):
                    self._limit_name = "max_completion_tokens"
                elif not self._drop_options_named_in(error.body):
                    raise
            except Unavailable as error:
                wait = min(0.5 * 2**failures, 8) if error.retry_after is None else error.retry_after
                failures += 1
                if failures > self.retries or wait > LONGEST_WAIT_SECONDS:
                    raise
                log.info("The server is not ready; trying again in %.1f s", wait)
                await asyncio.sleep(wait)

    def _drop_options_named_in(self, body: str) -> bool:
        if self._limit_name in body:
            body += " max_tokens"  # its name among the options
        refused = [name for name in self.options if re.search(rf"\b{re.escape(name)}\b", body)]
        self.options = {name: value for name, value in self.options.items() if name not in refused}
        return bool(refused)

    def _body(self, request: Request) -> dict[str, Any]:
        body = {"model": self.model, "messages": self._history.encode(request.messages), "stream": True}
        if request.tools:
            body["tools"] = list(request.tools)
        if request.grammar:
            body |= (self.kind or LLAMA_CPP).fields(request)
        options = {**self.options, **request.sampling}
        if request.room and request.room < (options.get("max_tokens") or 0):
            options["max_tokens"] = request.room
        if "max_tokens" in options:
            options.setdefault(self._limit_name, options.pop("max_tokens"))
        return body | options

    async def _prepared(self, request: Request) -> tuple[str, dict[str, Any]]:
        """The route, and the body."""
        return self.route, self._body(request)

    @asynccontextmanager
    async def _posting(
        self, base_url: str, route: str, body: dict[str, Any]
    ) -> AsyncIterator[httpx.Response]:
        content = _as_bytes(body)
        headers = {"Content-Type": "application/json", **authorisation(self.api_key)}
        async with self.http.stream(
            "POST", url_of(base_url, route), content=content, headers=headers
        ) as response:
            if not response.is_success:
                await response.aread()
                raise self._error(response.status_code, response.text, response)
            yield response

    async def _ask(self, request: Request, on_text: OnText) -> Completion:
        reply, sent_bytes = ReplyAssembler(on_text), 0
        try:
            async with self._posting(self.base_url, *await self._prepared(request)) as response:
                sent_bytes = len(response.request.content)
                await self._read_reply(response, reply)
        except httpx.RequestError as error:
            cause = str(error) or type(error).__name__
            if not reply.completion.text and not reply.finished:
                raise Unavailable(
                    f"Cannot reach {self._server} ({cause}). Check the URL, and that the server is running."
                ) from error
        except Unavailable as error:
            if not reply.completion.text:
                raise
            raise StreamBroken(str(error)) from error  # text was shown, so the caller must know of a retry
        # Some servers never give a reason, so a bare end is doubted only once.
        doubted = reply.stops_in_mid_sentence and not self._has_doubted
        self._has_doubted |= doubted
        if not reply.finished or reply.reason in ("abort", "error") or doubted:
            raise StreamBroken(f"The reply from {self._server} broke off before its end.")
        _warn_of_dropped_prompt(request, sent_bytes, reply.completion.usage.prompt_tokens)
        return self._apart_from_thought(request, reply.completion)

    def _apart_from_thought(self, request: Request, completion: Completion) -> Completion:
        if completion.text or completion.calls or not completion.reasoning:
            return completion
        if request.grammar and (request.is_aside or not completion.cut_off):
            # With thinking on, it is the thought that a grammar binds.
            completion.text, completion.reasoning = completion.reasoning, ""
        elif request.is_aside and completion.cut_off and not request.sampling.get("logprobs"):
            raise ModelError(ONLY_THOUGHT)
        return completion

    async def _read_reply(self, response: httpx.Response, reply: ReplyAssembler) -> None:
        if "text/event-stream" not in response.headers.get("content-type", ""):
            await response.aread()
            self._add(response.text, reply, response, whole=True)
            reply.finished, reply.reason = True, reply.reason or "stop"
            return
        async for event in EventSource(response).aiter_sse():
            if event.data.strip() == "[DONE]":
                reply.finished = True
            elif event.data.strip():
                self._add(event.data, reply, response)

    def _add(self, data: str, reply: ReplyAssembler, response: httpx.Response, whole: bool = False) -> None:
        try:
            chunk = json.loads(data)
            error = chunk.get("error")
            if not error:
                if whole and not chunk["choices"]:
                    raise ValueError("no choices")
                reply.add(self._as_chunk(chunk))
                return
        except (ValueError, TypeError, AttributeError, KeyError, RecursionError) as cause:
            raise ModelError(
                f"{self._server} sent something other than a chat completion ({data[:80]!r}). "
                "Check the base URL, which usually ends in /v1."
            ) from cause
        code = error.get("code") if isinstance(error, dict) else None
        raise self._error(code if isinstance(code, int) else 500, data, response)

    def _as_chunk(self, received: dict[str, Any]) -> dict[str, Any]:
        return received

    def _error(self, status: int, body: str, response: httpx.Response) -> SmaltiError:
        body = redacted(
            body, [self.api_key] if self.api_key else ()
        )  # some servers quote the key that they refuse
        return interpret(
            self._server, status, body, response.headers, self.kind.wider_window if self.kind else ""
        )

    @property
    def _server(self) -> str:
        return without_credentials(self.base_url)


def _as_bytes(body: dict[str, Any]) -> bytes:
    try:
        return pydantic_core.to_json(body)  # several times faster, and a step sends the whole history
    except pydantic_core.PydanticSerializationError:  # half a character, as in a broken file name
        return json.dumps(body, ensure_ascii=False).encode(errors="replace")


def _warn_of_dropped_prompt(request: Request, request_bytes: int, prompt_tokens: int) -> None:
    # Ollama cuts a long prompt and does not say so. No ordinary text packs this many bytes into a token.
    if prompt_tokens >= 1000 and request_bytes > 12 * prompt_tokens and not media_in(request.messages):
        log.warning(
            "The server read only %d tokens of a %d byte request, so it may have dropped text. "
            "Give the model a larger window.",
            prompt_tokens,
            request_bytes,
        )
