"""Runs a model's code and commands behind walls that the operating system enforces."""

from smalti.sandbox.base import Limits, Outcome, Value
from smalti.sandbox.running import run_command, run_python, run_script, runs_unisolated

__all__ = ["Limits", "Outcome", "Value", "run_command", "run_python", "run_script", "runs_unisolated"]
