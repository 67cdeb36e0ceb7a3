"""Tells documents of one kind, such as bills, from documents that only lie together."""

from collections.abc import Sequence

from smalti.files.workspace import Workspace
from smalti.search.file_index import PER_FILE, FileIndex, Found, span_of, with_index
from smalti.search.words import sought_words

_PASSAGES_COMPARED = 3
_SHARE_IN_COMMON = 0.2


def has_its_like(workspace: Workspace, found: Sequence[Found]) -> bool:
    """Whether the first one's file opens with many of the same words as the file of another."""

    def openings(index: FileIndex) -> list[set[str]]:
        sql = "SELECT text FROM passages WHERE number BETWEEN ? AND ? ORDER BY number LIMIT ?"
        files = dict.fromkeys(one.number // PER_FILE for one in found)
        rows = (index.db.execute(sql, [*span_of(file), _PASSAGES_COMPARED]) for file in files)
        return [_words_in(" ".join(text for (text,) in own)) for own in rows]

    first, *others = with_index(workspace.root, openings)
    return any(len(first & other) >= _SHARE_IN_COMMON * min(len(first), len(other)) for other in others)


def _words_in(text: str) -> set[str]:
    """Without single Chinese characters, which any two texts share."""
    return {word for word in sought_words(text) if len(word) > 1 and not word.isdigit()}
