"""The agent: its loop, its journal, and the points where it can be extended."""

from typing import TYPE_CHECKING, Any

from smalti.startup import quick_imports

with quick_imports():
    from smalti.agent.agent import Agent
    from smalti.agent.approvals import Approver, Decision, allow_all, refuse_all
    from smalti.agent.experts import Expert
    from smalti.agent.extension import Extension
    from smalti.agent.result import RunResult
    from smalti.agent.routing import Router
    from smalti.agent.streaming import EventStream

if TYPE_CHECKING:
    from smalti.agent.remembering import Remembering

__all__ = [
    "Agent",
    "Approver",
    "Decision",
    "EventStream",
    "Expert",
    "Extension",
    "Remembering",
    "Router",
    "RunResult",
    "allow_all",
    "refuse_all",
]


def __getattr__(name: str) -> Any:
    if name != "Remembering":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from smalti.agent.remembering import Remembering  # an agent with no memory loads none of it

    return Remembering
