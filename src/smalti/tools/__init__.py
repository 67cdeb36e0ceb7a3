"""The tool layer: from a plain function to a schema, and from a model's call to a result."""

from smalti._compat.moved import keep_old_paths
from smalti.files.workspace import Workspace
from smalti.tools.cache import ToolCache
from smalti.tools.definition import Example, ExampleCall, Tool, ToolSource, tool
from smalti.tools.executor import execute, failed_call
from smalti.tools.facts import Facts
from smalti.tools.grounding import (
    Arithmetic,
    Code,
    Column,
    Condition,
    Doubt,
    Excerpt,
    ExistingFile,
    Folder,
    Grounding,
    Keywords,
    NewFile,
    Passage,
    Sheet,
)
from smalti.tools.injection import Injected
from smalti.tools.loading import load_functions

__all__ = [
    "Arithmetic",
    "Code",
    "Column",
    "Condition",
    "Doubt",
    "Example",
    "ExampleCall",
    "Excerpt",
    "ExistingFile",
    "Facts",
    "Folder",
    "Grounding",
    "Injected",
    "Keywords",
    "NewFile",
    "Passage",
    "Sheet",
    "Tool",
    "ToolCache",
    "ToolSource",
    "Workspace",
    "execute",
    "failed_call",
    "load_functions",
    "tool",
]

keep_old_paths(__name__)
