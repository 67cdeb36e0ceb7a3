"""From a question to the passages and tables of a workspace that bear on it."""

import heapq
import logging
import math
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from smalti.errors import ModelError, StorageError
from smalti.files.documents import DOCUMENT_SUFFIXES
from smalti.files.limits import MIB
from smalti.files.scans import PICTURE_SUFFIXES, scanning_for
from smalti.files.tables import TABLE_SUFFIXES
from smalti.files.workspace import Workspace
from smalti.search.embedder import Embedder
from smalti.search.file_index import (
    MAX_INDEXED_TEXT_BYTES,
    PER_FILE,
    Coverage,
    FileIndex,
    Found,
    Kind,
    with_index,
)
from smalti.search.keywords import MOST_SOUGHT_WORDS, KeywordSearch
from smalti.search.passages import Passage
from smalti.search.ranking import blended
from smalti.search.words import sought_words, words_of
from smalti.text.language import is_unspaced

log = logging.getLogger(__name__)

SEARCHED_SUFFIXES = (
    ".txt",
    ".md",
    ".markdown",
    ".rst",
    *TABLE_SUFFIXES,
    *DOCUMENT_SUFFIXES,
    *PICTURE_SUFFIXES,
)
USUAL_SUFFIXES = (*SEARCHED_SUFFIXES, ".svg", ".json", ".html", ".py")
"""A name with another ending, such as Node.js or example.com, is often no file's."""
MOST_FILES = 50_000
_TABLE_BYTES = MIB // 4
_NOT_INDEXED = "{:,} files are not indexed yet. `smalti index` reads them all."
_CANDIDATES = 40
_MOST_SCORED_IN_FULL = 1000
_TOO_FEW_TO_RANK = 3
_MOST_WAITED_FOR = 300
"""Passages to embed for one search: about ten seconds on two cores."""
_SCANNING_SECONDS = 60
"""For one search. A folder may hold thousands of photos, which take a second or two each."""
_ALL_KINDS: tuple[Kind, ...] = ("prose", "table", "rows")


@dataclass(frozen=True)
class Hit:
    found: Found
    score: float
    cosine: float = 0
    """Unlike the score, it does not depend on what else was found."""


@dataclass
class Findings:
    hits: list[Hit] = field(default_factory=list)
    """The best first."""
    limits: list[str] = field(default_factory=list)
    """What was not searched, or not by meaning, and why."""

    def of_kind(self, *kinds: Kind) -> list[Hit]:
        return [hit for hit in self.hits if hit.found.kind in kinds]


def searched_files(workspace: Workspace) -> list[str]:
    return list(islice((path for path in workspace.walk() if is_searched(path)), MOST_FILES))


def is_searched(path: str) -> bool:
    return path.lower().endswith(SEARCHED_SUFFIXES)


def search_files(
    workspace: Workspace,
    paths: Sequence[str],
    query: str,
    embedder: Embedder | None,
    *,
    is_glance: bool = False,
) -> Findings:
    """Brings the index up to date first. A glance spends less time on that, and so may see less."""

    def search(index: FileIndex) -> Findings:
        with scanning_for(0 if is_glance else _SCANNING_SECONDS if len(paths) > 1 else math.inf):
            coverage = index.refresh(paths, table_bytes=_TABLE_BYTES, seconds=10 if is_glance else 120)
        findings = Findings(limits=list(coverage.problems))
        if coverage.unread:
            findings.limits.append(_NOT_INDEXED.format(coverage.unread))
        if coverage.paths:
            _rank(index, coverage, query, embedder, is_glance, findings)
        return findings

    return with_index(workspace.root, search) if paths else Findings()


def index_all(workspace: Workspace, embedder: Embedder | None) -> Coverage:
    def fill(index: FileIndex) -> Coverage:
        coverage = index.refresh(searched_files(workspace), table_bytes=_TABLE_BYTES, seconds=math.inf)
        if embedder:
            from smalti.search.file_vectors import FileVectors

            FileVectors(index, coverage, embedder).add_missing(None)
        return coverage

    return with_index(workspace.root, fill)


def index_some(workspace: Workspace, paths: Sequence[str], seconds: float, *, reads_scans: bool) -> Coverage:
    """One short turn at the index, so that a question need not wait long for it."""

    def fill(index: FileIndex) -> Coverage:
        with scanning_for(seconds if reads_scans else 0):
            return index.refresh(paths, table_bytes=_TABLE_BYTES, seconds=seconds)

    return with_index(workspace.root, fill)


def _rank(
    index: FileIndex,
    coverage: Coverage,
    query: str,
    embedder: Embedder | None,
    is_glance: bool,
    findings: Findings,
) -> None:
    keywords = KeywordSearch(index.corpus(coverage, ()), query)
    if coverage.passages <= _MOST_SCORED_IN_FULL:
        numbers = [number for file_id in coverage.paths for number in index.numbers_in(file_id, _ALL_KINDS)]
    else:
        within = [f"§{file_id}" for file_id in coverage.paths] if len(coverage.paths) <= _CANDIDATES else []
        searches = [KeywordSearch(index.corpus(coverage, [kind], within), query) for kind in _ALL_KINDS]
        numbers = [n for s in searches for n in s.candidates(_CANDIDATES) if n // PER_FILE in coverage.paths]
    by_words = {number: keywords.score(number)[0] for number in numbers}
    cosines: dict[int, float] = {}
    if coverage.passages > _TOO_FEW_TO_RANK:
        likely = [number // PER_FILE for number in sorted(by_words, key=lambda number: -by_words[number])]
        cosines = _cosines(index, coverage, query, embedder, likely, is_glance, findings.limits)
    wanted = (number for number in cosines if number // PER_FILE in coverage.paths)
    for number in heapq.nlargest(_CANDIDATES, wanted, key=cosines.__getitem__):
        by_words.setdefault(number, keywords.score(number)[0])
    # One stray word in common, as between two languages, must not count as a full match.
    full = max([*by_words.values(), keywords.modest_score])
    scores = {number: blended(score / full, cosines.get(number, 0)) for number, score in by_words.items()}
    taken: dict[Kind, int] = defaultdict(int)
    for number in sorted(scores, key=lambda number: (-scores[number], number)):
        if (found := index.found(number, coverage)) and taken[found.kind] < _CANDIDATES:
            taken[found.kind] += 1
            findings.hits.append(Hit(found, scores[number], cosines.get(number, 0)))


def _cosines(
    index: FileIndex,
    coverage: Coverage,
    query: str,
    embedder: Embedder | None,
    likely_files: list[int],
    is_glance: bool,
    limits: list[str],
) -> dict[int, float]:
    if not embedder:
        limits.append("The search went by words alone. `smalti models pull multilingual` adds meaning.")
        return {}
    from smalti.search.file_vectors import FileVectors  # numpy is slow to load

    try:
        if not embedder.can_read(query):
            return {}
        vectors = FileVectors(index, coverage, embedder)
        if not is_glance or sum(coverage.unembedded.values()) <= _MOST_WAITED_FOR:
            vectors.add_missing(_MOST_WAITED_FOR, likely_files)
        if left := sum(coverage.unembedded.values()):
            limits.append(
                f"{left:,} passages were searched by words alone. `smalti index` adds their meaning."
            )
        return vectors.cosines(query)
    except (ModelError, StorageError) as error:
        limits.append(f"The search went by words alone. {error}")
        log.warning("%s", limits[-1])
        return {}


@dataclass(frozen=True)
class Candidates:
    texts: dict[str, str]
    """Of the files that match best."""
    files_with: dict[str, int]
    """For each term, how many files hold it."""
    problems: list[str]
    """Why some files could not be read."""


def files_with_terms(
    workspace: Workspace, paths: Sequence[str], terms: Sequence[str], most: int
) -> Candidates:
    """For a search that lists whole files: those with the most of the rarer terms, wherever they stand."""

    def search(index: FileIndex) -> Candidates:
        with scanning_for(_SCANNING_SECONDS):
            coverage = index.refresh(paths, table_bytes=MAX_INDEXED_TEXT_BYTES, seconds=math.inf)
        unread = [_NOT_INDEXED.format(coverage.unread)] if coverage.unread else []
        files_with: dict[str, int] = {}
        weights: defaultdict[int, float] = defaultdict(float)
        for term in terms:
            sql = f"SELECT rowid / {PER_FILE}, count(*) FROM words WHERE words MATCH ? GROUP BY 1"
            holding = {i: n for i, n in index.db.execute(sql, [_query(term)]) if i in coverage.paths}
            files_with[term] = len(holding)
            for file_id, count in holding.items():
                weights[file_id] += math.log(1 + len(coverage.paths) / len(holding)) * count / (count + 0.5)
        best = sorted(weights, key=lambda file_id: (-weights[file_id], coverage.paths[file_id]))[:most]
        return Candidates(
            {coverage.paths[i]: index.text_of(i) for i in best}, files_with, [*coverage.problems, *unread]
        )

    return with_index(workspace.root, search)


def passages_holding(workspace: Workspace, query: str) -> dict[str, int]:
    """For each indexed file, the number of its first passage that has every word. The last may be begun."""
    words = [f'"{word}"' for word in sought_words(query)[:MOST_SOUGHT_WORDS]]
    if words and len(words[-1]) > len('"abc"'):
        words[-1] += "*"
    sql = (
        f"SELECT path, number FROM (SELECT rowid / {PER_FILE} AS id, min(rowid) AS number FROM words "
        "WHERE words MATCH ? GROUP BY 1) JOIN files USING (id)"
    )

    def search(index: FileIndex) -> dict[str, int]:
        return {os.fsdecode(path): number for path, number in index.db.execute(sql, [" ".join(words)])}

    return with_index(workspace.root, search) if words else {}


def passages_numbered(workspace: Workspace, numbers: Mapping[str, int]) -> dict[str, Passage]:
    coverage = Coverage({number // PER_FILE: path for path, number in numbers.items()})

    def read(index: FileIndex) -> dict[str, Passage]:
        return {found.path: found.passage for n in numbers.values() if (found := index.found(n, coverage))}

    return with_index(workspace.root, read) if numbers else {}


def _query(term: str) -> str:
    """A term has only letters and digits, so in quotes it is never the index's own syntax."""
    word = f'"{"".join(words_of(term)[-1:])}"'
    return word if is_unspaced(term) or len(term) <= 3 else f'{word} OR "{term}"*'
