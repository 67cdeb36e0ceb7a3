"""The agent: its loop, its journal, and the points where it can be extended."""

from smalti.agent.agent import Agent
from smalti.agent.approvals import Approver, Decision, allow_all, refuse_all
from smalti.agent.experts import Expert
from smalti.agent.extension import Extension
from smalti.agent.remembering import Remembering
from smalti.agent.result import RunResult
from smalti.agent.routing import Router
from smalti.agent.streaming import EventStream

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
