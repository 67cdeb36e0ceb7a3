"""Keyword search over the notes, documents and tables of the workspace."""

import math
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import Field

from smalti.errors import InvalidArgument
from smalti.files.documents import DOCUMENT_SUFFIXES
from smalti.files.scans import PICTURE_SUFFIXES
from smalti.search.files import files_with_terms
from smalti.search.snippets import Matches
from smalti.skills import examples
from smalti.text.language import terms
from smalti.tools import Folder, Keywords, Workspace, tool

MAX_QUERY_CHARS = 1000
_USUAL_TYPES = ("txt", "md", "markdown", "rst", "csv", "tsv", *DOCUMENT_SUFFIXES, *PICTURE_SUFFIXES)
_SPARE_CANDIDATES = 15


def _view(output: dict[str, Any], request: str) -> str:
    results = output["results"]
    if not results:
        return "\n".join(["Nothing was found.", *(f"Not searched: {why}" for why in output["skipped"][:3])])
    strong = [hit for hit in results if hit["score"] * 2 >= results[0]["score"]]
    lines = [f"{hit['path']}: {' '.join(hit['snippet'].split())}" for hit in strong]
    if weak := [hit["path"] for hit in results[len(strong) :]]:
        lines.append(f"Weak matches: {', '.join(weak)}")
    return "\n".join(lines)


@tool(
    read_only=True,
    cacheable=True,
    view=_view,
    examples=examples.SEARCH,
    advanced=["file_types", "top_k"],
    superseded_by="ask_files",
)
def local_file_search(
    query: Annotated[str, Keywords()],
    root_dir: Annotated[str, Folder()] = ".",
    file_types: tuple[str, ...] | None = None,
    top_k: Annotated[int, Field(ge=1, le=50)] = 5,
    *,
    workspace: Workspace,
) -> dict[str, Any]:
    """Find something in the user's notes when no path is known.

    Args:
        file_types: The suffixes to search, in place of those of notes, documents and tables
        top_k: The most files to return
    """
    if len(query) > MAX_QUERY_CHARS:
        raise InvalidArgument(f"The query is longer than {MAX_QUERY_CHARS} characters. Use a few keywords.")
    query_terms = terms(query)
    if not query_terms:
        raise InvalidArgument("The query has no words in it.")
    suffixes = tuple(f".{suffix.strip().lstrip('*.').lower()}" for suffix in file_types or _USUAL_TYPES)
    paths = [path for path in workspace.walk(workspace.folder(root_dir)) if path.lower().endswith(suffixes)]
    found = files_with_terms(workspace, paths, query_terms, top_k + _SPARE_CANDIDATES)
    rarity = {term: math.log(1 + len(paths) / max(files, 1)) for term, files in found.files_with.items()}
    results = [hit for path, text in found.texts.items() if (hit := _hit(path, text, rarity))]
    results.sort(key=lambda hit: (-hit["score"], hit["path"]))
    return {"query_terms": query_terms, "results": results[:top_k], "skipped": found.problems[:20]}


def _hit(path: str, text: str, rarity: dict[str, float]) -> dict[str, Any] | None:
    in_text, in_name = Matches(text, list(rarity)), Matches(PurePosixPath(path).stem, list(rarity))
    counts = {term: count for term in rarity if (count := in_text.counts[term] + in_name.counts[term])}
    if not counts:
        return None
    # The words of a manual's name are on its cover, so the request's other words say where to look.
    beyond_name = [term for term in counts if not in_name.counts[term]]
    passage = next((Matches(text, beyond_name) if 0 < len(beyond_name) < len(counts) else in_text).passages())
    return {
        "path": path,
        # Repeats count for ever less, so that a file with more of the terms comes first.
        "score": round(sum(rarity[term] * n / (n + 0.5) for term, n in counts.items()), 4),
        "snippet": passage.text,
        "line_number": passage.line_number,
        "matched_terms": list(counts),
    }
