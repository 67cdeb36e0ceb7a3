"""What a server offers. Each program that serves the web app describes its own."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from smalti.agent import Agent, Approver, allow_all, refuse_all
from smalti.agent.agent import MAX_STEPS
from smalti.agent.grants import is_granted
from smalti.errors import UsageError
from smalti.events import ApprovalRequested, RunStarted
from smalti.memory import Memory, scope_of
from smalti.tools import Tool, Workspace
from smalti.web.failures import Conflict
from smalti.web.samples import Samples, samples_for

Recall = Literal["off", "keyword", "vector"]
Saving = Literal["none", "conversation", "global"]


class Choices(BaseModel):
    """The settings of a run. What is left out is as the server was started."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str = Field(default="", max_length=1000)
    toolset: str = ""
    plan: bool = False
    max_steps: int = Field(default=MAX_STEPS, ge=1)
    memory: Recall = "keyword"
    memory_folder: str = ""
    save: Saving = "none"


_USUAL_DEFAULTS = Choices(toolset="default").model_dump()
"""They stand in for those that an older journal does not hold."""


class Site(ABC):
    """The workspace, agents, tools and memory behind the web app."""

    first_page = "chat"
    prepares_model = True
    """Whether the model is downloaded and loaded as soon as the chat opens."""

    def __init__(self, workspace: Workspace, defaults: Choices, *, approves_all: bool) -> None:
        self.workspace, self.defaults, self.approves_all = workspace, defaults, approves_all
        self.scope = scope_of(workspace.root)
        self._building = threading.Lock()
        self._built = lru_cache(maxsize=32)(self.build_agent)

    @abstractmethod
    def options(self) -> dict[str, list[str]]:
        """The values that `model`, `toolset`, `memory` and `memory_folder` may have."""

    @abstractmethod
    def build_agent(self, choices: Choices) -> Agent: ...

    @abstractmethod
    def open_memory(self, choices: Choices) -> Memory: ...

    @abstractmethod
    def tools(self) -> Mapping[str, Tool]:
        """Those that can be run by hand."""

    def samples(self, tool: Tool) -> Samples:
        return samples_for(tool, self.workspace)

    async def refresh_options(self) -> None:  # noqa: B027 (most sites have nothing to ask)
        """Asks whatever else has a say in them, such as the model's server."""

    def agent_for(self, choices: Choices) -> Agent:
        """It blocks, since the model may have to be fetched."""
        with self._building:
            return self._built(choices)

    def agent_to_resume(self, started: RunStarted) -> Agent:
        if "choices" not in (started.recipe or {}):
            raise Conflict("Another program started this run, and only that has its tools.")
        return self.agent_for(self.settled((started.recipe or {})["choices"]))

    def settled(self, given: Mapping[str, Any]) -> Choices:
        choices = Choices(**self.defaults.model_dump() | dict(given))
        for name, values in self.options().items() if choices != self.defaults else ():
            if (value := getattr(choices, name)) not in values:
                raise UsageError(f"{name} cannot be {value!r} here. It may be: {', '.join(values)}.")
        return choices

    def carried_over(self, chosen: Mapping[str, Any], defaults_then: Mapping[str, Any]) -> Choices:
        """Earlier choices, fit for now. If the server has since been made stricter, its setting holds."""
        now, options, then = self.defaults.model_dump(), self.options(), _USUAL_DEFAULTS | dict(defaults_then)
        return Choices(
            **now
            | {
                name: value
                for name, value in chosen.items()
                if name in now
                and value in options.get(name, [value])
                and (then.get(name) == now[name] or not self._is_looser(name, value))
            }
        )

    def _is_looser(self, name: str, value: Any) -> bool:
        """Than the server's own setting."""
        match name:
            case "toolset":
                return not self.tools_in(value) <= self.tools_in(self.defaults.toolset) and not (
                    self.tools_in(value) <= self.tools_in("read_only")
                )
            case "max_steps":
                return bool(value > self.defaults.max_steps)
        return name == "memory" and self.defaults.memory == "off"

    def tools_in(self, toolset: str) -> set[str]:
        """Their names. Empty where that is not known."""
        return set()

    def broken_tools(self) -> Mapping[str, str]:
        """Why each cannot be loaded."""
        return {}

    def can_resume(self, started: RunStarted) -> bool:
        """Whether this server has all that the run needs."""
        return "choices" in (started.recipe or {})

    def approve_or_wait(self, request: ApprovalRequested) -> bool | None:
        """Waiting ends the run until someone decides, so a question outlasts the server."""
        return self.approves_all or is_granted(self.workspace.root, request.scope) or None

    @property
    def approve_unasked(self) -> Approver:
        return allow_all if self.approves_all else refuse_all
