"""Ollama's own API. Unlike its `/v1`, it lets the window be set, and can refuse a prompt that overflows."""

import json
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx

from smalti.errors import ModelError
from smalti.messages import media_in
from smalti.models.base import DEFAULT_WINDOW, Request
from smalti.models.chat_client import ChatClient
from smalti.models.chat_wire import ReplyAssembler, encode_messages
from smalti.models.constraints.json_forms import form_of
from smalti.models.constraints.servers import OLLAMA, ServerKind
from smalti.models.openai_compatible import OpenAICompatible

PORT = 11434
_LOOPBACK = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}
_FIELDS = {"think": False, "truncate": False, "shift": False, "keep_alive": "15m"}
_ONLY_FOR_OTHER_SERVERS = ("stream_options", "chat_template_kwargs", "reasoning_effort")
_BESIDE_THE_OPTIONS = ("logprobs", "top_logprobs")
_NO_TEMPLATE = "{{ .Prompt }}"
_NO_PENALTY = {"repeat_penalty": 1, "presence_penalty": 0}
"""An older Ollama's default, or a Modelfile's, would punish copying a name or a figure from the prompt."""


class _OllamaClient(ChatClient):
    route = "/api/chat"

    def _body(self, request: Request) -> dict[str, Any]:
        fields = {name: value for name, value in self.options.items() if name in _FIELDS}
        options = {name: value for name, value in self.options.items() if name not in _FIELDS}
        options |= {
            "num_predict" if name == "max_tokens" else name: v for name, v in request.sampling.items()
        }
        fields |= {name: options.pop(name) for name in _BESIDE_THE_OPTIONS if name in options}
        if request.grammar:
            fields["format"] = form_of(request).schema
        takes_all = self._history.with_media and all(
            media.kind == "image" for media in media_in(request.messages)
        )
        names = {message.tool_call_id: message.name for message in request.messages if message.role == "tool"}
        messages = [
            _as_ollamas(turn, names) for turn in encode_messages(request.messages, with_media=takes_all)
        ]
        tools = {"tools": list(request.tools)} if request.tools else {}
        return {
            "model": self.model,
            "messages": messages,
            "stream": True,
            "options": options,
            **tools,
            **fields,
        }

    def _drop_options_named_in(self, body: str) -> bool:
        return "think" in body and super()._drop_options_named_in("think")

    async def _read_reply(self, response: httpx.Response, reply: ReplyAssembler) -> None:
        # Not by `aiter_lines`, which also splits at characters that may stand inside a JSON string.
        unfinished = b""
        async for data in response.aiter_bytes():
            *lines, unfinished = (unfinished + data).split(b"\n")
            for line in filter(bytes.strip, lines):
                self._add(line.decode(errors="replace"), reply, response)
        if unfinished.rstrip().endswith(b"}") and b'"done"' in unfinished:
            self._add(unfinished.decode(errors="replace"), reply, response)

    def _as_chunk(self, received: dict[str, Any]) -> dict[str, Any]:
        message = received.get("message") or {}
        # Each call comes whole.
        calls = [{"function": call["function"]} for call in message.get("tool_calls") or []]
        delta = {"content": message.get("content"), "reasoning": message.get("thinking"), "tool_calls": calls}
        choice = {"delta": delta, "logprobs": {"content": received.get("logprobs")}}
        if not received["done"]:
            return {"choices": [choice]}
        usage = {
            "prompt_tokens": received.get("prompt_eval_count"),
            "completion_tokens": received.get("eval_count"),
        }
        return {
            "choices": [choice | {"finish_reason": received.get("done_reason") or "stop"}],
            "usage": usage,
        }


def _as_ollamas(turn: dict[str, Any], tool_names: Mapping[str, str]) -> dict[str, Any]:
    content = turn["content"]
    if isinstance(content, list):
        *pictures, text = content
        images = [picture["image_url"]["url"].partition(",")[2] for picture in pictures]
        return {"role": turn["role"], "content": text["text"], "images": images}
    if turn["role"] == "tool":
        return turn | {"tool_name": tool_names[turn["tool_call_id"]]}
    calls = [
        {
            "id": call["id"],
            "function": call["function"] | {"arguments": json.loads(call["function"]["arguments"])},
        }
        for call in turn.get("tool_calls", ())
    ]
    extras = {"tool_calls": calls, "thinking": turn.get("reasoning")}
    return {
        "role": turn["role"],
        "content": content,
        **{name: value for name, value in extras.items() if value},
    }


class Ollama(OpenAICompatible, prefix="ollama"):
    """A model that Ollama serves.

    Args:
        model: Its name in `ollama list`.
        base_url: By default, `OLLAMA_HOST` or this machine's port 11434.
        options: Ollama's own, such as `temperature`, and also `keep_alive` and `think`.
        others: As for `OpenAICompatible`. The window is 8192 unless it is set.
    """

    provider = "ollama"
    client = _OllamaClient
    models_route = "/v1/models"

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        *,
        options: Mapping[str, Any] | None = None,
        **others: Any,
    ) -> None:
        super().__init__(base_url or _address_from_environment(), model, **{"accepts": ("image",), **others})
        self.base_url = self.base_url.removesuffix("/chat").removesuffix("/api").removesuffix("/v1")
        self.window = (options or {}).get("num_ctx") or self.window or DEFAULT_WINDOW
        sampling = {
            name: value for name, value in self.options.items() if name not in _ONLY_FOR_OTHER_SERVERS
        }
        lengths = {"num_predict": sampling.pop("max_tokens"), "num_ctx": self.window}
        self.options = {**_FIELDS, **_NO_PENALTY, **sampling, **lengths, **(options or {})}
        self.kind, self._is_named = OLLAMA, False
        self._lacks_a_template = False

    @classmethod
    def from_name(cls, name: str, base_url: str | None = None) -> "Ollama":
        return cls(name, base_url)

    async def recognise(self) -> ServerKind | None:
        """Other programs copy its API, and not all of that."""
        if "version" not in (await self._page("/api/version") or ()):
            return None
        with suppress(ModelError, AttributeError):  # a model that was not pulled is reported by the run
            shown = await self._page("/api/show", {"model": self.name})
            is_rendered = shown.get("remote_host") or "\nRENDERER " in shown.get("modelfile", "")
            self._lacks_a_template = shown.get("template", "").strip() == _NO_TEMPLATE and not is_rendered
        return OLLAMA

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[ChatClient]:
        if self._lacks_a_template:
            raise ModelError(
                f"{self.name} has no chat template in Ollama, as is usual for an imported file. Add a "
                "TEMPLATE to its Modelfile and run `ollama create` again, or give -m the GGUF file."
            )
        async with super()._connection() as client:
            yield client

    async def names_that_chat(self) -> list[str]:
        """Of the models on this machine, the latest first. Empty where Ollama is not running."""
        with suppress(ModelError, TypeError, KeyError, AttributeError):
            return [
                str(model["name"])
                for model in (await self._page("/api/tags"))["models"]
                if not model.get("remote_host") and not _only_embeds(model)
            ]
        return []


def _only_embeds(listed: Mapping[str, Any]) -> bool:
    if "capabilities" in listed:
        return "completion" not in listed["capabilities"]
    return "bert" in (listed.get("details") or {}).get("family", "") or "embed" in listed["name"]


def is_ollamas_own_address(base_url: str) -> bool:
    """Its port, and no `/v1`."""
    return base_url.strip().rstrip("/").removesuffix("/api").endswith(f":{PORT}")


def _address_from_environment() -> str:
    """As Ollama reads it. The server binds to the same variable, so it often means "every address"."""
    scheme, _, rest = os.environ.get("OLLAMA_HOST", "").strip().strip("\"'").rpartition("://")
    if not scheme and rest == "ollama.com":
        scheme = "https"
    address, slash, path = rest.partition("/")
    if address.count(":") > 1 and not {"[", "@"} & set(address):
        address = f"[{address}]"
    host, colon, port = address.rpartition(":")
    if not (colon and port.isdecimal()):
        host, port = address, "" if scheme else str(PORT)
    return f"{scheme or 'http'}://{_LOOPBACK.get(host, host)}{port and ':'}{port}{slash}{path}"
