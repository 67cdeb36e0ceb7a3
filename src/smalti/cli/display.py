"""Shows a run as it happens: the answer on stdout, and all else on stderr."""

import asyncio
from collections.abc import Iterable
from typing import TextIO

from smalti import events
from smalti.agent import RunResult
from smalti.agent.result import PAUSED
from smalti.cli.evidence_lines import evidence_lines
from smalti.cli.progress_lines import describe_usage, progress_line
from smalti.cli.terminal import note, one_line, printable
from smalti.messages import ToolCall

_WIDTH = 160
_HOLD_SECONDS = 1.0


class Display:
    def __init__(
        self, answer_stream: TextIO | None, *, streams: bool = True, so_far: RunResult | None = None
    ) -> None:
        self.result = so_far or RunResult()
        self._out = answer_stream
        self._streams = streams
        self._held = ""
        self._timer: asyncio.TimerHandle | None = None
        self._line_is_open = self._has_answered = False

    def show(self, event: events.Event) -> None:
        if isinstance(event, events.RunResumed):
            note(one_line(f"Run {self.result.run_id}: {self.result.request}", _WIDTH))
        self.result.apply(event)
        match event:
            case events.TextDelta() if self._streams:
                self._show_text(event.text)
            case events.ModelReplied(message=message) if not message.tool_calls:
                self._write_held()
                self._has_answered = self._end_text()
            case events.ModelReplied(message=message):
                if not self._end_text() and message.content:
                    note(one_line(message.content, _WIDTH))
            case events.ReplyDiscarded():
                self._end_text()
        if line := progress_line(event):
            note(*line)

    def show_ending(self) -> None:
        self._end_text()
        if self.result.answer and self.result.status != "success" and not self._streams:
            note(self.result.answer)  # stdout is for an answer that meets the schema
        elif self._out and self.result.answer and not self._has_answered:
            print(printable(self.result.answer), file=self._out, flush=True)
        note_ending(self.result)

    def _show_text(self, text: str) -> None:
        """A pipe cannot take text back, so it waits a moment, in case the text proves to be no answer."""
        self._held += text
        if self._line_is_open or (self._out and self._out.isatty()):
            self._write_held()
        elif not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_HOLD_SECONDS, self._write_held)

    def _write_held(self) -> None:
        if self._out and self._held:
            self._line_is_open = True
            print(printable(self._held), end="", file=self._out, flush=True)
        self._held = ""

    def _end_text(self) -> bool:
        """Whether any had been written."""
        if self._timer:
            self._timer.cancel()
        was_open, self._line_is_open, self._held, self._timer = self._line_is_open, False, "", None
        if was_open:
            print(file=self._out, flush=True)
        return was_open


def note_unknown_outcomes(calls: Iterable[ToolCall]) -> None:
    for call in calls:
        note(f"Check {one_line(str(call), _WIDTH)} yourself: it may or may not have taken effect.", "yellow")


def note_ending(result: RunResult) -> None:
    note_unknown_outcomes(result.unknown_outcomes)
    if result.status == "success":
        for line in evidence_lines(result):
            note(*line)
        note(
            f"{result.model} · {result.seconds:.1f} s · {describe_usage(result.usage)} · run {result.run_id}"
        )
    elif result.status == "waiting_for_approval" and result.pending:
        note(result.pending.preview, "yellow")
        note(
            f"{result.error} Go on with `smalti resume {result.run_id}` and --approve or --refuse REASON.",
            "yellow",
        )
    elif result.run_id and result.status != "not_started":
        advice = "; `smalti resume` goes on with it" if result.status in PAUSED else ""
        note(f"Error: {result.error} ({result.status}, run {result.run_id}{advice})", "red")
    else:
        note(f"Error: {result.error}", "red")
