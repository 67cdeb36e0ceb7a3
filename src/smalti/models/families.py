"""What each family of models needs, as data."""

import re
from dataclasses import dataclass, field
from typing import Any

from smalti.messages import Calling

# Always sent: each server has other defaults, and all of them are too random for calling tools.
_COMMON: dict[str, Any] = {"temperature": 0, "top_p": 1, "chat_template_kwargs": {"enable_thinking": False}}
# Ollama and LM Studio turn thinking off by `reasoning_effort`. Qwen's advised presence penalty is left out:
# llama.cpp counts the prompt's last tokens too, and so punishes copying a name or a figure from it.
_QWEN3: dict[str, Any] = {"reasoning_effort": "none"}


@dataclass(frozen=True)
class Family:
    name_pattern: str
    options: dict[str, Any] = field(default_factory=dict)
    calling_on_servers: Calling = "native"
    template: str = ""
    """The file in `templates/` that the engine uses in place of the model's own chat template."""
    sure_from: float = 0.5
    """The probability from which its "yes" to "does the text bear this out?" can be trusted."""

    @property
    def request_options(self) -> dict[str, Any]:
        return _COMMON | self.options


FAMILIES = (
    Family(r"qwen-?3", _QWEN3),
    # The chat template leaves tools out, so a server would drop them without a word.
    Family(r"smollm2", calling_on_servers="prompted"),
    # Its template drops earlier calls, changes each midnight, and obeys a "/think" inside a file's name.
    Family(r"smollm3|^smol3\b", calling_on_servers="prompted", template="smollm3.jinja", sure_from=0.9),
    Family(r""),
)


def family_of(model_name: str) -> Family:
    return next(family for family in FAMILIES if re.search(family.name_pattern, model_name, re.IGNORECASE))
