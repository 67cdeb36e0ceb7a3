"""The built-in tools, and the named sets of them."""

from collections.abc import Callable
from typing import Any

from smalti.errors import UsageError
from smalti.skills.arithmetic import calculator
from smalti.skills.conversion import format_converter
from smalti.skills.reading import file_reader
from smalti.skills.search import local_file_search
from smalti.skills.table_summary import table_analyzer

__all__ = ["calculator", "file_reader", "format_converter", "local_file_search", "table_analyzer", "toolset"]

SKILLS: tuple[Callable[..., Any], ...] = (
    calculator,
    file_reader,
    local_file_search,
    table_analyzer,
    format_converter,
)
TOOLSETS = {"default": SKILLS, "basic_tools": SKILLS, "none": ()}


def toolset(name: str = "default") -> list[Callable[..., Any]]:
    if name not in TOOLSETS:
        raise UsageError(f"There is no toolset named {name!r}. The toolsets are: {', '.join(TOOLSETS)}.")
    return list(TOOLSETS[name])
