"""`task`: hands part of a job to a sub-agent, which starts afresh and gives back only its answer."""

import math
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Literal

from smalti.errors import InvalidArgument, NotAllowed, ToolError
from smalti.tools import tool

if TYPE_CHECKING:
    from smalti.agent import Expert

_depth: ContextVar[int] = ContextVar("depth", default=0)


def task_tool(
    experts: Sequence["Expert"] = (), *, max_depth: int = 2, max_steps: int = 15
) -> Callable[..., Awaitable[dict[str, Any]]]:
    """The tool, with experts that the model may choose from.

    Args:
        max_depth: How many sub-agents may stand one inside another.
        max_steps: The most replies of one sub-agent, unless its expert says otherwise.
    """
    by_name = {expert.name: expert for expert in experts}

    @tool(
        resumable=True,
        undoable=True,  # the sub-agent's own calls say what cannot be undone
        timeout=math.inf,
        view=_view,
        advanced=[] if experts else ["expert"],
        follow_up=["tools"],
    )
    async def task(request: str, expert: str | None = None, tools: Sequence[str] = ()) -> dict[str, Any]:
        """Have a helper do one part of the job. It knows only what your request says."""
        from smalti.agent import Agent
        from smalti.agent.extension import current_call
        from smalti.agent.sub_runs import run_under

        if not current_call.get(None):
            raise NotAllowed("A task can be handed over only during a run. Use `smalti run --toolset long`.")
        if not request.strip():
            raise InvalidArgument("The request is empty. Say what the helper should do.")
        if _depth.get() >= max_depth:
            raise NotAllowed(f"Helpers may go only {max_depth} deep. Do this part yourself.")
        run, call = current_call.get()
        assert isinstance(run.agent, Agent)
        helper = run.agent.replace(
            model=run.model, output_type=None, max_steps=min(max_steps, run.agent.max_steps)
        )
        if expert in by_name:
            helper = await by_name[expert].in_place_of(helper)
        offered = {t.name: t for t in helper.tools if t.function is not task or _depth.get() + 1 < max_depth}
        if unknown := [name for name in tools if name not in offered]:
            raise InvalidArgument(f"A helper cannot have {unknown[0]}. It can have: {', '.join(offered)}.")
        helper = helper.replace(tools=[offered[name] for name in tools or offered])
        deeper = _depth.set(_depth.get() + 1)
        try:
            result = await run_under(run, call.id, helper, request)
        finally:
            _depth.reset(deeper)
        if result.status != "success":
            raise ToolError(f"The helper did not finish. {result.error} {result.answer}".strip())
        cut_off = [unknown.name for unknown in result.unknown_outcomes]
        return {"answer": result.answer, "run_id": result.run_id, "cut_off": cut_off}

    if experts:
        listed = "; ".join(f"{expert.name}: {expert.description}" for expert in experts)
        task.__doc__ = f"{task.__doc__} Experts: {listed}"
        task.__annotations__["expert"] = Literal[tuple(by_name)] | None
    return task


def _view(output: dict[str, Any], request: str) -> str:
    doubts = (f"A call to {name} was cut off, so its outcome is unknown." for name in output["cut_off"])
    return "\n".join([output["answer"], *doubts])


task = task_tool()
