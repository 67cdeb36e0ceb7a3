"""The built-in tools, and the named sets of them."""

from collections.abc import Callable
from typing import Any

from smalti.errors import UsageError
from smalti.skills.arithmetic import calculator
from smalti.skills.asking import ask_files, summarise
from smalti.skills.browsing import glob, grep, ls
from smalti.skills.code import execute, python_sandbox, python_unit_test_sandbox, run_python
from smalti.skills.conversion import format_converter, read_then_convert
from smalti.skills.delegation import task, task_tool
from smalti.skills.making import apply_changes, fix_code, make_files
from smalti.skills.reading import document_reader, file_reader, read_file
from smalti.skills.search import local_file_search
from smalti.skills.tables import table_analyzer
from smalti.skills.todos import todo
from smalti.skills.web import web_fetch, web_search
from smalti.skills.writing import delete, edit_file, write_file
from smalti.tools.definition import options_of

__all__ = [
    "apply_changes",
    "ask_files",
    "calculator",
    "delete",
    "document_reader",
    "edit_file",
    "execute",
    "file_reader",
    "fix_code",
    "format_converter",
    "glob",
    "grep",
    "local_file_search",
    "ls",
    "make_files",
    "python_sandbox",
    "python_unit_test_sandbox",
    "read_file",
    "read_then_convert",
    "run_python",
    "summarise",
    "table_analyzer",
    "task",
    "task_tool",
    "todo",
    "toolset",
    "web_fetch",
    "web_search",
    "write_file",
]

Skill = Callable[..., Any]

_SPECIALISTS = (summarise, ask_files)
_STAGING = (apply_changes, fix_code, make_files)
_DEFAULT = (
    *_STAGING,
    run_python,
    write_file,
    edit_file,
    table_analyzer,
    local_file_search,
    calculator,
    read_file,
    *_SPECIALISTS,
)
_BASIC = (calculator, file_reader, local_file_search, table_analyzer, format_converter)
TOOLSETS: dict[str, tuple[Skill, ...]] = {
    "default": _DEFAULT,
    "long": (todo, task, *_DEFAULT),
    "read_only": (calculator, read_file, local_file_search, table_analyzer, run_python, *_SPECIALISTS),
    "workspace": (ls, glob, grep, read_file, write_file, edit_file, delete, execute),
    "web": (web_search, web_fetch),
    "basic_tools": _BASIC,
    "extended_tools": (
        *_BASIC,
        document_reader,
        read_then_convert,
        python_sandbox,
        python_unit_test_sandbox,
        web_search,
    ),
    "memory": (),
    "none": (),
}
WITH_MEMORY_TOOLS = ("default", "long", "memory")
"""With these, a command also offers its memory's tools."""
SKILLS = {skill.__name__: skill for skills in TOOLSETS.values() for skill in skills}
STANDING_ALONE = [
    skill
    for skill in SKILLS.values()
    if skill not in (todo, task, *_STAGING) and not options_of(skill).is_specialist
]
"""Those that make sense outside a run."""
REACHING_OUT = ("web_search", "web_fetch", "execute")
"""Those that may deal with more than the workspace."""


def toolset(name: str = "default") -> list[Skill]:
    """A named set, a single tool, or several of either with commas between them: `default,web,delete`."""
    chosen: list[Skill] = []
    for part in (part.strip() for part in name.split(",")):
        if part not in TOOLSETS and part not in SKILLS:
            raise UsageError(f"There is no toolset named {part!r}. The toolsets are: {', '.join(TOOLSETS)}.")
        chosen += TOOLSETS[part] if part in TOOLSETS else [SKILLS[part]]
    return list(dict.fromkeys([*chosen, *([apply_changes] if {*chosen} & {*_STAGING} else [])]))
