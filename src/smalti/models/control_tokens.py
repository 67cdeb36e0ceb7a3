"""Keeps text from a file or a user from being read as a model's control tokens."""

import re

from smalti.messages import AssistantMessage, Message, ToolMessage, UserMessage

_CONTROL_TOKEN = re.compile(r"<(?=[|｜][\w▁]+[|｜]>|(?:start|end)_of_turn>)")
_THOUGHT_TAG = re.compile(r"<(?=/?think>)")


def as_plain_text(message: Message) -> Message:
    """A tokenizer reads `<|im_end|>` in a file as the end of a turn, unless a zero-width space splits it."""
    if isinstance(message, ToolMessage):
        return message.model_copy(update={"view": _CONTROL_TOKEN.sub("<\u200b", message.view)})
    if isinstance(message, UserMessage):
        return message.model_copy(update={"content": _CONTROL_TOKEN.sub("<\u200b", message.content)})
    if isinstance(message, AssistantMessage):  # Qwen's templates drop all that stands before `</think>`
        content = _THOUGHT_TAG.sub("<\u200b", _CONTROL_TOKEN.sub("<\u200b", message.content))
        return message.model_copy(update={"content": content})
    return message
