"""One turn of a chat on the screen. The run goes on behind, and the keyboard is read only here."""

import asyncio
import queue
import sys
from collections.abc import Sequence
from concurrent.futures import Future

from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.markdown import Markdown
from rich.segment import SegmentLines
from rich.spinner import Spinner

from smalti import events
from smalti.agent import Agent, RunResult
from smalti.agent.approvals import Verdict
from smalti.cli.progress_lines import progress_line
from smalti.cli.terminal import note, printable
from smalti.messages import Message
from smalti.system.concurrency import in_background, next_from

_Question = tuple[events.ApprovalRequested, "Future[Verdict]"]


def take_turn(agent: Agent, request: str, history: Sequence[Message]) -> RunResult:
    inbox: queue.SimpleQueue[events.Event | _Question | None] = queue.SimpleQueue()

    async def ask_here(question: events.ApprovalRequested) -> Verdict:
        answer: Future[Verdict] = Future()
        inbox.put((question, answer))
        return await asyncio.wrap_future(answer)

    result, screen = RunResult(), _Screen()
    running = agent.replace(approve=ask_here).arun(request, history=history, on_event=inbox.put)
    try:
        with in_background(running) as outcome:
            outcome.add_done_callback(lambda _: inbox.put(None))
            screen.wait()
            while (item := next_from(inbox)) is not None:
                if isinstance(item, tuple):
                    screen.clear()
                    item[1].set_result(agent.approve(item[0]) if agent.approve else None)  # type: ignore[arg-type]
                else:
                    result.apply(item)
                    screen.show(item)
            outcome.result()
    except KeyboardInterrupt:
        while not inbox.empty():
            if (item := inbox.get()) and not isinstance(item, tuple):
                result.apply(item)
        result.status = "interrupted"
    finally:
        screen.keep_text()
    return result


class _Screen:
    """The reply is redrawn as Markdown while it grows, and printed for good once it is whole."""

    def __init__(self) -> None:
        self._console = Console(file=sys.__stdout__)
        self._live: Live | None = None
        self._spinner = Spinner("dots", style="dim")
        self._text = ""

    def show(self, event: events.Event) -> None:
        if isinstance(event, events.TextDelta):
            self._text += event.text
        elif isinstance(event, events.ModelReplied):
            self._text = event.message.content
            self.keep_text()
        elif line := progress_line(event):
            self._text = ""
            self.clear()
            note(*line)
        self.wait()

    def wait(self) -> None:
        if not self._live:
            self._live = Live(self, console=self._console, transient=True, refresh_per_second=6)
            self._live.start()

    def clear(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def keep_text(self) -> None:
        text, self._text = self._text, ""
        self.clear()
        if text:
            self._console.print(_as_markdown(text))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if not self._text:
            yield self._spinner
            return
        # Only the end, since lines that have scrolled away cannot be redrawn.
        lines = console.render_lines(_as_markdown(self._text), options, pad=False)
        yield SegmentLines(lines[-max(console.height - 2, 1) :], new_lines=True)


def _as_markdown(text: str) -> Markdown:
    """Links are spelt out. What looks like HTML is shown, where it would otherwise vanish."""
    from markdown_it import MarkdownIt

    markdown = Markdown("", hyperlinks=False)
    parser = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable("entity")
    markdown.parsed = parser.parse(printable(text))
    for token in (child for block in markdown.parsed for child in block.children or ()):
        if token.type == "softbreak":  # a model's line breaks are meant
            token.type = "hardbreak"
    return markdown
