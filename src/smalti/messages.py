"""The messages of a conversation, and what a tool call returns."""

import json
import secrets
import string
from collections.abc import Iterable, Sequence
from datetime import datetime, timezone
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

ToolSchema = dict[str, Any]
"""A tool in OpenAI's format: `{"type": "function", "function": {name, description, parameters}}`."""

Calling = Literal["guided", "native", "prompted"]


class Record(BaseModel):
    """The base of Smalti's data types, which cannot be changed once they are made."""

    model_config = ConfigDict(frozen=True, defer_build=True)


def new_call_id() -> str:
    # Exactly nine letters or digits: Mistral's chat templates reject any other id.
    return "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(9))


def new_run_id() -> str:
    return f"{datetime.now(timezone.utc):%Y%m%d-%H%M%S}-{secrets.token_hex(5)}"


def to_json(value: Any, indent: int | None = None) -> str:
    """JSON with Chinese left readable. A lone surrogate is escaped, so the text always encodes."""
    return json.dumps(value, ensure_ascii=False, indent=indent).encode(errors="backslashreplace").decode()


class ToolCall(Record):
    """A model's wish to run a tool."""

    id: str = Field(default_factory=new_call_id)
    name: str
    args: dict[str, Any] = Field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{name}={to_json(value)}' for name, value in self.args.items())})"

    @property
    def fingerprint(self) -> str:
        """The same for two calls that ask the same, whatever their ids and the order of their arguments."""
        return json.dumps([self.name, self.args], sort_keys=True)


class Media(Record):
    """A picture or a sound. A tool hands one to the model by returning it, alone or as a dict's value."""

    mime_type: str
    data: str = Field(repr=False)
    """In Base64."""

    @property
    def kind(self) -> str:
        """`image` or `audio`."""
        return self.mime_type.partition("/")[0]

    @property
    def refusal(self) -> str:
        """What a model that takes only text is told in its place."""
        unable = "see images" if self.kind == "image" else "hear audio"
        return f"This model cannot {unable}, so what the file holds is unknown. Tell the user so."


class Failure(Record):
    """Why a call failed."""

    type: str
    code: str
    message: str


class SkillResult(Record):
    """The outcome of one tool call."""

    skill_name: str
    status: Literal["success", "error"]
    input: dict[str, Any]
    output: dict[str, Any] | None = None
    error: Failure | None = None
    latency_ms: float = 0.0


class Usage(Record):
    """Tokens read and written."""

    prompt_tokens: int = 0
    cached_tokens: int = 0
    """The part of `prompt_tokens` that the model did not have to read again."""
    completion_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})


class SystemMessage(Record):
    """The instructions that open a conversation."""

    role: Literal["system"] = "system"
    content: str


class UserMessage(Record):
    """A request, or a note from Smalti to the model."""

    role: Literal["user"] = "user"
    content: str
    media: list[Media] = Field(default_factory=list)
    note: bool = False
    """True where the words are Smalti's, such as advice or a summary, and so are no request."""
    briefing: str = ""
    """What the model reads just before a request: the date, and the files that bear on it."""


class AssistantMessage(Record):
    """A reply: text, calls, or both."""

    role: Literal["assistant"] = "assistant"
    content: str = ""
    reasoning: str = ""
    tool_calls: list[ToolCall] = Field(default_factory=list)


class ToolMessage(Record):
    """The result of one call."""

    role: Literal["tool"] = "tool"
    tool_call_id: str
    result: SkillResult
    view: str
    """The result as the model reads it, in far fewer tokens than its JSON."""
    repairs: list[str] = Field(default_factory=list)
    media: list[Media] = Field(default_factory=list)
    cached: bool = False
    saved_to: str | None = None
    """The file that holds the whole view, where that was too long to show."""

    @property
    def name(self) -> str:
        return self.result.skill_name

    @property
    def status(self) -> str:
        return self.result.status

    @property
    def content(self) -> str:
        return to_json(self.result.model_dump())


Message = Annotated[SystemMessage | UserMessage | AssistantMessage | ToolMessage, Field(discriminator="role")]


def media_in(messages: Iterable[Message]) -> list[Media]:
    return [item for m in messages if isinstance(m, UserMessage | ToolMessage) for item in m.media]


def request_index(messages: Sequence[Message]) -> int:
    """Where the user's latest request stands, or -1."""
    return next((i for i in reversed(range(len(messages))) if is_request(messages[i])), -1)


def is_request(message: Message) -> bool:
    return message.role == "user" and not message.note


def is_note(message: Message) -> bool:
    return isinstance(message, UserMessage) and message.note


def calls_in(messages: Iterable[Message]) -> list[ToolCall]:
    return [call for m in messages if isinstance(m, AssistantMessage) for call in m.tool_calls]


def export_message(message: Message) -> dict[str, Any]:
    """The plain form of a message, as `--json` prints it."""
    if isinstance(message, ToolMessage):
        return {key: getattr(message, key) for key in ("role", "tool_call_id", "name", "content", "status")}
    if isinstance(message, AssistantMessage) and message.tool_calls:
        return {
            "role": "assistant",
            "content": "",
            "tool_calls": [c.model_dump() for c in message.tool_calls],
        }
    return message.model_dump(exclude={"reasoning", "media", "note", "briefing"})
