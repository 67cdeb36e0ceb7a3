"""What happens in a run. The journal stores these events, and every display reads them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from smalti.errors import Status
from smalti.evidence import Assurance, Evidence
from smalti.messages import (
    AssistantMessage,
    Calling,
    Message,
    Record,
    ToolCall,
    ToolMessage,
    ToolSchema,
    Usage,
)


class RunStarted(Record):
    """The first event of a run, with all that is needed to go on with it."""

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
    """The system prompt, any earlier turns, the request, and any steps that were taken elsewhere."""
    route: str | None = None
    """The label by which a router chose the model."""
    recipe: dict[str, Any] | None = None
    """What the front end needs to build this agent again."""


class RunResumed(Record):
    """A run that had stopped goes on."""

    type: Literal["run_resumed"] = "run_resumed"
    resumed_at: datetime
    model: str
    live: bool


class ModelAsked(Record):
    """A request to the backend: the first `kept` messages of the one before, and then `added`."""

    type: Literal["model_asked"] = "model_asked"
    kept: int
    added: list[Message]
    tools: list[ToolSchema] | None = None
    """None where they are as before, and likewise the grammar."""
    grammar: str | None = None


class TextDelta(Record):
    """The next piece of the reply's visible text. It is streamed, but not stored."""

    type: Literal["text_delta"] = "text_delta"
    text: str
    draft: bool = False
    """True where the text may still turn out to be a remark before a tool call."""


class ModelReplied(Record):
    """A reply was accepted. One with no calls is the answer."""

    type: Literal["model_replied"] = "model_replied"
    message: AssistantMessage
    raw: str = ""
    usage: Usage = Usage()
    seconds: float = 0.0
    assurance: Assurance = "unchecked"
    evidence: list[Evidence] = Field(default_factory=list)


class ReplyDiscarded(Record):
    """A reply is not used. Any text that it has streamed is void."""

    type: Literal["reply_discarded"] = "reply_discarded"
    reason: str
    raw: str = ""
    usage: Usage = Usage()
    feedback: list[Message] = Field(default_factory=list)
    """What joins the conversation to tell the model what went wrong. With any, the reply counts as a step."""


class CallChecked(Record):
    """The model was asked, apart from the conversation, whether the tool that it chose suits the request."""

    type: Literal["call_checked"] = "call_checked"
    tool: str
    fits: bool
    raw: str = ""
    usage: Usage = Usage()


class ModelConsulted(Record):
    """A reply that is no turn of the conversation, such as a specialist's query or a check's verdict."""

    type: Literal["model_consulted"] = "model_consulted"
    purpose: str
    raw: str = ""
    usage: Usage = Usage()


class MessageAdded(Record):
    """An extension added to the conversation."""

    type: Literal["message_added"] = "message_added"
    message: Message


class ContextCompacted(Record):
    """From here on, the model reads `opening` in place of the messages before the one at `first_kept`."""

    type: Literal["context_compacted"] = "context_compacted"
    opening: list[Message]
    first_kept: int


class ToolStarted(Record):
    """A call is about to be checked and run."""

    type: Literal["tool_started"] = "tool_started"
    call: ToolCall


class ApprovalRequested(Record):
    """A call waits for a decision. The call has passed validation, and has not run."""

    type: Literal["approval_requested"] = "approval_requested"
    call: ToolCall
    preview: str
    """What it would do: the command, the diff or the address."""
    scope: str
    """What allowing it always would cover."""


class ApprovalDecided(Record):
    """The call that waited was allowed or refused."""

    type: Literal["approval_decided"] = "approval_decided"
    call_id: str
    allowed: bool
    reason: str = ""


class ToolFinished(Record):
    """A call has its result, which may be an error."""

    type: Literal["tool_finished"] = "tool_finished"
    message: ToolMessage


class SubRunEnded(Record):
    """A sub-agent or a step of a plan has stopped. Its own journal has the rest."""

    type: Literal["sub_run_ended"] = "sub_run_ended"
    run_id: str
    status: Status
    usage: Usage = Usage()
    unknown_outcomes: list[ToolCall] = Field(default_factory=list)
    answer: str = ""
    """Empty for a sub-run that gave data, such as a plan."""
    assurance: Assurance = "unchecked"
    evidence: list[Evidence] = Field(default_factory=list)


class PlanMade(Record):
    """The plan that the run will follow."""

    type: Literal["plan_made"] = "plan_made"
    plan: dict[str, Any]


class StepEnded(Record):
    """A step of a plan. One inside another has the id `outer.inner`."""

    type: Literal["step_ended"] = "step_ended"
    step: str
    task: str
    status: Literal["success", "error", "skipped"]
    result: str


class RunEnded(Record):
    """The last event, unless the run is resumed."""

    type: Literal["run_ended"] = "run_ended"
    status: Status
    answer: str = ""
    error: str | None = None
    seconds: float = 0.0
    assurance: Assurance = "unchecked"
    evidence: list[Evidence] = Field(default_factory=list)
    partial_reply: str = Field(default="", exclude_if=lambda text: not text)
    """As much of a reply as had been shown when the run was stopped."""


Stored = Annotated[
    RunStarted
    | RunResumed
    | ModelAsked
    | ModelReplied
    | ReplyDiscarded
    | CallChecked
    | ModelConsulted
    | MessageAdded
    | ContextCompacted
    | ToolStarted
    | ApprovalRequested
    | ApprovalDecided
    | ToolFinished
    | SubRunEnded
    | PlanMade
    | StepEnded
    | RunEnded,
    Field(discriminator="type"),
]


class SubRunEvent(Record):
    """What a sub-run, at any depth, has just stored in its own journal. It is only streamed."""

    type: Literal["sub_run_event"] = "sub_run_event"
    run_id: str
    event: Stored


Event = Stored | TextDelta | SubRunEvent
