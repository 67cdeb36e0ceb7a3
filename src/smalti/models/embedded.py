"""A GGUF file, run by the resident engine on this machine."""

import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from smalti import settings
from smalti.errors import ModelError, StreamBroken
from smalti.models.base import Complete, Completion, Model, OnText, Request
from smalti.models.chat_client import open_http
from smalti.models.chat_refusals import Unavailable
from smalti.models.control_tokens import as_plain_text
from smalti.models.engine import Engine, ensure_engine
from smalti.models.engine.client import EngineClient
from smalti.models.engine.prefixes import Prefixes
from smalti.models.openai_compatible import request_options
from smalti.models.windows import ask_window
from smalti.system.concurrency import off_loop

_QUEUE_TIMEOUT_SECONDS = 3600
_slots_held: list[tuple[Path, int]] = []
"""By the runs of this process."""


class EmbeddedModel(Model):
    """A GGUF file, run by llama.cpp.

    The engine starts on first use, is shared by all of the user's commands, and comes back if it dies.
    """

    calling = "guided"
    provider = "llama.cpp"
    slots = 1

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        name: str | None = None,
        options: Mapping[str, Any] | None = None,
        slots: int | None = None,
    ) -> None:
        """`slots` runs are served at once. That pays for a batch, and each takes memory for its window."""
        given = Path(path).expanduser()
        _check_gguf(given)
        self.path = given.resolve()
        self.name = name or given.stem
        self.options = request_options(given.name, options)
        self.slots = max(slots or settings.whole_number("SLOTS", 1), 1)

    @property
    def identity(self) -> str:
        return str(self.path)

    async def _engine(self) -> Engine:
        return await off_loop(partial(ensure_engine, self.path, self.name, self.slots))

    async def find_window(self) -> int | None:
        engine = await self._engine()
        return await ask_window(f"{engine.url}/v1", engine.key, self.name)

    @asynccontextmanager
    async def _slot(self) -> AsyncIterator[int]:
        """A run keeps one, so that it finds its conversation there. Runs that share one take turns."""
        slot = min(range(self.slots), key=lambda number: _slots_held.count((self.path, number)))
        _slots_held.append((self.path, slot))
        try:
            yield slot
        finally:
            _slots_held.remove((self.path, slot))

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Complete]:
        async with open_http("http://127.0.0.1", _QUEUE_TIMEOUT_SECONDS) as http, self._slot() as slot:
            prefixes = Prefixes(http, slot)

            async def complete(request: Request, on_text: OnText) -> Completion:
                engine = await self._engine()
                options = self.options | ({"id_slot": slot} if engine.slots > 1 else {})
                client = EngineClient(
                    *(http, f"{engine.url}/v1", engine.key, self.name, options),
                    opening=engine.reply_opening,
                    thought=engine.dropped_thought,
                )
                request = replace(request, messages=[as_plain_text(message) for message in request.messages])
                try:
                    read_before = await prefixes.prepare(engine, client, request)
                    completion = await client.complete(request, on_text)
                except (Unavailable, StreamBroken) as error:
                    await off_loop(engine.wait_if_ending)
                    raise StreamBroken(f"The engine failed; its log is {engine.log}. {error}") from error
                cached = max(completion.usage.cached_tokens - read_before, 0)
                return replace(
                    completion, usage=completion.usage.model_copy(update={"cached_tokens": cached})
                )

            yield complete


def _check_gguf(path: Path) -> None:
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise ModelError(f"Cannot open the model file {path}: {error.strerror}. Check the path.") from error
    if magic != b"GGUF":
        raise ModelError(f"{path} is corrupt or not a GGUF model file. Download it again.")
