"""From OpenAI's messages to ours."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from smalti.errors import UsageError
from smalti.messages import (
    AssistantMessage,
    Media,
    Message,
    SkillResult,
    ToolCall,
    ToolMessage,
    UserMessage,
    request_index,
)
from smalti.web.limits import check_nesting
from smalti.web.openai.wire import Call, Part, Turn

_DATA_URL = re.compile(r"data:(image/[\w.+-]+);base64,(.*)", re.DOTALL)


class Conversation(NamedTuple):
    instructions: str
    earlier: list[Message]
    request: str
    steps: list[Message]
    """The calls that were made for the request so far, and their results."""


def conversation_in(turns: Sequence[Turn]) -> Conversation:
    instructions = "\n\n".join(turn.text for turn in turns if turn.role in ("system", "developer"))
    messages: list[Message] = []
    unanswered: dict[str, ToolCall] = {}
    for number, turn in enumerate(turns):
        if turn.role == "tool":
            if not (call := unanswered.pop(turn.tool_call_id or "", None)):
                raise UsageError(f"messages.{number} is the result of no call in the message before it.")
            result = SkillResult(
                skill_name=call.name, status="success", input=call.args, output={"result": turn.text}
            )
            messages.append(ToolMessage(tool_call_id=call.id, result=result, view=turn.text))
        elif turn.role in ("user", "assistant"):
            _check_answered(unanswered)
            calls = [_call_in(call) for call in turn.tool_calls or () if turn.role == "assistant"]
            unanswered = {call.id: call for call in calls}
            messages += (
                _said(turn)
                if turn.role == "user"
                else [AssistantMessage(content=turn.text, tool_calls=calls)]
            )
    _check_answered(unanswered)
    if (at := request_index(messages)) < 0:
        return Conversation("", [], instructions, messages)
    return Conversation(instructions, messages[:at], messages[at].content, messages[at + 1 :])


def _check_answered(calls: dict[str, ToolCall]) -> None:
    if calls:
        raise UsageError(
            f"Each tool call needs a tool message after it. These have none: {', '.join(calls)}."
        )


def _call_in(call: Call) -> ToolCall:
    """Arguments that some model once garbled must not end the conversation."""
    written = call.function.arguments
    try:
        args = json.loads(written, parse_constant=str) if isinstance(written, str) else written
        check_nesting(args)
    except (ValueError, RecursionError):
        args = {}
    return ToolCall(id=call.id, name=call.function.name, args=args if isinstance(args, dict) else {})


def _said(turn: Turn) -> list[Message]:
    media = list(filter(None, map(_media_in, turn.content))) if isinstance(turn.content, list) else []
    text = turn.text or ("What is this?" if media else "")
    return [*([UserMessage(content="", media=media, note=True)] if media else ()), UserMessage(content=text)]


def _media_in(part: Part) -> Media | None:
    if part.input_audio:
        return Media(mime_type=f"audio/{part.input_audio.format}", data=part.input_audio.data)
    if not part.image_url:
        return None
    if not (found := _DATA_URL.fullmatch(part.image_url.url)):
        raise UsageError("A picture is not fetched from an address. Send it as a data: URL in Base64.")
    return Media(mime_type=found[1], data=found[2])
