"""A run step by step: each reply with its cost, and each call beside its result."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from smalti import events
from smalti.messages import ToolMessage, Usage


@dataclass
class TranscriptStep:
    before: list[events.Stored] = field(default_factory=list)
    """What led up to the reply: discarded tries, a compaction, a resume, the steps of a plan."""
    reply: events.ModelReplied | None = None
    results: dict[str, ToolMessage] = field(default_factory=dict)
    """By the id of the call."""
    during: list[events.Stored] = field(default_factory=list)
    """What happened while its calls ran: approvals, sub-runs, a stop."""

    @property
    def usage(self) -> Usage:
        asides = events.ReplyDiscarded | events.CallChecked | events.ModelConsulted
        others = (event.usage for event in (*self.before, *self.during) if isinstance(event, asides))
        return sum(others, self.reply.usage if self.reply else Usage())

    @property
    def is_complete(self) -> bool:
        return self.reply is not None and 0 < len(self.reply.message.tool_calls) == len(self.results)

    def to_dict(self) -> dict[str, Any]:
        calls = self.reply.message.tool_calls if self.reply else []
        results = {call_id: message.result.model_dump() for call_id, message in self.results.items()}
        return {
            "seconds": self.reply.seconds if self.reply else None,
            "usage": self.usage.model_dump(),
            "content": self.reply.message.content if self.reply else "",
            "calls": [call.model_dump() | {"result": results.get(call.id)} for call in calls],
            "events": [event.model_dump(mode="json") for event in (*self.before, *self.during)],
        }


def transcript(recorded: Iterable[events.Stored]) -> list[TranscriptStep]:
    steps = [TranscriptStep()]
    for event in recorded:
        if isinstance(event, events.RunStarted | events.ModelAsked | events.ToolStarted | events.RunEnded):
            continue
        if steps[-1].is_complete:
            steps.append(TranscriptStep())
        step = steps[-1]
        if isinstance(event, events.ModelReplied):
            step.reply = event
        elif isinstance(event, events.ToolFinished):
            step.results[event.message.tool_call_id] = event.message
        else:
            (step.during if step.reply else step.before).append(event)
    return [step for step in steps if step.reply or step.before]
