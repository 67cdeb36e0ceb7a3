"""What each family of models needs, as data."""

import re
from dataclasses import dataclass, field
from typing import Any

from smalti.messages import Calling

# Always sent: each server has other defaults, and all of them are too random for calling tools.
_COMMON: dict[str, Any] = {"temperature": 0, "top_p": 1, "chat_template_kwargs": {"enable_thinking": False}}
# Qwen's advice for replies without thinking. Ollama and LM Studio turn thinking off by `reasoning_effort`.
_QWEN3: dict[str, Any] = {
    "temperature": 0.7,
    "top_p": 0.8,
    "top_k": 20,
    "min_p": 0,
    "reasoning_effort": "none",
}


@dataclass(frozen=True)
class Family:
    name_pattern: str
    options: dict[str, Any] = field(default_factory=dict)
    calling_on_servers: Calling = "native"
    can_rewind: bool = True
    """False for a hybrid, whose state cannot give back its last tokens."""

    @property
    def request_options(self) -> dict[str, Any]:
        return _COMMON | self.options


FAMILIES = (
    Family(r"qwen-?3\.[5-9]", _QWEN3 | {"presence_penalty": 1.5}, can_rewind=False),
    Family(r"qwen-?3", _QWEN3),
    # The chat template leaves tools out, so a server would drop them without a word.
    Family(r"smollm2-", calling_on_servers="prompted"),
    Family(r""),
)


def family_of(model_name: str) -> Family:
    return next(family for family in FAMILIES if re.search(family.name_pattern, model_name, re.IGNORECASE))
