"""Shows a run as it happens: the answer on stdout, and all else on stderr."""

import time
from typing import TextIO

from smalti import events
from smalti.agent import RunResult
from smalti.cli.terminal import note, one_line, printable
from smalti.messages import ToolMessage

_WIDTH = 160
_DRAFT_SECONDS = 1.0


def describe_result(message: ToolMessage) -> str:
    return "\n".join([*(f"  repaired: {repair}" for repair in message.repairs), f"← {message.view}"])


class Display:
    def __init__(self, answer_stream: TextIO | None) -> None:
        self.result = RunResult()
        self._out = answer_stream
        self._held = ""
        self._held_since = 0.0
        self._line_is_open = False

    def show(self, event: events.Event) -> None:
        self.result.apply(event)
        match event:
            case events.TextDelta():
                self._show_text(event)
            case events.ModelReplied(message=message) if not message.tool_calls:
                self._write_held()
                self._end_text()
            case events.ModelReplied(message=message):
                if not self._end_text() and message.content:
                    note(one_line(message.content, _WIDTH))
            case events.ReplyDiscarded():
                self._end_text()
                note(one_line(f"↻ {event.reason}", _WIDTH))
            case events.ToolStarted():
                note(one_line(f"→ {event.call}", _WIDTH), "cyan")
            case events.ToolFinished(message=message):
                note(
                    one_line(describe_result(message), _WIDTH),
                    "dim" if message.status == "success" else "yellow",
                )

    def show_ending(self) -> None:
        self._end_text()
        result, usage = self.result, self.result.usage
        if result.status == "success":
            read = usage.prompt_tokens - usage.cached_tokens
            tokens = f"{read} tokens read, {usage.cached_tokens} cached, {usage.completion_tokens} written"
            note(f"{result.model} · {result.seconds:.1f} s · {tokens} · run {result.run_id}")
        elif result.status == "waiting_for_approval" and result.pending:
            note(result.pending.preview, "yellow")
            note(
                f"{result.error} Run {result.run_id} is saved. Use a terminal, or -y to approve every call.",
                "yellow",
            )
        else:
            note(
                f"Error: {result.error}"
                + (f" ({result.status}, run {result.run_id})" if result.run_id else ""),
                "red",
            )

    def _show_text(self, delta: events.TextDelta) -> None:
        """A pipe cannot take text back, so a draft waits a moment: most remarks before a call are short."""
        if not self._held:
            self._held_since = time.monotonic()
        self._held += delta.text
        waited = time.monotonic() - self._held_since >= _DRAFT_SECONDS
        if not delta.draft or waited or self._line_is_open or (self._out and self._out.isatty()):
            self._write_held()

    def _write_held(self) -> None:
        text, self._held = self._held, ""
        if self._out and text:
            self._line_is_open = True
            print(printable(text), end="", file=self._out, flush=True)

    def _end_text(self) -> bool:
        """Whether any had been written."""
        was_open, self._line_is_open, self._held = self._line_is_open, False, ""
        if was_open:
            print(file=self._out, flush=True)
        return was_open
