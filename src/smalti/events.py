"""What happens in a run. The journal stores these events, and every display reads them."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from smalti.messages import AssistantMessage, Calling, Message, Record, ToolCall, ToolMessage, Usage

Status = Literal[
    "success",
    "waiting_for_approval",
    "max_steps",
    "unreadable_replies",
    "answer_cut_off",
    "context_overflow",
    "model_error",
    "storage_error",
    "interrupted",
    "internal_error",
]


class RunStarted(Record):
    type: Literal["run_started"] = "run_started"
    run_id: str
    started_at: datetime
    model: str
    live: bool
    calling: Calling
    workspace: str
    tools: list[str]
    max_steps: int
    messages: list[Message]


class TextDelta(Record):
    """The next piece of the reply's visible text. The only event that the journal leaves out."""

    type: Literal["text_delta"] = "text_delta"
    text: str
    draft: bool = False
    """True where the text may still turn out to be a remark before a tool call."""


class ModelReplied(Record):
    type: Literal["model_replied"] = "model_replied"
    message: AssistantMessage
    raw: str = ""
    usage: Usage = Usage()
    seconds: float = 0.0
    cut_off: bool = False
    """True where the model ran out of tokens."""


class ReplyDiscarded(Record):
    """A reply is not used. Any text that it has streamed is void."""

    type: Literal["reply_discarded"] = "reply_discarded"
    reason: str
    raw: str = ""
    usage: Usage = Usage()


class MessageAdded(Record):
    """Smalti itself added to the conversation, to tell the model what went wrong."""

    type: Literal["message_added"] = "message_added"
    message: Message


class ToolStarted(Record):
    type: Literal["tool_started"] = "tool_started"
    call: ToolCall


class ApprovalRequested(Record):
    """The call has passed validation, and has not run."""

    type: Literal["approval_requested"] = "approval_requested"
    call: ToolCall
    preview: str
    """What it would do: the command, the diff or the address."""
    scope: str
    """What allowing it always would cover."""


class ApprovalDecided(Record):
    type: Literal["approval_decided"] = "approval_decided"
    call_id: str
    allowed: bool
    reason: str = ""


class ToolFinished(Record):
    type: Literal["tool_finished"] = "tool_finished"
    message: ToolMessage


class RunEnded(Record):
    type: Literal["run_ended"] = "run_ended"
    status: Status
    answer: str = ""
    error: str | None = None
    seconds: float = 0.0


Event = Annotated[
    RunStarted
    | TextDelta
    | ModelReplied
    | ReplyDiscarded
    | MessageAdded
    | ToolStarted
    | ApprovalRequested
    | ApprovalDecided
    | ToolFinished
    | RunEnded,
    Field(discriminator="type"),
]
