"""The state of a run, which is nothing but its events, added up."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from smalti import events
from smalti.messages import AssistantMessage, Message, ToolCall, ToolMessage, Usage, export_message


@dataclass
class RunResult:
    """`status` is `success`, or the reason why there is no answer; `error` then says more."""

    run_id: str = ""
    status: events.Status | Literal["not_started", "unfinished"] = "unfinished"
    answer: str = ""
    error: str | None = None
    messages: list[Message] = field(default_factory=list, repr=False)
    usage: Usage = field(default_factory=Usage)
    """Of every reply, discarded ones included."""
    seconds: float = 0.0
    model: str = ""
    live: bool = True
    pending: events.ApprovalRequested | None = None
    """The call that waits for the user's decision."""

    @classmethod
    def from_events(cls, recorded: Iterable[events.Event]) -> "RunResult":
        result = cls()
        for event in recorded:
            result.apply(event)
        return result

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [
            c
            for message in self.messages
            if isinstance(message, AssistantMessage)
            for c in message.tool_calls
        ]

    def apply(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                self.run_id, self.model, self.live = event.run_id, event.model, event.live
                self.messages = list(event.messages)
            case events.ModelReplied():
                self.usage += event.usage
                self.messages.append(event.message)
            case events.ReplyDiscarded():
                self.usage += event.usage
            case events.MessageAdded():
                self.messages.append(event.message)
            case events.ApprovalRequested():
                self.pending = event
            case events.ApprovalDecided():
                self.pending = None
            case events.ToolFinished():
                self._add_in_call_order(event.message)
            case events.RunEnded():
                self.status, self.answer = event.status, event.answer
                self.error, self.seconds = event.error, event.seconds

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        messages = [export_message(message) for message in self.messages]
        pending = self.pending and self.pending.model_dump(exclude={"type"})
        return vars(self) | {"messages": messages, "usage": self.usage.model_dump(), "pending": pending}

    def _add_in_call_order(self, message: ToolMessage) -> None:
        """Calls finish in any order, but the prompt must not depend on that."""
        results = [message]
        while isinstance(last := self.messages[-1], ToolMessage):
            results.append(last)
            self.messages.pop()
        order = [call.id for call in last.tool_calls] if isinstance(last, AssistantMessage) else []
        self.messages += sorted(results, key=lambda result: order.index(result.tool_call_id))
