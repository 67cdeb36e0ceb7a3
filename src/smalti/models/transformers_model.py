"""A local model folder, run in this process by Transformers. It is an extra, since it needs PyTorch."""

import asyncio
import json
import logging
import os
import threading
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from smalti import settings
from smalti.errors import ModelError
from smalti.messages import Calling
from smalti.models.base import DEFAULT_WINDOW, Complete, Completion, Model, OnText, Request
from smalti.models.openai_compatible import request_options
from smalti.system.concurrency import off_loop

if TYPE_CHECKING:
    from smalti.models.transformers_runtime import Runtime

log = logging.getLogger(__name__)


class TransformersModel(Model, prefix="transformers"):
    """A folder of weights, run by Transformers.

    The weights load on first use, and stay for as long as this object does.

    Args:
        folder: Holds `config.json`, the tokenizer and safetensors weights. No code in it is run.
        dtype: Such as `bfloat16`. By default, `SMALTI_DTYPE`, or else `float32` on a CPU, `auto` on a GPU.
        device_map: Such as `cpu` or `cuda:0`. By default, `SMALTI_DEVICE_MAP` or `auto`.
        options: `temperature`, `top_p`, `top_k`, `min_p`, `max_tokens` and `chat_template_kwargs`.
        tokenizer: Another folder to take the tokenizer from.
        max_memory: The most that each device may hold, such as `{0: "6GiB", "cpu": "16GiB"}`.
        window: By default, `SMALTI_CONTEXT` or 8192, and never more than the model's own.
    """

    provider = "transformers"
    slots = 1

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        dtype: str | None = None,
        device_map: str | Mapping[str, Any] | None = None,
        options: Mapping[str, Any] | None = None,
        window: int | None = None,
        tokenizer: str | os.PathLike[str] | None = None,
        max_memory: Mapping[int | str, int | str] | None = None,
    ) -> None:
        self.folder = Path(folder).expanduser().resolve()
        self.name = self.folder.name
        trained_for = _trained_window(self.folder)
        if not all(map(find_spec, ("torch", "transformers", "accelerate"))):
            raise ModelError(
                "This backend needs Transformers. Install it with: pip install 'smalti[transformers]'"
            )
        wanted = window or settings.whole_number("CONTEXT") or DEFAULT_WINDOW
        self.window: int = min(wanted, trained_for or wanted)
        self.dtype = dtype or settings.text("DTYPE")
        self.device_map = device_map or settings.text("DEVICE_MAP") or "auto"
        self.options = request_options(self.name, options)
        self._turn = threading.Lock()
        self._tokenizer_folder = Path(tokenizer).expanduser() if tokenizer else self.folder
        self._max_memory = max_memory
        self.takes_tools: bool = self._runtime.takes_tools
        self._takes_grammars = find_spec("llguidance") is not None
        self._plain_calling: Calling = "native" if self.takes_tools else "prompted"
        self.calling = "guided" if self._takes_grammars else self._plain_calling

    async def find_calling(self, wanted: Calling | None = None) -> Calling:
        if (wanted or self.calling) == "guided" and not self._takes_grammars:
            log.warning("Using %s calls. For guided ones: pip install llguidance", self._plain_calling)
            return self._plain_calling
        return wanted or self.calling

    @property
    def identity(self) -> str:
        return f"{self.folder} as {self.dtype}"

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Complete]:
        async def complete(request: Request, on_text: OnText) -> Completion:
            loop, stopped = asyncio.get_running_loop(), threading.Event()

            def show(text: str) -> None:
                if not stopped.is_set():
                    loop.call_soon_threadsafe(on_text, text)

            try:
                return await off_loop(partial(self._generate, request, show, stopped))
            finally:
                stopped.set()

        yield complete

    def _generate(self, request: Request, on_text: OnText, stopped: threading.Event) -> Completion:
        with self._turn:
            request = request if self._takes_grammars else replace(request, grammar=None)
            options = {**self.options, **request.sampling}
            return self._runtime.generate(request, options, self.window, on_text, stopped)

    @cached_property
    def _runtime(self) -> "Runtime":
        from smalti.models.transformers_runtime import Runtime

        return Runtime(self.folder, self._tokenizer_folder, self.dtype, self.device_map, self._max_memory)


def _trained_window(folder: Path) -> int | None:
    try:
        config = json.loads((folder / "config.json").read_bytes())
        window = config.get("text_config", config).get("max_position_embeddings")
    except (OSError, ValueError, AttributeError) as error:
        raise ModelError(f"{folder} is not a model's folder: it has no readable config.json.") from error
    return int(window) if window else None
