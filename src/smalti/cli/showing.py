"""`smalti runs show`: the proof of a run, from its journal alone."""

from collections.abc import Iterator
from pathlib import Path

from smalti import events
from smalti.agent import RunResult
from smalti.agent.journal import (
    SUB_RUN_MARK,
    find_journal,
    journal_path,
    journal_paths,
    read_journal,
    sub_run_paths,
)
from smalti.agent.journal.transcript import TranscriptStep, transcript
from smalti.cli.evidence_lines import evidence_lines
from smalti.cli.progress_lines import describe_result, describe_usage, progress_line
from smalti.cli.terminal import print_json, printable
from smalti.errors import SmaltiError


def show_run(run_id: str | None, as_json: bool) -> None:
    if not (path := find_journal(run_id) if run_id else next(iter(journal_paths()), None)):
        raise SmaltiError("There are no runs yet.")
    if as_json:
        recorded = list(read_journal(path))
        steps = [step.to_dict() for step in transcript(recorded)]
        print_json(RunResult.from_events(recorded).to_dict() | {"steps": steps})
    else:
        print(printable("\n".join(_run_lines(path))))


def _run_lines(path: Path) -> Iterator[str]:
    recorded = list(read_journal(path))
    result = RunResult.from_events(recorded)
    yield f"Run {path.stem}"
    for started in (event for event in recorded[:1] if isinstance(event, events.RunStarted)):
        liveness = "a live model" if result.live else "NOT a live model"
        facts = [
            f"{started.started_at.astimezone():%Y-%m-%d %H:%M}",
            started.model,
            liveness,
            started.calling,
        ]
        yield " · ".join([*facts, *([f"routed as {started.route}"] if started.route else [])])
        yield from (f"Journal: {path}", *_marked("> ", result.request))
    shown: set[str] = set()
    for number, step in enumerate(transcript(recorded), 1):
        seconds = f" · {step.reply.seconds:.1f} s" if step.reply else ""
        yield from ("", f"Step {number}{seconds} · {describe_usage(step.usage)}")
        yield from (f"  {line}" for line in _step_lines(step, shown))
    for below in sub_run_paths(path.stem):  # one that was killed left no word in its parent's journal
        if below.stem not in shown and below.stem.rpartition(SUB_RUN_MARK)[0] == path.stem:
            yield from (f"  │ {line}".rstrip() for line in _run_lines(below))
    yield from ("", *filter(None, [result.error, result.answer if result.status != "success" else ""]))
    yield from (line for line, _ in (evidence_lines(result) if result.status == "success" else ()))
    yield f"{result.status} after {result.seconds:.1f} s · {describe_usage(result.usage)}"


def _step_lines(step: TranscriptStep, shown: set[str]) -> Iterator[str]:
    for event in step.before:
        yield from _event_lines(event, shown)
    if not step.reply:
        return
    message = step.reply.message
    if message.content:
        yield from _marked("Said: " if message.tool_calls else "Answer: ", message.content)
    for call in message.tool_calls:
        yield f"→ {call} [{call.id}]"
        if result := step.results.get(call.id):
            yield from _marked("", describe_result(result), indent=2)
            cost = "cached" if result.cached else f"{result.result.latency_ms:.0f} ms"
            yield f"  [{call.id}: {result.status}, {cost}]"
        else:
            yield f"  [{call.id}: no result]"
    for event in step.during:
        yield from _event_lines(event, shown)


def _event_lines(event: events.Stored, shown: set[str]) -> Iterator[str]:
    match event:
        case events.ReplyDiscarded():
            yield from _marked("↻ ", f"{event.reason}: {event.raw}" if event.raw else event.reason)
        case events.CallChecked():
            yield f"Does {event.tool} suit the request? The model says {'yes' if event.fits else 'no'}."
        case events.ModelConsulted():
            yield from _marked(f"Asked to {event.purpose}: ", event.raw, indent=2)
        case events.ApprovalRequested():
            yield from _marked("? ", f"Approval for [{event.call.id}]\n{event.preview}")
        case events.ApprovalDecided():
            yield "  allowed" if event.allowed else f"  refused {event.reason}".rstrip()
        case events.SubRunEnded() if event.run_id not in shown and journal_path(event.run_id).exists():
            shown.add(event.run_id)
            yield from (f"│ {line}".rstrip() for line in _run_lines(journal_path(event.run_id)))
        case _ if line := progress_line(event):
            yield from line[0].split("\n")


def _marked(mark: str, text: str, indent: int | None = None) -> list[str]:
    """Later lines are indented, so that a file's text cannot pass for a step of the run."""
    first, *rest = text.split("\n")
    return [mark + first, *(" " * (indent or len(mark)) + line for line in rest)]
