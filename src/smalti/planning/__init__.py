"""Plan first, then execute: each step is a run of its own, on the one loop."""

from smalti.planning.execution import planning_agent
from smalti.planning.making import make_plan
from smalti.planning.plan import Plan, Step

__all__ = ["Plan", "Step", "make_plan", "planning_agent"]
