"""Runs a task set on several models and strategies, and adds up the results."""

from smalti.evaluation.bfcl import load_bfcl
from smalti.evaluation.report import summarise
from smalti.evaluation.runner import Contender, Evaluation, Outcome
from smalti.evaluation.tasks import Task, load_tasks

__all__ = ["Contender", "Evaluation", "Outcome", "Task", "load_bfcl", "load_tasks", "summarise"]
