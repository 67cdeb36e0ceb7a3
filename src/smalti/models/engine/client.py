"""The client for Smalti's own engine. It shows progress, and keeps a prompt growing only at its end.

Qwen3 and Qwen3.5 open a reply with an empty thought, and drop it once a user's turn follows. The engine
must then read on from there again, and a hybrid model from its last checkpoint. So the thought is put back.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from smalti.messages import Usage
from smalti.models.base import Request
from smalti.models.chat_client import ChatClient
from smalti.system.progress import Meter

NO_THINKING = {"enable_thinking": False}
TEMPLATE_ROUTE = "/apply-template"
PREFIX_END = "@prefix-end@"
"""The text of a user's turn at which the prompt is cut."""
_EMPTY_THOUGHT = re.compile(r"\s*<(\w+)>\s*</\1>\s*")


def dropped_thought(render: Callable[[dict[str, Any]], str]) -> tuple[str, str]:
    """The text that opens a reply, and the empty thought that is later dropped from it. Or two blanks."""
    turns = [{"role": role, "content": f"@{n}@"} for n, role in enumerate(["user", "assistant", "user"])]
    first, later = (render({"messages": turns[:n], "chat_template_kwargs": NO_THINKING}) for n in (1, 3))
    kept = later.partition("@1@")[0]
    thought = first.removeprefix(kept)
    return (kept.partition("@0@")[2], thought) if _EMPTY_THOUGHT.fullmatch(thought) else ("", "")


@dataclass(kw_only=True)
class EngineClient(ChatClient):
    opening: str
    thought: str
    _meter: Meter = field(default_factory=lambda: Meter("The model is reading"))

    @property
    def template_options(self) -> Any:
        return self.options.get("chat_template_kwargs")

    async def read_prefix(self, request: Request) -> Usage:
        """Has the engine read the prompt up to `PREFIX_END`."""
        alone = replace(request, grammar=None, sampling={"max_tokens": 1})
        return (await self.complete(alone, lambda text: None)).usage

    async def _prepared(self, request: Request) -> tuple[str, dict[str, Any]]:
        """To change the text, it has the engine fill in its template, and asks for that to be continued."""
        body = self._body(request) | {"return_progress": True}
        # Native calls need the chat route, which picks them out, and so does a model that thinks.
        keeps_thoughts = self.thought and not request.tools and self.template_options == NO_THINKING
        is_a_prefix = request.messages[-1].content == PREFIX_END
        if not (keeps_thoughts or is_a_prefix):
            return self.route, body
        async with self._posting(self.base_url.removesuffix("/v1"), TEMPLATE_ROUTE, body) as response:
            await response.aread()
        prompt = response.json()["prompt"]
        if keeps_thoughts:
            bare = re.compile(f"{re.escape(self.opening)}(?!{re.escape(self.thought)})")
            prompt = bare.sub(lambda found: found[0] + self.thought, prompt)
        body = {name: value for name, value in body.items() if name not in ("messages", "tools")}
        return "/completions", body | {"prompt": prompt.rpartition(PREFIX_END)[0] if is_a_prefix else prompt}

    def _as_chunk(self, received: dict[str, Any]) -> dict[str, Any]:
        if progress := received.get("prompt_progress"):
            self._meter.show(progress["processed"] - progress["cache"], progress["total"] - progress["cache"])
        choices = [
            {"delta": {"content": choice.get("text")}} | choice for choice in received.get("choices", ())
        ]
        return received | {"choices": choices}
