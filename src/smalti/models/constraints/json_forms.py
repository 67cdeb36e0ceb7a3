"""Asks for a reply as JSON, and gives it back as the text that its grammar describes."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import pydantic_core

from smalti.errors import StreamBroken
from smalti.messages import Message, to_json
from smalti.models.base import Complete, Completion, JsonForm, OnText, Request
from smalti.models.constraints.patterns import string_schema

_TOKENS_FOR_JSON = 8
_SHARE_FOR_ESCAPES = 1.2


class NotAsAsked(StreamBroken):
    """The server did not keep to the schema."""


@dataclass(frozen=True)
class OneString(JsonForm):
    """The form of any grammar that has no better one."""

    grammar: str

    @property
    def schema(self) -> Mapping[str, Any]:
        return string_schema(self.grammar)

    def reworded(self, message: Message) -> Message:
        is_a_reply = message.role == "assistant"
        return message.model_copy(update={"content": to_json(message.content)}) if is_a_reply else message

    def as_text(self, value: Any) -> str:
        if not isinstance(value, str):
            raise ValueError("it is no string")
        return value


def form_of(request: Request) -> JsonForm:
    return request.json_form or OneString(request.grammar or "")


async def ask_in_json(complete: Complete, request: Request, on_text: OnText, gives_odds: bool) -> Completion:
    if gives_odds and request.sampling.get("logprobs"):
        # A choice is read from the odds of the first token, which in JSON would be a quote mark.
        return await complete(replace(request, grammar=None), on_text)
    form, written, shown = form_of(request), "", ""
    sampling = {name: value for name, value in request.sampling.items() if "logprobs" not in name}
    if most := sampling.get("max_tokens"):
        sampling["max_tokens"] = int(most * _SHARE_FOR_ESCAPES) + _TOKENS_FOR_JSON

    def show(more: str) -> None:
        nonlocal written, shown
        text = _so_far(written := written + more, form)
        if text != shown and text.startswith(shown):
            on_text(text[len(shown) :])
            shown = text

    messages = list(map(form.reworded, request.messages))
    completion = await complete(replace(request, messages=messages, sampling=sampling), show)
    try:
        return replace(completion, text=form.as_text(json.loads(completion.text, strict=False)))
    except (ValueError, RecursionError) as error:
        # A stop word ends a reply in the middle of its JSON, too.
        begun = _so_far(completion.text, form) if isinstance(error, json.JSONDecodeError) else ""
        if completion.cut_off or begun:
            return replace(completion, text=begun, cut_off=True)
        raise NotAsAsked(
            f"The server did not keep to the JSON schema, and wrote {completion.text[:60]!r}. "
            "Update it, or use --calling native."
        ) from error


def _so_far(unfinished: str, form: JsonForm) -> str:
    if unfinished.startswith('"'):  # its pattern lets a line break stand as it is
        unfinished = unfinished.replace("\n", "\\n")
    with suppress(ValueError):
        return form.as_text(pydantic_core.from_json(unfinished, allow_partial="trailing-strings"))
    return ""
