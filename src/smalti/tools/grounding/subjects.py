"""Whether one of the user's documents is about what a request asks. Unprompted, a small model never looks."""

import contextlib
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath

from smalti.files.index import find_candidates
from smalti.files.limits import MIB
from smalti.files.passages import Matches
from smalti.language import is_unspaced, mentions, terms
from smalti.tools.facts import Facts

_PROSE_SUFFIXES = (".md", ".markdown", ".txt", ".rst", ".pdf", ".docx", ".pptx")

# Every request pays for this look, so it takes in only the nearest files.
_MOST_FILES = 300
_MOST_BYTES = 20 * MIB
_CANDIDATES = 5
_MOST_TERMS = 40
_FEWEST_TERMS = 2
_SHARE_OF_TERMS = 0.4


def document_named_for(facts: Facts) -> str | None:
    return next((path for path in _documents(facts) if mentions(facts.request, _name_of(path))), None)


def terms_in_one_document(facts: Facts) -> list[str]:
    """The request's terms that one passage and its file's name hold, if they are a good part of it."""
    asked = [term for term in terms(facts.request) if not term.isdecimal()]
    if not _FEWEST_TERMS <= len(asked) <= _MOST_TERMS or not (paths := list(_affordable(facts))):
        return []
    texts = find_candidates(facts.workspace, paths, asked, _CANDIDATES).texts
    best = max((_held(path, text, asked) for path, text in texts.items()), key=len, default=[])
    # Half of the pairs of Chinese characters straddle two words, and are found nowhere.
    findable = sum(0.5 if is_unspaced(term) else 1 for term in asked)
    return best if len(best) >= max(_FEWEST_TERMS, findable * _SHARE_OF_TERMS) else []


def _held(path: str, text: str, asked: list[str]) -> list[str]:
    in_name = Matches(_name_of(path), asked).counts
    passage = next(Matches(text, [term for term in asked if not in_name[term]]).passages()).text
    return [term for term, count in Matches(passage, asked).counts.items() if count or in_name[term]]


def _name_of(path: str) -> str:
    return PurePosixPath(path).stem


def _documents(facts: Facts) -> Iterator[str]:
    return (path for path in facts.files if path.lower().endswith(_PROSE_SUFFIXES))


def _affordable(facts: Facts) -> Iterator[str]:
    room = _MOST_BYTES
    for path in islice(_documents(facts), _MOST_FILES):
        with contextlib.suppress(OSError):
            if (size := (facts.workspace.root / path).stat().st_size) <= room // 4:
                room -= size
                yield path
