"""From OpenAI's messages to ours."""

import json
import re
from collections import deque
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
    new_call_id,
    request_index,
)
from smalti.web.limits import check_nesting
from smalti.web.openai.attachments import text_of
from smalti.web.openai.wire import Call, CustomCall, Part, Turn

_DATA_URL = re.compile(r"data:(image/[\w.+-]+);base64,(.*)", re.DOTALL)


class Conversation(NamedTuple):
    instructions: str
    earlier: list[Message]
    request: str
    steps: list[Message]
    """The calls that were made for the request so far, and their results."""


def conversation_in(turns: Sequence[Turn]) -> Conversation:
    instructions = "\n\n".join(
        turn.text for turn in turns if turn.role in ("system", "developer") and turn.text
    )
    messages: list[Message] = []
    unanswered: dict[str, deque[ToolCall]] = {}
    """By the caller's ids. Some models give all their calls the same one."""
    taken: set[str] = set()
    for number, turn in enumerate(turns):
        if turn.role == "tool":
            if not (waiting := unanswered.get(turn.tool_call_id or "")):
                raise UsageError(f"messages.{number} is the result of no call in the message before it.")
            call, text = waiting.popleft(), _with_files(turn)
            result = SkillResult(
                skill_name=call.name, status="success", input=call.args, output={"result": text}
            )
            messages.append(ToolMessage(tool_call_id=call.id, result=result, view=text))
        elif turn.role == "user":
            _check_answered(unanswered)
            messages += _said(turn)
        elif turn.role == "assistant":
            _check_answered(unanswered)
            calls, unanswered = [], {}
            for written in turn.tool_calls or ():
                is_unique = written.id not in taken and not turn.function_call
                calls.append(_call_in(written, written.id if is_unique else new_call_id()))
                unanswered.setdefault(written.id, deque()).append(calls[-1])
                taken.add(written.id)
            messages.append(AssistantMessage(content=turn.text, tool_calls=calls))
    _check_answered(unanswered)
    if (at := request_index(messages)) < 0:
        return Conversation("", [], instructions, messages)
    return Conversation(instructions, messages[:at], messages[at].content, messages[at + 1 :])


def _check_answered(calls: dict[str, deque[ToolCall]]) -> None:
    if ids := [call_id for call_id, waiting in calls.items() if waiting]:
        raise UsageError(f"Each tool call needs a tool message after it. These have none: {', '.join(ids)}.")


def _call_in(call: Call | CustomCall, call_id: str) -> ToolCall:
    """Arguments that some model once garbled must not end the conversation."""
    written = call.function.arguments
    try:
        args = json.loads(written, parse_constant=str) if isinstance(written, str) else written
        check_nesting(args)
    except (ValueError, RecursionError):
        args = {}
    return ToolCall(id=call_id, name=call.function.name, args=args if isinstance(args, dict) else {})


def _said(turn: Turn) -> list[Message]:
    media = list(filter(None, map(_media_in, turn.content))) if isinstance(turn.content, list) else []
    text = _with_files(turn)
    text = text if text.strip() else "What is this?" if media else "(The message is empty.)"
    return [*([UserMessage(content="", media=media, note=True)] if media else ()), UserMessage(content=text)]


def _with_files(turn: Turn) -> str:
    files = [part.file for part in turn.content if part.file] if isinstance(turn.content, list) else []
    return "\n\n".join(filter(None, [turn.text, *map(text_of, files)]))


def _media_in(part: Part) -> Media | None:
    if part.input_audio:
        return Media(mime_type=f"audio/{part.input_audio.format}", data=part.input_audio.data)
    if not part.image_url:
        return None
    if not (found := _DATA_URL.fullmatch(part.image_url.url)):
        raise UsageError("A picture is not fetched from an address. Send it as a data: URL in Base64.")
    return Media(mime_type=found[1], data=found[2])
