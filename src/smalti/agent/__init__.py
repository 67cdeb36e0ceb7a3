"""The agent: its loop, its journal, and the points where it can be extended."""

from typing import TYPE_CHECKING, Any

from smalti._compat.moved import keep_old_paths
from smalti.agent.agent import Agent
from smalti.agent.approvals import Approver, Decision, allow_all, refuse_all
from smalti.agent.experts import Expert
from smalti.agent.extension import Extension, Proceed, RunContext
from smalti.agent.result import RunResult
from smalti.agent.routing import Router
from smalti.agent.streaming import EventStream

if TYPE_CHECKING:
    from smalti.agent.memory.remembering import Remembering

__all__ = [
    "Agent",
    "Approver",
    "Decision",
    "EventStream",
    "Expert",
    "Extension",
    "Proceed",
    "Remembering",
    "Router",
    "RunContext",
    "RunResult",
    "allow_all",
    "refuse_all",
]

keep_old_paths(__name__)


def __getattr__(name: str) -> Any:
    if name != "Remembering":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from smalti.agent.memory.remembering import Remembering  # an agent with no memory loads none of it

    return Remembering
