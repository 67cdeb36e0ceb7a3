"""Sorts a run's events into steps. The terminal, the web app and the course's files all show these."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from smalti import events
from smalti.messages import ToolCall, ToolMessage, Usage, request_index

Response = events.ModelReplied | events.ReplyDiscarded | events.CallChecked | events.ModelConsulted
_MODEL_FAILURES = ("model_error", "context_overflow")


@dataclass
class Exchange:
    """One request to the model, and what came of it."""

    start: float
    number: int | None = None
    """Among the run's requests. None where an extension replied in the model's place."""
    seconds: float = 0
    response: Response | None = None
    error: str | None = None


@dataclass
class TranscriptStep:
    """One accepted reply, with all that led up to it and the results of its calls."""

    before: list[events.Stored] = field(default_factory=list)
    """What led up to the reply: discarded tries, a compaction, a resume, the steps of a plan."""
    reply: events.ModelReplied | None = None
    results: dict[str, ToolMessage] = field(default_factory=dict)
    """By the id of the call."""
    during: list[events.Stored] = field(default_factory=list)
    """What happened while its calls ran: approvals, sub-runs, a stop."""
    calls_started: dict[str, tuple[float, ToolCall]] = field(default_factory=dict)
    """When each last began, by its id."""

    @property
    def usage(self) -> Usage:
        asides = events.ReplyDiscarded | events.CallChecked | events.ModelConsulted
        others = (event.usage for event in (*self.before, *self.during) if isinstance(event, asides))
        return sum(others, self.reply.usage if self.reply else Usage())

    @property
    def calls(self) -> list[ToolCall]:
        return self.reply.message.tool_calls if self.reply else []

    @property
    def is_complete(self) -> bool:
        return 0 < len(self.calls) == len(self.results)

    def to_dict(self) -> dict[str, Any]:
        results = {call_id: message.result.model_dump() for call_id, message in self.results.items()}
        return {
            "seconds": self.reply.seconds if self.reply else None,
            "usage": self.usage.model_dump(),
            "content": self.reply.message.content if self.reply else "",
            "calls": [call.model_dump() | {"result": results.get(call.id)} for call in self.calls],
            "events": [event.model_dump(mode="json") for event in (*self.before, *self.during)],
        }


class Transcript:
    """Takes the events of one run, one at a time."""

    def __init__(self) -> None:
        self.request = ""
        self.steps = [TranscriptStep()]
        self.exchanges: list[Exchange] = []
        self._requests = 0
        self._just_asked: Exchange | None = None
        self._unanswered: list[Exchange] = []
        """A second opinion on a call is asked for, and given, before the call's own reply is recorded."""

    def add(self, event: events.Stored, at: float = 0) -> None:
        """`at` is its time, in seconds."""
        self._follow_model(event, at)
        match event:
            case events.RunStarted():
                self.request = event.messages[request_index(event.messages)].content
            case events.ToolStarted(call=call):
                self.steps[-1].calls_started[call.id] = at, call
            case events.ToolFinished(message=message):
                self._open_step().results[message.tool_call_id] = message
            case events.ModelReplied():
                self._open_step().reply = event
            case events.ModelAsked() | events.RunEnded():
                pass
            case _:
                step = self._open_step()
                (step.during if step.reply else step.before).append(event)

    def _open_step(self) -> TranscriptStep:
        if self.steps[-1].is_complete:
            self.steps.append(TranscriptStep())
        return self.steps[-1]

    def _follow_model(self, event: events.Stored, at: float) -> None:
        asked, self._just_asked = self._just_asked, None
        if asked:
            asked.seconds = round(at - asked.start, 3)
        if isinstance(event, events.ModelAsked):
            self._requests += 1
            self._just_asked = Exchange(at, self._requests)
            self.exchanges.append(self._just_asked)
            self._unanswered = [*filter(None, [asked]), self._just_asked]
        elif isinstance(event, Response):
            if self._unanswered:
                self._unanswered.pop().response = event
            else:
                self.exchanges.append(Exchange(at, response=event))
            if isinstance(event, events.ModelReplied | events.ReplyDiscarded):
                self._unanswered = []
        elif isinstance(event, events.RunEnded) and asked and event.status in _MODEL_FAILURES:
            asked.error = event.error or ""


def transcript(recorded: Iterable[events.Stored]) -> list[TranscriptStep]:
    whole = Transcript()
    for event in recorded:
        whole.add(event)
    return [step for step in whole.steps if step.reply or step.before]
