"""Where a run's time went: each request to the model and each call, those of sub-runs too."""

from typing import Literal

from pydantic import BaseModel

from smalti import events
from smalti.agent.journal import SUB_RUN_MARK, read_timed, sub_run_paths
from smalti.messages import ToolCall, ToolMessage, Usage, request_index
from smalti.web.records import path_of


class Span(BaseModel):
    kind: Literal["model", "tool"]
    run_id: str
    start: float
    """Seconds into the run. The time for which it lay stopped is left out."""
    seconds: float = 0
    status: Literal["unfinished", "success", "discarded", "error"] = "unfinished"
    prompt: int | None = None
    """The number of the request among those of its run."""
    usage: Usage = Usage()
    raw: str = ""
    reason: str = ""
    call: ToolCall | None = None
    result: ToolMessage | None = None


class Timeline(BaseModel):
    spans: list[Span]
    sub_runs: dict[str, str]
    """The request of each, by id."""
    model_seconds: float
    tool_seconds: float


def timeline_of(run_id: str) -> Timeline:
    paths = [path_of(run_id), *sub_run_paths(run_id)]
    timed = [(at or 0, path.stem, event) for path in paths for at, event in read_timed(path)]
    timed.sort(key=lambda entry: entry[0])
    runs = {path.stem: _Spans(path.stem) for path in paths}
    origin = last = timed[0][0] if timed else 0
    for at, name, event in timed:
        if isinstance(event, events.RunResumed) and name == run_id:
            origin += at - last
        runs[name].add(round(at - origin, 3), event)
        last = at
    spans = sorted((span for run in runs.values() for span in run.spans), key=lambda span: span.start)
    # A sub-agent's time is already counted in its own spans.
    calls = [span for span in spans if span.call and f"{span.run_id}{SUB_RUN_MARK}{span.call.id}" not in runs]
    return Timeline(
        spans=spans,
        sub_runs={name: run.request for name, run in runs.items() if name != run_id},
        model_seconds=round(sum(span.seconds for span in spans if span.kind == "model"), 3),
        tool_seconds=round(sum(span.seconds for span in calls), 3),
    )


class _Spans:
    def __init__(self, run_id: str) -> None:
        self.spans: list[Span] = []
        self.request = ""
        self._run_id = run_id
        self._prompts = 0
        self._asking: Span | None = None
        self._unanswered: list[Span] = []
        """The check of a call is asked for, and answered, before the call's own reply is recorded."""
        self._calls: dict[str, Span] = {}

    def add(self, now: float, event: events.Stored) -> None:
        if asking := self._asking:
            asking.seconds = round(now - asking.start, 3)
        self._asking = None
        match event:
            case events.RunStarted():
                self.request = event.messages[request_index(event.messages)].content
            case events.ModelAsked():
                self._prompts += 1
                self._asking = self._open("model", now)
                self._asking.prompt = self._prompts
                self._unanswered = [*filter(None, [asking]), self._asking]
            case (
                events.ModelReplied()
                | events.ReplyDiscarded()
                | events.CallChecked()
                | events.ModelConsulted()
            ):
                span = self._unanswered.pop() if self._unanswered else self._open("model", now)
                if not isinstance(event, events.CallChecked | events.ModelConsulted):
                    self._unanswered = []
                span.raw, span.usage, span.status = event.raw, event.usage, "success"
                if isinstance(event, events.ReplyDiscarded):
                    span.status, span.reason = "discarded", event.reason
                elif isinstance(event, events.ModelReplied) and not event.raw:
                    span.raw = event.message.content
            case events.RunEnded() if asking and event.status in ("model_error", "context_overflow"):
                asking.status, asking.reason = "error", event.error or ""
            case events.ToolStarted(call=call):
                self._calls[call.id] = span = self._calls.get(call.id) or self._open("tool", now)
                span.call, span.start = call, now
            case events.ToolFinished(message=message) if message.tool_call_id in self._calls:
                span = self._calls.pop(message.tool_call_id)
                span.result, span.status = message, message.result.status
                span.seconds = round(message.result.latency_ms / 1000, 4)

    def _open(self, kind: Literal["model", "tool"], now: float) -> Span:
        self.spans.append(span := Span(kind=kind, run_id=self._run_id, start=now))
        return span
