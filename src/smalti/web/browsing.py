"""The workspace's files, a page at a time: those of one folder, or those that match a search."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from pydantic import BaseModel, Field

from smalti.search.files import passages_holding, passages_numbered
from smalti.search.passages import best_sentence, sentence_spans
from smalti.text.language import fold
from smalti.tools import Workspace
from smalti.web.locations import File, areas_of, described

_SNIPPET_CHARS = 300


class Match(BaseModel):
    text: str
    page: int | None
    line: int | None


class Listed(BaseModel):
    path: str
    file: File | None = Field(description="None for a folder.")
    match: Match | None = Field(default=None, description="Where its text holds the words.")
    cursor: str = Field(description="Give it as `after` for those that follow.")


class _Found(NamedTuple):
    cursor: str
    path: str
    area: Workspace | None
    """None for a folder."""


def contents(workspace: Workspace, folder: str, after: str, limit: int) -> list[Listed]:
    areas = [area for area in areas_of(workspace) if area is workspace or area.resolve(folder).is_dir()]
    found = []
    for area in areas:
        with suppress(*([FileNotFoundError] if len(areas) > 1 else [])):
            for path, is_folder in area.entries(area.folder(folder)):
                found.append(_found(0, path, None) if is_folder else _found(1, path, area))
    return list(islice(_listed(found, after, workspace), limit))


def search(workspace: Workspace, query: str, after: str, limit: int) -> list[Listed]:
    """Folders and files whose path has the words come before files whose text has."""
    words, passages = fold(query).split(), passages_holding(workspace, query)
    found, folders = [], set[str]()
    for area in areas_of(workspace):
        for path in area.walk():
            folded = fold(path)
            if all(word in folded for word in words):
                found.append(_found(1, path, area))
                folders.add(os.path.dirname(path))  # noqa: PTH120 (a Path for each of many thousand is slow)
            elif area is workspace and path in passages:
                found.append(_found(2, path, area))
    found += [_found(0, path, None) for path in folders if all(word in fold(path) for word in words)]
    page = list(islice(_listed(found, after, workspace), limit))
    by_text = {item.path: passages[item.path] for item in page if item.cursor.startswith("2")}
    shown = passages_numbered(workspace, by_text)
    for item in page:
        if passage := shown.get(item.path):
            sentences = (passage.text[start:end] for start, end in sentence_spans(passage.text))
            begun = "\n".join(one for one in sentences if words[-1] in fold(one))
            sentence = best_sentence(begun or passage.text, query)[:_SNIPPET_CHARS]
            item.match = Match(text=sentence, page=passage.page, line=passage.line)
    return page


def _found(rank: int, path: str, area: Workspace | None) -> _Found:
    """The last part tells apart names that differ only in case, or only in their area."""
    return _Found(f"{rank}{path.casefold()}\t{path}\t{area.root.name if area else ''}", path, area)


def _listed(found: list[_Found], after: str, workspace: Workspace) -> Iterator[Listed]:
    distinct = {one.cursor: one for one in found if one.cursor > after}
    for cursor, path, area in map(distinct.__getitem__, sorted(distinct)):
        file = described(area.root / path, workspace) if area else None
        if file or (not area and path.isprintable()):
            yield Listed(path=path, file=file, cursor=cursor)
