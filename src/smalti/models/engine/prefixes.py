"""Keeps the fixed start of each prompt on disk, as the engine has read it, so that it is read only once.

A prefix is the system prompt, the tools and the worked examples. The engine's own cache is lost when it
exits, and a hybrid model such as Qwen3.5 can go back only to a place where a prompt once ended. So each
prefix is first sent alone, and saved. A file's time of change is when it was last used.
"""

import contextlib
import hashlib
import os
import secrets
from dataclasses import replace
from pathlib import Path
from typing import Any

import httpx
from filelock import AsyncFileLock

from smalti import settings
from smalti.messages import UserMessage, to_json
from smalti.models.base import Request
from smalti.models.chat_client import authorisation
from smalti.models.engine.client import PREFIX_END, EngineClient
from smalti.models.engine.record import PROMPT_CACHE_MIB, PROMPT_SUFFIX, Engine
from smalti.system.concurrency import off_loop

DISK_MB = 2000
_SHORTEST_PREFIX = 250
"""In characters. Less is read sooner than it is restored."""
_OF_AN_AGENT = "-agent"
_MOST_OF_AGENTS = 8
"""Each set of tools has a prefix, and many are used only once. They must not push the specialists' out."""
_SHARE_OF_PREFIXES = 0.5
"""Of the engine's own cache, which holds whole prompts."""


class Prefixes:
    """For the requests of one run. Whatever goes wrong here costs only time."""

    def __init__(self, http: httpx.AsyncClient, slot: int) -> None:
        self._http, self._slot = http, slot
        self._last: Path | None = None

    async def prepare(self, engine: Engine, client: EngineClient, request: Request) -> int:
        """Has the engine hold the request's prefix. Gives the number of tokens that it read for that."""
        length = 1 + request.examples if request.messages[0].role == "system" else 0
        prefix, room = request.messages[:length], settings.whole_number("PREFIXES_MB", DISK_MB) * 1e6
        text = to_json([[message.content for message in prefix], request.tools, client.template_options])
        if len(text) < _SHORTEST_PREFIX or not (prefix and engine.stamp and room):
            return 0
        # A saved slot loads only into an engine with as many slots.
        digest = hashlib.sha256(f"{engine.slots}{text}".encode(errors="replace")).hexdigest()[:24]
        name = f"{engine.stamp}-{digest}{'' if request.is_aside else _OF_AN_AGENT}{PROMPT_SUFFIX}"
        file, read = Path(engine.folder, name), 0
        opens_a_conversation = not any(message.role == "assistant" for message in request.messages[length:])
        with contextlib.suppress(OSError):
            if not (used := _last_used(file)):
                if opens_a_conversation:  # otherwise the engine may hold far more than the prefix
                    alone = replace(request, messages=[*prefix, UserMessage(content=PREFIX_END)])
                    async with AsyncFileLock(Path(engine.folder, "prefixes.lock")):
                        if _last_used(file):  # a run in another slot has just read it
                            await self._restore(engine, file)
                        else:
                            read = await self._read_and_save(engine, client, alone, file)
                    _forget_oldest(engine, room)
            elif used < engine.started_at or (
                opens_a_conversation and file != self._last and _may_be_lost(engine, used)
            ):
                await self._restore(engine, file)
            os.utime(file)
        self._last = file
        return read

    async def _read_and_save(self, engine: Engine, client: EngineClient, alone: Request, file: Path) -> int:
        usage = await client.read_prefix(alone)
        draft = file.with_name(f"{secrets.token_hex(8)}{PROMPT_SUFFIX}")
        try:
            saved = await self._ask(engine, f"/slots/{self._slot}?action=save", filename=draft.name)
            if saved.get("n_saved") == usage.prompt_tokens:  # or another command has come in between
                draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
        return usage.prompt_tokens - usage.cached_tokens

    async def _restore(self, engine: Engine, file: Path) -> None:
        # The engine moves what it holds to its cache only to make way for a very different prompt.
        await self._ask(engine, "/completion", prompt="~", n_predict=1, id_slot=self._slot)
        if not await self._ask(engine, f"/slots/{self._slot}?action=restore", filename=file.name):
            await off_loop(file.unlink)  # it is damaged, and may even have ended the engine

    async def _ask(self, engine: Engine, route: str, **body: Any) -> dict[str, Any]:
        """Empty where it fails."""
        try:
            response = await self._http.post(engine.url + route, json=body, headers=authorisation(engine.key))
            return dict(response.raise_for_status().json())
        except httpx.HTTPError:
            return {}


def _last_used(file: Path) -> float | None:
    return file.stat().st_mtime if file.exists() else None


def _may_be_lost(engine: Engine, used: float) -> bool:
    """Pushed out of the engine's cache by later prompts, or taken from it by another slot."""
    if engine.slots > 1 or not engine.can_rewind:  # a hybrid's checkpoints push each other out
        return True
    bytes_since = sum(state.st_size for _, state in _saved(engine) if state.st_mtime >= used)
    return bytes_since > _SHARE_OF_PREFIXES * PROMPT_CACHE_MIB * 2**20


def _saved(engine: Engine) -> list[tuple[Path, os.stat_result]]:
    """The latest used comes first."""
    files = [(path, path.stat()) for path in Path(engine.folder).glob(f"{engine.stamp}-*{PROMPT_SUFFIX}")]
    return sorted(files, key=lambda file: file[1].st_mtime, reverse=True)


def _forget_oldest(engine: Engine, room: float) -> None:
    for path in [path for path, _ in _saved(engine) if path.stem.endswith(_OF_AN_AGENT)][_MOST_OF_AGENTS:]:
        path.unlink()
    for path, state in _saved(engine):
        if (room := room - state.st_size) < 0:
            path.unlink()
