"""What a parameter refers to, declared in its hint: `path: Annotated[str, ExistingFile(".csv")]`.

Nothing here forbids a value in advance, for the right one may lie outside all that is known. A value is
doubted only after the model has written it, and only where the facts point to a better one.
"""

from smalti.tools.grounding.arithmetic import Arithmetic
from smalti.tools.grounding.base import Doubt, Grounding
from smalti.tools.grounding.code import Code
from smalti.tools.grounding.columns import Column, Condition, Sheet
from smalti.tools.grounding.keywords import Keywords
from smalti.tools.grounding.passages import Excerpt, Passage
from smalti.tools.grounding.paths import ExistingFile, Folder, NewFile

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
