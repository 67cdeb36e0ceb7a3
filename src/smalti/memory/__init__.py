"""Notes that outlive a run. The Markdown files are the truth, and the index is only a copy."""

from smalti._compat.moved import keep_old_paths
from smalti.memory.history import Version
from smalti.memory.layout import Layout
from smalti.memory.memory import Memory
from smalti.memory.note import SHARED, Note, scope_of
from smalti.memory.proposals import Proposal
from smalti.memory.search import Hit
from smalti.memory.selection import Selection
from smalti.memory.updates import Update
from smalti.search.embedder import Embedder, FastEmbedder

__all__ = [
    "SHARED",
    "Embedder",
    "FastEmbedder",
    "Hit",
    "Layout",
    "Memory",
    "Note",
    "Proposal",
    "Selection",
    "Update",
    "Version",
    "scope_of",
]

keep_old_paths(__name__)
