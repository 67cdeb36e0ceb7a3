"""Memory and time of a 500-step run in an 8k window. The model is scripted, so the costs are Smalti's."""

import os
import tempfile
import time

import psutil

from smalti import Agent, tool
from smalti.events import Event
from smalti.messages import ToolCall
from smalti.models import Request, ScriptedModel

STEPS = 500
WINDOW = 8192


@tool(read_only=True)
def page(number: int) -> str:
    """A page of the log."""
    return f"Page {number}. " + "The tide came in and went out again. " * 27


def main() -> None:
    marks = [time.process_time()]
    counts = {"tool_finished": 0, "context_compacted": 0}

    def reply(request: Request) -> ToolCall | str:
        model.requests.clear()  # a real backend keeps none
        done = counts["tool_finished"]
        return ToolCall(name="page", args={"number": done}) if done < STEPS else "Done."

    def watch(event: Event) -> None:
        counts[event.type] = counts.get(event.type, 0) + 1
        if event.type == "tool_finished" and (step := counts[event.type]) % 100 == 0:
            marks.append(time.process_time())
            megabytes, milliseconds = psutil.Process().memory_info().rss / 1e6, (marks[-1] - marks[-2]) * 10
            print(f"step {step}: {megabytes:.1f} MB, {milliseconds:.1f} ms a step")

    model = ScriptedModel([reply] * (STEPS + 1), window=WINDOW)
    with tempfile.TemporaryDirectory() as home:
        os.environ["SMALTI_HOME"] = home
        result = Agent(model, [page], max_steps=STEPS + 1).run("Read the whole log.", on_event=watch)
    print(f"{result.status}, with {counts['context_compacted']} compactions")


if __name__ == "__main__":
    main()
