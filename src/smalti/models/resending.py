"""Gets a request past a kept connection that the server was already closing.

llama.cpp offers to keep the connection of a streamed reply, and then closes it. Any server closes an idle
one. Either can cross the next request, and httpx's own retries cover only a failure to connect.
"""

from typing import Any

import httpx


class ResendingClient(httpx.AsyncClient):
    """Only for requests that are safe to repeat, as asking a model is."""

    async def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        is_reused = True

        async def notice(event: str, _details: dict[str, Any]) -> None:
            nonlocal is_reused
            if event.endswith("connect_tcp.started"):
                is_reused = False

        request.extensions["trace"] = notice
        try:
            return await super().send(request, **options)
        except (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
            if not is_reused:
                raise
        return await super().send(request, **options)
