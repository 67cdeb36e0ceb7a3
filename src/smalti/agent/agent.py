"""The public face of the loop."""

import logging
import os
from collections.abc import Iterable
from contextlib import closing

from smalti.agent.approvals import Approver
from smalti.agent.extension import Extension
from smalti.agent.journal import Journal
from smalti.agent.loop import Listener, Run, Setup
from smalti.agent.result import RunResult
from smalti.agent.streaming import EventStream
from smalti.calling import STRATEGIES
from smalti.concurrency import in_background
from smalti.errors import UsageError
from smalti.messages import Calling
from smalti.models import Model, choose_model
from smalti.tools import Tool, ToolCache, ToolSource, Workspace

log = logging.getLogger(__name__)

MAX_PROMPT_CHARS = 4_000_000


class Agent:
    """A model and its tools. It is configuration only, so runs may share one, also at the same time.

    Args:
        model: A catalogue name, the path of a GGUF file or safetensors folder, or a `Model`.
            By default, the best catalogue model that this machine can get.
        tools: Plain functions. `smalti.skills.toolset()` gives the built-in ones.
        system_prompt: Who the model is and how it should answer. How to call tools is added to it.
        max_steps: The most replies that the model may give in one run.
        workspace: The folder that file tools are confined to.
        calling: `guided`, `native` or `prompted`. By default, the one that suits the model.
        extensions: Code to run around each model call and tool call, outermost first.
        approve: Decides on each call that needs approval. Without it, such a call stops the run.
        cache: Keeps the outputs of tools that only read.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Model | None = None,
        tools: Iterable[ToolSource] | None = None,
        system_prompt: str | None = None,
        max_steps: int = 20,
        *,
        workspace: str | os.PathLike[str] | Workspace = ".",
        calling: Calling | None = None,
        extensions: Iterable[Extension] = (),
        approve: Approver | None = None,
        cache: ToolCache | None = None,
    ) -> None:
        if max_steps < 1:
            raise UsageError(f"max_steps must be 1 or more, not {max_steps}.")
        if calling and calling not in STRATEGIES:
            raise UsageError(f"There is no calling strategy {calling!r}. Use one of {', '.join(STRATEGIES)}.")
        by_name = _tools_by_name(tools or ())
        folder = workspace if isinstance(workspace, Workspace) else Workspace(workspace)
        self.model = model if isinstance(model, Model) else choose_model(model)  # last: it may be a download
        calling = calling or self.model.calling
        strategy = STRATEGIES[calling](by_name, system_prompt)
        self._setup = Setup(
            self.model, calling, strategy, folder, max_steps, tuple(extensions), approve, cache
        )

    async def arun(self, prompt: str, *, on_event: Listener | None = None) -> RunResult:
        """Run to the end. Once a run has begun, a failure is its `status`, not an exception."""
        check_prompt(prompt)
        if self.model.warning:
            log.warning("%s", self.model.warning)
        with closing(Journal()) as journal:
            return await Run(self._setup, journal, on_event).drive(prompt)

    def run(self, prompt: str, *, on_event: Listener | None = None) -> RunResult:
        """`arun` for code that is not async. It also works in a notebook."""
        with in_background(self.arun(prompt, on_event=on_event)) as outcome:
            return outcome.result()

    def stream(self, prompt: str) -> EventStream:
        """The run's events as they happen. The last is `RunEnded`."""
        check_prompt(prompt)
        return EventStream(lambda listener: self.arun(prompt, on_event=listener))


def check_prompt(prompt: str) -> None:
    if not isinstance(prompt, str) or not prompt.strip():
        raise UsageError("The prompt is empty. Say in words what you want done.")
    if len(prompt) > MAX_PROMPT_CHARS:
        raise UsageError(
            f"The prompt is over the limit of {MAX_PROMPT_CHARS:,} characters. Save it as a file."
        )


def _tools_by_name(functions: Iterable[ToolSource]) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    for tool in map(Tool.of, functions):
        if tools.setdefault(tool.name, tool).function is not tool.function:
            raise UsageError(f"Two tools are named {tool.name}. Rename one.")
    return tools
