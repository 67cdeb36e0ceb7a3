"""Smalti makes small local models dependable agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from smalti._compat.moved import keep_old_paths

if TYPE_CHECKING:
    from smalti.agent import Agent, Extension, RunResult
    from smalti.errors import SmaltiError
    from smalti.extraction import extract
    from smalti.tools import Injected, tool

__all__ = ["Agent", "Extension", "Injected", "RunResult", "SmaltiError", "extract", "tool"]

_HOMES = {
    "Agent": "agent",
    "Extension": "agent",
    "Injected": "tools",
    "RunResult": "agent",
    "SmaltiError": "errors",
    "extract": "extraction",
    "tool": "tools",
}

keep_old_paths(__name__)


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `smalti --help` and the engine process start quickly.
    if name not in _HOMES:
        raise AttributeError(f"module 'smalti' has no attribute {name!r}")
    return getattr(import_module(f"smalti.{_HOMES[name]}"), name)
