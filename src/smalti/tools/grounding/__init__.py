"""What a parameter refers to, declared in its hint: `path: Annotated[str, ExistingFile(".csv")]`.

A kind admits a value, and lists the valid ones when it cannot.
"""

from smalti._compat.moved import keep_old_paths
from smalti.tools.grounding.base import Doubt, Grounding
from smalti.tools.grounding.columns import Column, Condition, Sheet
from smalti.tools.grounding.paths import ExistingFile, Folder, NewFile
from smalti.tools.grounding.text import Arithmetic, Code, Excerpt, Keywords, Passage

__all__ = [
    "Arithmetic",
    "Code",
    "Column",
    "Condition",
    "Doubt",
    "Excerpt",
    "ExistingFile",
    "Folder",
    "Grounding",
    "Keywords",
    "NewFile",
    "Passage",
    "Sheet",
]

keep_old_paths(__name__)
