"""Where a run's time went: each request to the model and each call, those of sub-runs too."""

from collections.abc import Iterator
from itertools import chain, starmap
from typing import Literal

from pydantic import BaseModel

from smalti import events
from smalti.agent.journal import SUB_RUN_MARK, read_timed, sub_run_paths
from smalti.agent.journal.transcript import Transcript
from smalti.messages import ToolCall, ToolMessage, Usage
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
    runs = {path.stem: Transcript() for path in paths}
    origin = last = timed[0][0] if timed else 0
    for at, name, event in timed:
        if isinstance(event, events.RunResumed) and name == run_id:
            origin += at - last
        runs[name].add(event, round(at - origin, 3))
        last = at
    spans = sorted(chain.from_iterable(starmap(_spans_of, runs.items())), key=lambda span: span.start)
    # A sub-agent's time is already counted in its own spans.
    calls = [span for span in spans if span.call and f"{span.run_id}{SUB_RUN_MARK}{span.call.id}" not in runs]
    return Timeline(
        spans=spans,
        sub_runs={name: run.request for name, run in runs.items() if name != run_id},
        model_seconds=round(sum(span.seconds for span in spans if span.kind == "model"), 3),
        tool_seconds=round(sum(span.seconds for span in calls), 3),
    )


def _spans_of(run_id: str, run: Transcript) -> Iterator[Span]:
    for exchange in run.exchanges:
        span = Span(
            kind="model",
            run_id=run_id,
            start=exchange.start,
            seconds=exchange.seconds,
            prompt=exchange.number,
        )
        if response := exchange.response:
            span.raw, span.usage, span.status = response.raw, response.usage, "success"
        if isinstance(response, events.ReplyDiscarded):
            span.status, span.reason = "discarded", response.reason
        elif isinstance(response, events.ModelReplied):
            span.raw = response.raw or response.message.content
        elif exchange.error is not None:
            span.status, span.reason = "error", exchange.error
        yield span
    for step in run.steps:
        for start, call in step.calls_started.values():
            span = Span(kind="tool", run_id=run_id, start=start, call=call)
            if message := step.results.get(call.id):
                span.result, span.status = message, message.result.status
                span.seconds = round(message.result.latency_ms / 1000, 4)
            yield span
