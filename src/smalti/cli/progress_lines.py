"""The line that tells of an event, alike in a live run and in `smalti runs show`."""

from smalti import events
from smalti.agent.journal import SUB_RUN_MARK
from smalti.agent.memory.remembering import recalled_lines
from smalti.cli.terminal import Colour, one_line
from smalti.messages import ToolMessage, Usage

_WIDTH = 160


def describe_result(message: ToolMessage) -> str:
    return "\n".join([*(f"  repaired: {repair}" for repair in message.repairs), f"← {message.view}"])


def describe_usage(usage: Usage) -> str:
    read = usage.prompt_tokens - usage.cached_tokens
    return f"{read} tokens read, {usage.cached_tokens} cached, {usage.completion_tokens} written"


def progress_line(event: events.Event) -> tuple[str, Colour] | None:
    match event:
        case events.RunStarted():
            lines = [f"{event.route}: {event.model} answers"] if event.route else []
            lines += [one_line(f"Recalled: {line}", _WIDTH) for line in recalled_lines(event.messages)]
            return ("\n".join(lines), "dim") if lines else None
        case events.RunResumed():
            return f"Resumed at {event.resumed_at.astimezone():%Y-%m-%d %H:%M} with {event.model}", "dim"
        case events.ReplyDiscarded():
            return one_line(f"↻ {event.reason}", _WIDTH), "dim"
        case events.ContextCompacted():
            return "Older turns were shortened to fit the model's window.", "dim"
        case events.ToolStarted():
            return one_line(f"→ {event.call}", _WIDTH), "cyan"
        case events.ToolFinished(message=message):
            return one_line(
                describe_result(message), _WIDTH
            ), "dim" if message.status == "success" else "yellow"
        case events.PlanMade():
            from smalti.planning import Plan

            return f"Plan:\n{Plan.from_dict(event.plan)}", "cyan"
        case events.StepEnded():
            mark = (
                f"✓ Step {event.step}"
                if event.status == "success"
                else f"✗ Step {event.step} ({event.status})"
            )
            return one_line(
                f"{mark}: {event.result}", _WIDTH
            ), "green" if event.status == "success" else "yellow"
        case events.SubRunEvent() if line := progress_line(event.event):
            return "  " * event.run_id.count(SUB_RUN_MARK) + line[0], line[1]
    return None
