"""The course's messages, to and from the core's."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from pydantic import Field, ValidationError

from smalti.agent.context.long_results import whole_output
from smalti.course.files import InputError, Json, PathLike, Section, checked
from smalti.errors import ToolError
from smalti.messages import (
    AssistantMessage,
    Message,
    SkillResult,
    SystemMessage,
    ToolCall,
    ToolMessage,
    UserMessage,
    export_message,
)
from smalti.tools import Tool
from smalti.tools.executor import view_of


class WrittenCall(NamedTuple):
    """As a file has it: its arguments may be anything."""

    id: str
    name: str
    args: Any


class _Message(Section):
    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    tool_calls: list[Any] = Field(default_factory=list)
    tool_call_id: str = ""
    name: str = ""
    status: Literal["success", "error"] = "success"


def written_call(given: Any, position: int) -> WrittenCall:
    """In the course's form or in OpenAI's. A malformed one has no name, so it fails alone."""
    call = given if isinstance(given, dict) else {}
    inner = call["function"] if isinstance(call.get("function"), dict) else call
    args = inner.get("args", inner.get("arguments"))
    return WrittenCall(
        str(call.get("id") or f"call_{position:03}"),
        str(inner.get("name") or ""),
        {} if args is None else args,
    )


def make_ai_message(content: str = "", tool_calls: Sequence[Any] | None = None) -> Json:
    return validate_ai_message(
        {"role": "assistant", "content": content, "tool_calls": list(tool_calls or ())}
    )


def validate_ai_message(message: Any, source: PathLike = "The AIMessage") -> Json:
    """It comes back with its calls in the course's form."""
    read = checked(_Message, message, source)
    if read.role != "assistant" or not (read.content.strip() or read.tool_calls):
        raise InputError(f"{source}: an AIMessage has the role assistant, and content or tool_calls.")
    calls = [written_call(call, position) for position, call in enumerate(read.tool_calls, 1)]
    for number, call in enumerate(calls):
        with suppress(TypeError, ValueError):
            calls[number] = call = call._replace(args=json.loads(call.args))
        if not call.name or not isinstance(call.args, dict):
            raise InputError(f"{source}: tool_calls.{number}: a call has a name, and an object as its args.")
    return {"role": "assistant", "content": read.content, "tool_calls": [call._asdict() for call in calls]}


def ai_message_from(given: Any, source: PathLike) -> AssistantMessage:
    valid = validate_ai_message(given, source)
    return AssistantMessage(content=valid["content"], tool_calls=[ToolCall(**c) for c in valid["tool_calls"]])


def tool_message_from(
    given: Any, source: PathLike, tools: Mapping[str, Tool], request: str = ""
) -> ToolMessage:
    read = checked(_Message, given, source)
    try:
        fields = json.loads(read.content)
        if fields.get("error"):
            fields["error"] = {"code": ToolError.code} | fields["error"]
        result = SkillResult(**fields)
    except (ValueError, TypeError, AttributeError, ValidationError):
        result = SkillResult(
            skill_name=read.name, status=read.status, input={}, output={"result": read.content}
        )
    view = f"Error: {result.error.message}" if result.error else view_of(None, result.output or {}, request)
    with suppress(
        LookupError, TypeError, AttributeError
    ):  # another program's output may lack what a view needs
        view = view if result.error else view_of(tools.get(result.skill_name), result.output or {}, request)
    return ToolMessage(tool_call_id=read.tool_call_id, result=result, view=view)


def messages_from(given: Any, source: PathLike, tools: Mapping[str, Tool]) -> list[Message]:
    messages: list[Message] = []
    request = None
    for number, read in enumerate(checked(list[_Message], given, source)):
        if read.role == "assistant":
            messages.append(ai_message_from(given[number], f"{source}: message {number}"))
        elif read.role == "tool":
            messages.append(tool_message_from(given[number], source, tools, request or ""))
        elif read.role == "user":
            messages.append(UserMessage(content=(request := read.content)))
        else:
            messages.append(SystemMessage(content=read.content))
    if not (request or "").strip():
        raise InputError(f"{source} has no user message with any text.")
    return messages


def exported(message: Message) -> Json:
    """With a tool's whole output, though the model may have read only a part."""
    if isinstance(message, ToolMessage) and message.saved_to:
        result = message.result.model_copy(update={"output": whole_output(message)})
        message = message.model_copy(update={"result": result})
    return export_message(message)
