"""A model, and perhaps tools, for one kind of task. Routers, sub-agents and plans choose among them."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

from typing_extensions import Self

from smalti.errors import UsageError
from smalti.models import Model, choose_model
from smalti.system.concurrency import off_loop
from smalti.tools import ToolSource

ModelSource = str | os.PathLike[str] | Model


class _Replaceable(Protocol):
    def replace(self, **changes: Any) -> Self: ...


_Agent = TypeVar("_Agent", bound=_Replaceable)


@dataclass(frozen=True)
class Expert:
    """A model for one kind of task. Whatever is left out is that of the agent that hands the work over.

    Args:
        name: One word, by which a model chooses it.
        description: The kinds of task that it is for.
    """

    name: str
    description: str
    model: ModelSource | None = None
    tools: Sequence[ToolSource] | None = None
    system_prompt: str | None = None
    max_steps: int | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w-]+", self.name):
            raise UsageError(f"An expert's name is one word, and {self.name!r} is not.")

    async def in_place_of(self, agent: _Agent) -> _Agent:
        """The agent, with this expert's model, tools and prompt."""
        changes = {name: getattr(self, name) for name in ("tools", "system_prompt", "max_steps")}
        if self.model:
            changes["model"], agent = await ready(self.model), agent.replace(calling=None)
        return agent.replace(**{name: value for name, value in changes.items() if value is not None})


async def ready(model: ModelSource) -> Model:
    """A model that is named is fetched only now, when it is first needed."""
    return model if isinstance(model, Model) else await off_loop(partial(choose_model, model))


def describe(experts: Iterable[Expert]) -> str:
    return "\n".join(f"{expert.name}: {' '.join(expert.description.split())}" for expert in experts)
