"""A conversation as plain user and assistant turns, which every chat template accepts."""

from collections.abc import Callable, Sequence
from itertools import groupby

from smalti.messages import AssistantMessage, Message, ToolMessage, UserMessage, is_request, media_in


def as_plain_chat(
    messages: Sequence[Message],
    write_reply: Callable[[AssistantMessage, bool], str],
    write_reminder: Callable[[str], str] = lambda request: "",
) -> list[Message]:
    """The results of each step become one user turn, which ends with a reminder of their request.

    `write_reply` is also told whether the reply comes straight after a request.
    """
    turns: list[Message] = []
    reminder, is_first = "", False
    for _, group in groupby(messages, key=lambda message: message.role):
        alike, results = list(group), []
        for message in alike:
            if isinstance(message, ToolMessage):
                results.append(f"Result of {message.name}:\n{message.view}")
            elif isinstance(message, AssistantMessage):
                turns.append(AssistantMessage(content=write_reply(message, is_first)))
            else:
                turns.append(message)
            if is_first := is_request(message):
                reminder = write_reminder(message.content)
        if results:
            text = "\n\n".join([*results, reminder]).rstrip()
            turns.append(UserMessage(content=text, media=media_in(alike)))
    return turns
