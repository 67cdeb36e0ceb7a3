"""The tool layer: from a plain function to a schema, and from a model's call to a result."""

from smalti.files.workspace import Workspace
from smalti.tools.definition import Example, ExampleCall, Tool, tool
from smalti.tools.executor import execute, failed_call
from smalti.tools.facts import Facts
from smalti.tools.grounding import (
    Arithmetic,
    Column,
    Doubt,
    ExistingFile,
    Folder,
    Grounding,
    Keywords,
    NewFile,
    Passage,
)
from smalti.tools.loading import load_functions

__all__ = [
    "Arithmetic",
    "Column",
    "Doubt",
    "Example",
    "ExampleCall",
    "ExistingFile",
    "Facts",
    "Folder",
    "Grounding",
    "Keywords",
    "NewFile",
    "Passage",
    "Tool",
    "Workspace",
    "execute",
    "failed_call",
    "load_functions",
    "tool",
]
