"""What the routes share."""

from collections import deque
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Request
from starlette.responses import StreamingResponse

from smalti.messages import ToolMessage
from smalti.web.access import Access
from smalti.web.extractions import Extractions
from smalti.web.indexing import Indexing
from smalti.web.live import LiveRuns
from smalti.web.readiness import Readiness
from smalti.web.site import Site
from smalti.web.turns import Turns

LOGGED_CALLS = 200
KEEP_ALIVE = ": waiting\n\n"
"""A comment, which keeps a proxy from closing a quiet stream."""


class Service:
    def __init__(self, site: Site, access: Access) -> None:
        self.site, self.access = site, access
        self.runs = LiveRuns()
        self.turns = Turns(site, self.runs)
        self.readiness = Readiness(site)
        self.indexing = Indexing(site.workspace, lambda: bool(self.runs.ids))
        self.extractions = Extractions(site)
        self.calls_by_hand: deque[tuple[float, ToolMessage]] = deque(maxlen=LOGGED_CALLS)


async def _service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service_of)]


class EventStream(StreamingResponse):
    media_type = "text/event-stream"

    def __init__(self, content: AsyncIterator[str], status_code: int = 200) -> None:
        super().__init__(content, status_code, {"X-Accel-Buffering": "no"})
