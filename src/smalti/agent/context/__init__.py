"""Keeps a run inside the model's window."""

from smalti.agent.context.budget import ContextBudget

__all__ = ["ContextBudget"]
