"""Disk and time of a conversation, by its length. The model is scripted, so the costs are Smalti's."""

import os
import tempfile
import time
from pathlib import Path

from smalti import Agent
from smalti.messages import Message
from smalti.models import Request, ScriptedModel


def converse(turns: int, window: int | None) -> str:
    def reply(request: Request) -> str:
        model.requests.clear()  # a real backend keeps none
        return "The tide came in and went out again."

    model = ScriptedModel([reply] * 2 * turns, window=window)
    with tempfile.TemporaryDirectory() as home:
        os.environ["SMALTI_HOME"] = home
        agent, started = Agent(model), time.process_time()
        history: list[Message] = []
        for turn in range(turns):
            history = agent.run(f"What happened on day {turn}?", history=history).context
        seconds = time.process_time() - started
        size = sum(file.stat().st_size for file in Path(home).rglob("*.json*"))
    costs = f"{size / turns / 1000:.1f} kB and {seconds / turns * 1000:.1f} ms"
    return f"{turns} turns, window {window}: {costs} a turn"


if __name__ == "__main__":
    converse(5, None)
    for window in (4096, None):
        for turns in (50, 500, 2000):
            print(converse(turns, window))
