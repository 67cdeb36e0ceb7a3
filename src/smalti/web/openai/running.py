"""What both APIs do with a request: start its run, and pass on its text."""

import asyncio
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import partial

from fastapi import Request

from smalti.events import TextDelta
from smalti.messages import new_run_id
from smalti.system.concurrency import off_loop
from smalti.web.live import LiveRun
from smalti.web.openai.completion import ChatCompletion, Ending
from smalti.web.openai.settled_text import HOLD_SECONDS, SettledText
from smalti.web.openai.wire import ChatRequest
from smalti.web.service import Service

_SECONDS_BEFORE_HEADERS = 10
"""For so long, a failure can still be told by the response's status."""
_watchers: set["asyncio.Task[None]"] = set()


@dataclass(frozen=True)
class Running:
    asked: ChatRequest
    completion: ChatCompletion
    run: LiveRun

    @property
    def ending(self) -> Ending:
        """Raises `HttpError` for a run that failed."""
        return self.completion.ending_of(self.run)

    @property
    def trust(self) -> dict[str, object]:
        return self.completion.trust_in(self.run.result)

    async def texts(self) -> AsyncIterator[str]:
        """The answer in pieces, and an empty one for each silent second. It raises as `ending` does."""
        text = SettledText()
        async for new in self.run.follow(HOLD_SECONDS):
            for event in new:
                text.add(event)
            ready = "" if self.asked.answer_schema else text.ready()  # JSON is sent only once it is valid
            if ready or not new:
                yield ready
        if rest := text.rest_of(self.ending.text):
            yield rest


async def start(asked: ChatRequest, request: Request, service: Service) -> Running:
    """Returns when the run has ended, or for a stream, when it has shown that it works."""
    completion = await off_loop(partial(ChatCompletion, asked, service.site))
    run_id = new_run_id()
    run = service.runs.start(run_id, partial(completion.run, run_id))
    _stop_on_disconnect(request, run)
    await run.begun()
    await (_first_sign_of_life(run) if asked.stream else run.ended())
    if run.task.done():
        completion.ending_of(run)
    return Running(asked, completion, run)


def _stop_on_disconnect(request: Request, run: LiveRun) -> None:
    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        run.task.cancel()

    _watchers.add(watcher := asyncio.create_task(watch()))
    watcher.add_done_callback(_watchers.discard)
    run.task.add_done_callback(lambda _: watcher.cancel())


async def _first_sign_of_life(run: LiveRun) -> None:
    deadline = time.monotonic() + _SECONDS_BEFORE_HEADERS
    async for new in run.follow(HOLD_SECONDS):
        if any(isinstance(event, TextDelta) for event in new) or time.monotonic() > deadline:
            return
