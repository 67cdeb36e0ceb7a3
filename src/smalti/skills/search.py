"""Keyword search over the text files of the workspace."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from smalti.errors import InvalidArgument, ToolError
from smalti.files.text import open_text
from smalti.language import fold, is_unspaced, stem, terms
from smalti.skills import examples
from smalti.tools import Folder, Keywords, Workspace, tool

MAX_QUERY_CHARS = 1000
_SNIPPET_CHARS = 240
_PLACES_PER_TERM = 200


def _view(output: dict[str, Any], request: str) -> str:
    results = output["results"]
    strong = [hit for hit in results if hit["score"] * 2 >= results[0]["score"]]
    lines = [f"{hit['path']}: {' '.join(hit['snippet'].split())}" for hit in strong]
    if weak := [hit["path"] for hit in results[len(strong) :]]:
        lines.append(f"Weak matches: {', '.join(weak)}")
    return "\n".join(lines) or "Nothing was found."


@tool(read_only=True, view=_view, examples=examples.SEARCH, advanced=["top_k"])
def local_file_search(
    query: Annotated[str, Keywords(), Field(max_length=MAX_QUERY_CHARS)],
    root_dir: Annotated[str, Folder()] = ".",
    file_types: tuple[str, ...] = ("txt", "md"),
    top_k: Annotated[int, Field(ge=1, le=50)] = 5,
    *,
    workspace: Workspace,
) -> dict[str, Any]:
    """Find something in the user's notes and documents when no path is known.

    Args:
        query: Keywords, in the language of the files
        root_dir: The folder to search
        file_types: The suffixes to search
        top_k: The most files to return
    """
    query_terms = terms(query)
    if not query_terms:
        raise InvalidArgument("The query has no words in it.")
    suffixes = tuple(f".{suffix.strip().lstrip('*.').lower()}" for suffix in file_types)
    paths = [
        path for path in workspace.walk(workspace.folder(root_dir)) if path.name.lower().endswith(suffixes)
    ]
    matches = [match for path in paths if (match := _match_file(path, query_terms))]
    files_with = Counter(term for match in matches for term in match.counts)
    rarity = {term: math.log(1 + len(paths) / count) for term, count in files_with.items()}
    results = [
        {
            "path": workspace.relative(match.path),
            # Repeats count for ever less, so that a file with more of the terms comes first.
            "score": round(sum(rarity[term] * n / (n + 0.5) for term, n in match.counts.items()), 4),
            "snippet": match.snippet,
            "line_number": match.line_number,
            "matched_terms": list(match.counts),
        }
        for match in matches
    ]
    results.sort(key=lambda hit: (-hit["score"], hit["path"]))  # type: ignore[operator]
    return {"query_terms": query_terms, "results": results[:top_k]}


@dataclass(frozen=True)
class _Match:
    path: Path
    counts: dict[str, int]
    snippet: str
    line_number: int


def _match_file(path: Path, query_terms: list[str]) -> _Match | None:
    try:
        text = open_text(path).read()
    except (OSError, ToolError):
        return None  # one unreadable file must not hide the others
    folded = fold(text)
    places = {term: _places(term, folded) for term in query_terms}
    counts = {term: len(found) + len(_places(term, fold(path.stem))) for term, found in places.items()}
    if not any(counts.values()):
        return None
    best = _densest_place(places)
    line_index = folded.count("\n", 0, best)
    column = best - folded.rfind("\n", 0, best) - 1
    snippet = _snippet(text.split("\n", line_index + 10), line_index, column)
    return _Match(path, {term: count for term, count in counts.items() if count}, snippet, line_index + 1)


def _places(term: str, folded: str) -> list[int]:
    """Where the term stands in the text: Chinese anywhere, a word in any of its forms."""
    root = "".join(
        a for a, _ in takewhile(lambda pair: pair[0] == pair[1], zip(term, stem(term), strict=False))
    )
    places: list[int] = []
    for found in re.finditer(
        re.escape(term) if is_unspaced(term) else rf"{re.escape(root)}[a-z0-9]*", folded
    ):
        word, before = found[0], folded[max(found.start() - 1, 0) : found.start()]
        inside_a_word = before.isascii() and before.isalnum()
        same = stem(word) == stem(term) or (len(term) > 3 and term.isalpha() and word.startswith(term))
        if is_unspaced(term) or (same and not inside_a_word):
            places.append(found.start())
            if len(places) == _PLACES_PER_TERM:
                break
    return places


def _densest_place(places: dict[str, list[int]]) -> int:
    """The first place from which the most terms follow closely, a rare term counting for more."""
    hits = sorted((place, term) for term, found in places.items() for place in found)

    def weight(index: int) -> float:
        near = {
            term for place, term in hits[index : index + 40] if place - hits[index][0] < _SNIPPET_CHARS / 3
        }
        return sum(1 + 1 / len(places[term]) for term in near)

    return hits[max(range(len(hits)), key=weight)][0] if hits else 0


def _snippet(lines: list[str], index: int, column: int) -> str:
    """The matching line, and as many lines around it as fit: a label and its value often stand apart."""
    line = lines[index]
    if len(line) > _SNIPPET_CHARS:
        start = min(max(column - _SNIPPET_CHARS // 3, 0), len(line) - _SNIPPET_CHARS)
        return line[start : start + _SNIPPET_CHARS].strip()
    first, end = index, index + 1
    while end < len(lines) and len("\n".join(lines[first : end + 1])) <= _SNIPPET_CHARS:
        end += 1
    while first > max(index - 3, 0) and len("\n".join(lines[first - 1 : end])) <= _SNIPPET_CHARS:
        first -= 1
    return "\n".join(lines[first:end]).strip()
