"""Sizes in tokens, estimated without a tokenizer. The budget corrects them by what the model reports."""

import re
from collections.abc import Iterable

from smalti.messages import AssistantMessage, Message, ToolMessage, UserMessage, media_in

_PER_MESSAGE = 8
_PER_PICTURE_OR_SOUND = 500
_LETTERS_PER_TOKEN = 4
_PLAIN = re.compile(r"[A-Za-z ]+")
_SAMPLE_CHARS = 100_000


def tokens_in(text: str) -> int:
    """A digit, a sign or a Chinese character is about one token."""
    sample = text[:_SAMPLE_CHARS]
    others = len(_PLAIN.sub("", sample))
    return round((others + (len(sample) - others) / _LETTERS_PER_TOKEN) * len(text) / max(len(sample), 1))


def start_of(text: str, tokens: int) -> str:
    """As much of the text as fits."""
    text = text[: max(tokens, 0) * _LETTERS_PER_TOKEN]
    while (size := tokens_in(text)) > tokens and text:
        text = text[: min(len(text) * tokens // size, len(text) - 1)]
    return text


def size_of(messages: Iterable[Message]) -> int:
    return sum(
        _PER_MESSAGE + tokens_in(_text_of(message)) + _PER_PICTURE_OR_SOUND * len(media_in([message]))
        for message in messages
    )


def _text_of(message: Message) -> str:
    if isinstance(message, AssistantMessage):
        return " ".join([message.reasoning, message.content, *map(str, message.tool_calls)])
    if isinstance(message, UserMessage) and message.briefing:
        return f"{message.briefing} {message.content}"
    return message.view if isinstance(message, ToolMessage) else message.content
