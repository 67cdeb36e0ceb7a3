"""How tools are offered to a model, and how its calls are read."""

from smalti.calling.guided import Guided
from smalti.calling.native import Native
from smalti.calling.prompted import Prompted
from smalti.calling.reader import read_reply
from smalti.calling.strategy import Reply, Strategy
from smalti.errors import UnreadableReply, UsageError
from smalti.messages import Calling

__all__ = ["STRATEGIES", "Reply", "Strategy", "UnreadableReply", "read_reply"]

STRATEGIES: dict[Calling, type[Strategy]] = {"guided": Guided, "native": Native, "prompted": Prompted}
"""The ways to offer tools to a model, by name."""


def check_strategy(name: str | None) -> None:
    if name and name not in STRATEGIES:
        raise UsageError(f"There is no calling strategy {name!r}. Use one of {', '.join(STRATEGIES)}.")
