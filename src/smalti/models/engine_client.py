"""Keeps a prompt growing only at its end, under a chat template that rewrites earlier turns.

Qwen3 and Qwen3.5 open a reply with an empty thought, and drop it once a user's turn follows. The engine
must then read on from there again, and a hybrid model from its last checkpoint. So the thought is put back.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from smalti.models.base import Request
from smalti.models.chat_client import ChatClient

NO_THINKING = {"enable_thinking": False}
TEMPLATE_ROUTE = "/apply-template"
_EMPTY_THOUGHT = re.compile(r"\s*<(\w+)>\s*</\1>\s*")


def dropped_thought(render: Callable[[dict[str, Any]], str]) -> tuple[str, str]:
    """The text that opens a reply, and the empty thought that is later dropped from it. Or two blanks."""
    turns = [{"role": role, "content": f"@{n}@"} for n, role in enumerate(["user", "assistant", "user"])]
    first, later = (render({"messages": turns[:n], "chat_template_kwargs": NO_THINKING}) for n in (1, 3))
    kept = later.partition("@1@")[0]
    thought = first.removeprefix(kept)
    return (kept.partition("@0@")[2], thought) if _EMPTY_THOUGHT.fullmatch(thought) else ("", "")


@dataclass(kw_only=True)
class SteadyClient(ChatClient):
    """Has the engine fill in its template, mends the text, and asks for that to be continued."""

    opening: str
    thought: str
    route = "/completions"

    async def _prepared(self, request: Request) -> dict[str, Any]:
        body = self._body(request)
        async with self._posting(self.base_url.removesuffix("/v1"), TEMPLATE_ROUTE, body) as response:
            await response.aread()
        bare = re.compile(f"{re.escape(self.opening)}(?!{re.escape(self.thought)})")
        prompt = bare.sub(lambda found: found[0] + self.thought, response.json()["prompt"])
        return {name: value for name, value in body.items() if name != "messages"} | {"prompt": prompt}

    def _as_chunk(self, received: dict[str, Any]) -> dict[str, Any]:
        choices = [
            choice | {"delta": {"content": choice.get("text")}} for choice in received.get("choices", ())
        ]
        return received | {"choices": choices}
