"""The JSON of the chat completions API: messages out, and a streamed reply in."""

import math
import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from smalti.messages import AssistantMessage, Media, Message, ToolCall, ToolMessage, Usage, media_in, to_json
from smalti.models.base import Completion, OnText, WrittenCall


def encode_messages(messages: Sequence[Message], *, with_media: bool = True) -> list[dict[str, Any]]:
    encoded: list[dict[str, Any]] = []
    for role, group in groupby(messages, key=lambda message: message.role):
        turns = list(group)
        media = media_in(turns)
        if role == "user":  # joined, since some templates demand alternating roles
            encoded.append(_user_turn("\n\n".join(turn.content for turn in turns), media, with_media))
        else:
            encoded += map(_encode, turns)
            if media:  # a tool's own message may hold only text
                encoded.append(_user_turn("This came with the tool's result.", media, with_media))
    return encoded


class HistoryEncoder:
    """`encode_messages` for one conversation, which encodes only what the last request did not have."""

    def __init__(self, *, with_media: bool = True) -> None:
        self.with_media = with_media
        self._messages: list[Message] = []
        self._encoded: list[dict[str, Any]] = []

    def encode(self, messages: Sequence[Message]) -> list[dict[str, Any]]:
        known = len(self._messages)
        # Turns of one role are encoded together, so the known part must end before a reply.
        if (
            list(messages[:known]) != self._messages
            or known == len(messages)
            or messages[known].role != "assistant"
        ):
            self._messages, self._encoded, known = [], [], 0
        cut = next((i for i in range(len(messages) - 1, known, -1) if messages[i].role == "assistant"), known)
        self._messages += messages[known:cut]
        self._encoded += encode_messages(messages[known:cut], with_media=self.with_media)
        return self._encoded + encode_messages(messages[cut:], with_media=self.with_media)


def encode_call(call: ToolCall) -> dict[str, Any]:
    return {
        "id": call.id,
        "type": "function",
        "function": {"name": call.name, "arguments": to_json(call.args)},
    }


def _user_turn(text: str, media: Sequence[Media], with_media: bool) -> dict[str, Any]:
    if media and with_media:
        return {"role": "user", "content": [*map(_media_part, media), {"type": "text", "text": text}]}
    return {"role": "user", "content": "\n\n".join([text, *(item.refusal for item in media)])}


def _media_part(media: Media) -> dict[str, Any]:
    if media.kind == "image":
        return {"type": "image_url", "image_url": {"url": f"data:{media.mime_type};base64,{media.data}"}}
    sound_format = "wav" if "wav" in media.mime_type else "mp3"
    return {"type": "input_audio", "input_audio": {"data": media.data, "format": sound_format}}


def _encode(message: Message) -> dict[str, Any]:
    if isinstance(message, ToolMessage):
        return {"role": "tool", "tool_call_id": message.tool_call_id, "content": message.view}
    encoded: dict[str, Any] = {"role": message.role, "content": message.content}
    if isinstance(message, AssistantMessage) and message.tool_calls:
        encoded["tool_calls"] = list(map(encode_call, message.tool_calls))
        if message.reasoning:  # servers differ on the name, and some refuse a tool turn without it
            encoded["reasoning_content"] = encoded["reasoning"] = message.reasoning
    return encoded


class ReplyAssembler:
    """Puts the chunks of one reply together."""

    def __init__(self, on_text: OnText) -> None:
        self.completion = Completion()
        self.finished = False
        self.reason: str | None = None
        self._on_text = on_text
        self._by_id: dict[str, WrittenCall] = {}
        self._by_index: dict[int, WrittenCall] = {}

    def add(self, chunk: dict[str, Any]) -> None:
        if usage := chunk.get("usage"):
            cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
            self.completion.usage = Usage(
                prompt_tokens=usage.get("prompt_tokens") or 0,
                cached_tokens=cached or (chunk.get("timings") or {}).get("cache_n") or 0,
                completion_tokens=usage.get("completion_tokens") or 0,
            )
        for choice in (chunk.get("choices") or [])[:1]:
            whole = choice.get("message")  # from a server that does not stream
            self._add_delta(choice.get("delta") or whole or {})
            if (
                tokens := (choice.get("logprobs") or {}).get("content")
            ) and not self.completion.first_token_odds:
                likeliest = tokens[0].get("top_logprobs") or ()
                self.completion.first_token_odds = {t["token"]: math.exp(t["logprob"]) for t in likeliest}
            if reason := choice.get("finish_reason"):
                self.finished, self.reason = True, reason
                self.completion.cut_off = reason in ("length", "content_filter")

    @property
    def stops_in_mid_sentence(self) -> bool:
        """With no reason given, and no call or count to show that the server meant to stop."""
        completion = self.completion
        is_vouched_for = self.reason or completion.calls or completion.usage.completion_tokens
        return not is_vouched_for and re.search(r"[\w,，]\s*\Z", completion.text[-100:]) is not None

    def _add_delta(self, delta: dict[str, Any]) -> None:
        self.completion.reasoning += delta.get("reasoning_content") or delta.get("reasoning") or ""
        if text := delta.get("content") or delta.get("refusal"):
            self.completion.text += text
            self._on_text(text)
        for part in delta.get("tool_calls") or []:
            function = part.get("function") or {}
            call = self._call_for(part.get("id"), part.get("index"), function.get("name"))
            call.name = str(function.get("name") or call.name)
            arguments = function.get("arguments")
            if arguments is not None:
                call.arguments += arguments if isinstance(arguments, str) else to_json(arguments)

    def _call_for(self, call_id: str | None, index: int | None, name: str | None) -> WrittenCall:
        """A new id opens a call, whatever its index; else the index decides; else the last call goes on."""
        calls = self.completion.calls
        call = self._by_index.get(index) if index is not None else calls[-1] if calls else None
        if call_id in self._by_id:
            call = self._by_id[call_id] if index is None else call
        elif call_id and any(call is known for known in self._by_id.values()):
            call = None
        elif call and name and call.name and call.arguments.rstrip().endswith("}"):
            call = None  # a second name after whole arguments, from a server that sends no ids
        if call is None:
            calls.append(call := WrittenCall())
        if call_id:
            self._by_id[call_id] = call
        if index is not None:
            self._by_index[index] = call
        return call
