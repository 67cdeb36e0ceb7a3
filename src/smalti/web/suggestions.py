"""A few things to ask of the files at hand. The page puts them into words."""

from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import PurePosixPath
from typing import Literal

from pydantic import BaseModel

from smalti.errors import ToolError
from smalti.files.limits import MIB
from smalti.files.scans import is_picture
from smalti.files.tables import open_table
from smalti.search.files import is_searched
from smalti.tables.sources import is_table_file
from smalti.tools import Workspace

_FILES_LOOKED_AT = 500
_TABLES_TRIED = 3
_SCANS_FOR_A_SHEET = 3


class Suggestion(BaseModel):
    kind: Literal["largest", "chart", "count", "summary", "collect"]
    path: str
    number_column: str = ""
    text_column: str = ""


def suggestions_for(workspace: Workspace) -> list[Suggestion]:
    paths = [p for p in islice(workspace.walk(), _FILES_LOOKED_AT) if is_searched(p) and p.isprintable()]
    tables = [path for path in paths if is_table_file(path)]
    documents = [path for path in paths if not (is_table_file(path) or is_picture(path))]
    scans = Counter(str(PurePosixPath(path).parent) for path in paths if is_picture(path))
    folders = [
        folder for folder, count in scans.most_common() if count >= _SCANS_FOR_A_SHEET and folder != "."
    ]
    return [
        *islice((found for path in tables[:_TABLES_TRIED] for found in _of_table(path, workspace)), 2),
        *(Suggestion(kind="collect", path=f"{folder}/") for folder in folders[:1]),
        *(Suggestion(kind="summary", path=path) for path in documents[:2]),
    ][:4]


def _of_table(path: str, workspace: Workspace) -> list[Suggestion]:
    with suppress(ToolError, OSError):
        if (file := workspace.file(path)).stat().st_size <= MIB:
            table = open_table(file, None)
            numbers, dates = list(table.sample_types.numbers), table.sample_types.dates
            texts = [name for name in table.columns if name not in (*numbers, *dates)]
            if not (numbers and texts):
                return [Suggestion(kind="count", path=path)]
            about = {"path": path, "number_column": numbers[-1], "text_column": texts[0]}
            return [Suggestion(kind="largest", **about), Suggestion(kind="chart", **about)]
    return []
