"""The outcome of a run, which is nothing but its events, added up."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, Literal

from pydantic_core import to_jsonable_python
from typing_extensions import TypeVar

from smalti import events
from smalti.agent.approvals import refusal
from smalti.errors import CallAbandoned, OutcomeUnknown, Status, StorageError
from smalti.evidence import Assurance, Evidence
from smalti.messages import (
    AssistantMessage,
    Message,
    ToolCall,
    ToolMessage,
    Usage,
    calls_in,
    export_message,
    request_index,
)
from smalti.tools import failed_call

Output = TypeVar("Output", default=Any)
"""The agent's `output_type`."""

PAUSED = (
    "unfinished",
    "interrupted",
    "waiting_for_approval",
    "model_error",
    "storage_error",
    "internal_error",
)
"""The statuses of a run that was stopped from outside, and so is worth resuming."""
_OF_UNKNOWN_OUTCOME = (OutcomeUnknown.__name__, CallAbandoned.__name__)


@dataclass
class RunResult(Generic[Output]):
    """A run's outcome. `status` is `success`, or why there is no answer; `error` then says more."""

    run_id: str = ""
    status: Status | Literal["not_started", "unfinished"] = "unfinished"
    answer: str = ""
    error: str | None = None
    messages: list[Message] = field(default_factory=list, repr=False)
    """All of them, also those that the model now sees only in a summary."""
    seconds: float = 0.0
    model: str = ""
    live: bool = True
    pending: events.ApprovalRequested | None = None
    """The call that waits for the user's decision."""
    output: Output | Any = None  # `Any` stands for None, as in typeshed, so older programs still type-check
    """The answer as a value of the agent's `output_type`. None without one, or if the run failed."""
    plan_steps: dict[str, events.StepEnded] = field(default_factory=dict, repr=False)
    sub_runs: dict[str, events.SubRunEnded] = field(default_factory=dict, repr=False)
    compaction: events.ContextCompacted | None = field(default=None, repr=False)
    _own_usage: Usage = field(default_factory=Usage, repr=False)
    assurance: Assurance = "unchecked"
    """`checked` where code verified the evidence for every figure, name and effect in the answer."""
    evidence: list[Evidence] = field(default_factory=list)
    _partial_reply: str = field(default="", repr=False)

    @classmethod
    def from_events(cls, recorded: Iterable[events.Event]) -> "RunResult":
        """The run that these events tell of, such as those of `read_journal`."""
        result = cls()
        for event in recorded:
            result.apply(event)
        return result

    @property
    def usage(self) -> Usage:
        """Of every reply, discarded ones and those of sub-runs included."""
        return sum((sub_run.usage for sub_run in self.sub_runs.values()), self._own_usage)

    @property
    def request(self) -> str:
        """What the user asked."""
        return self.messages[request_index(self.messages)].content if self.messages else ""

    @property
    def tool_calls(self) -> list[ToolCall]:
        """The calls that were made for this request."""
        return calls_in(self._turn)

    @property
    def unknown_outcomes(self) -> list[ToolCall]:
        """The calls that were cut off, or given up on, while they changed something."""
        failures = ((m.tool_call_id, m.result.error) for m in self._turn if isinstance(m, ToolMessage))
        ids = {call_id for call_id, error in failures if error and error.type in _OF_UNKNOWN_OUTCOME}
        below = (call for sub_run in self.sub_runs.values() for call in sub_run.unknown_outcomes)
        return [*(call for call in self.tool_calls if call.id in ids), *below]

    @property
    def context(self) -> list[Message]:
        """The messages as the model reads them."""
        if not self.compaction:
            return list(self.messages)
        return [self.messages[0], *self.compaction.opening, *self.messages[self.compaction.first_kept :]]

    @property
    def history(self) -> list[Message]:
        """What the next turn starts from. One that failed is forgotten, unless it called a tool."""
        if self.status == "success":
            return self.context
        if self.tool_calls or self.sub_runs or self.status in ("interrupted", "unfinished"):
            waiting = (call for call in self.tool_calls if self.pending and call.id == self.pending.call.id)
            refused = (failed_call(c.id, c.name, c.args, refusal("")) for c in waiting)
            said = self.answer or f"{self._partial_reply}\n\nI did not finish that.".lstrip()
            return [*self.context, *refused, AssistantMessage(content=said)]
        return self.context[: request_index(self.context)] if self.messages else []

    def apply(self, event: events.Event) -> None:
        """Adds one event to the result."""
        match event:
            case events.RunStarted():
                self.run_id, self.model, self.live = event.run_id, event.model, event.live
                self.messages = list(event.messages)
            case events.RunResumed():
                self.status, self.answer, self.error, self.pending = "unfinished", "", None, None
                self.model, self.live = event.model, self.live and event.live
            case events.ModelReplied():
                self._own_usage += event.usage
                self.seconds += event.seconds
                self.messages.append(event.message)
                self.assurance, self.evidence = event.assurance, event.evidence
            case events.ReplyDiscarded():
                self._own_usage += event.usage
                self.messages += event.feedback
            case events.CallChecked() | events.ModelConsulted():
                self._own_usage += event.usage
            case events.MessageAdded():
                self.messages.append(event.message)
            case events.ContextCompacted():
                self.compaction = event
            case events.ApprovalRequested():
                self.pending = event
            case events.ApprovalDecided():
                self.pending = None
            case events.ToolFinished():
                self.seconds += event.message.result.latency_ms / 1000
                self._add_in_call_order(event.message)
            case events.SubRunEnded():
                self.sub_runs[event.run_id] = event
            case events.StepEnded():
                self.plan_steps[event.step] = event
            case events.RunEnded():
                self.status, self.answer = event.status, event.answer
                self.error, self.seconds = event.error, event.seconds
                self._partial_reply = event.partial_reply
                self.assurance, self.evidence = event.assurance, event.evidence

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        plain = ("run_id", "status", "answer", "assurance", "error", "seconds", "model", "live")
        return {name: getattr(self, name) for name in plain} | {
            "evidence": [item.model_dump() for item in self.evidence],
            "output": to_jsonable_python(self.output, by_alias=True),
            "messages": [export_message(message) for message in self.messages],
            "usage": self.usage.model_dump(),
            "pending": self.pending and self.pending.model_dump(exclude={"type"}),
            "unknown_outcomes": [call.model_dump() for call in self.unknown_outcomes],
            "plan_steps": [step.model_dump(exclude={"type"}) for step in self.plan_steps.values()],
        }

    @property
    def _turn(self) -> list[Message]:
        return self.messages[request_index(self.messages) + 1 :]

    def _add_in_call_order(self, message: ToolMessage) -> None:
        """Calls finish in any order, but the prompt must not depend on that."""
        results = [message]
        while self.messages and isinstance(last := self.messages[-1], ToolMessage):
            results.append(last)
            self.messages.pop()
        order = [call.id for call in calls_in(self.messages[-1:])]
        if any(result.tool_call_id not in order for result in results):
            raise StorageError(f"The journal is damaged: it has a result of {message.name} without the call.")
        self.messages += sorted(results, key=lambda result: order.index(result.tool_call_id))
