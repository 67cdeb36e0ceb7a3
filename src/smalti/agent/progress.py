"""Where a run stands. The loop decides by this alone, so a run read back from its journal simply goes on."""

from dataclasses import dataclass, field
from typing import Any

from smalti import events
from smalti.agent.result import PAUSED, RunResult
from smalti.messages import ToolCall, calls_in, request_index


@dataclass
class Progress:
    result: RunResult = field(default_factory=RunResult)
    started: events.RunStarted | None = None
    steps: int = 0
    rejected_in_a_row: int = 0
    has_new_allowance: bool = False
    answer: str | None = None
    open_calls: dict[str, ToolCall] = field(default_factory=dict)
    """Those that have no result yet, by id."""
    begun: set[str] = field(default_factory=set)
    """The ids of the open calls that may already have had an effect."""
    refused: dict[str, events.ApprovalDecided] = field(default_factory=dict)
    summarised_calls: list[ToolCall] = field(default_factory=list)
    plan: dict[str, Any] | None = None

    def apply(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                self.started = event
            case events.RunResumed() if self.result.status not in PAUSED:  # it had given up: a new allowance
                self.steps, self.rejected_in_a_row, self.has_new_allowance = 0, 0, True
            case events.ModelReplied(message=message):
                self.steps, self.rejected_in_a_row = self.steps + 1, 0
                self.open_calls = {call.id: call for call in message.tool_calls}
                self.answer = None if message.tool_calls else message.content
            case events.ReplyDiscarded() if event.feedback:
                self.steps, self.rejected_in_a_row = self.steps + 1, self.rejected_in_a_row + 1
            case events.ContextCompacted():
                messages = self.result.messages
                self.summarised_calls = calls_in(messages[request_index(messages) : event.first_kept])
            case events.ToolStarted():
                self.begun.add(event.call.id)
            case events.ApprovalRequested():
                self.begun.discard(event.call.id)
            case events.ApprovalDecided(allowed=True):
                self.begun.add(event.call_id)
            case events.ApprovalDecided():
                self.refused[event.call_id] = event
            case events.ToolFinished(message=message):
                self.open_calls.pop(message.tool_call_id, None)
                self.begun.discard(message.tool_call_id)
            case events.PlanMade():
                self.plan = event.plan
        self.result.apply(event)
