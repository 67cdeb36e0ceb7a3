"""The rows of a query that an answer rests on, and the rows that it summed up."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from smalti.errors import ToolError
from smalti.evidence import Query
from smalti.files.scans import OutOfTime, scanning_for
from smalti.files.writers.grids import Grid
from smalti.files.writers.spreadsheets import write_spreadsheet
from smalti.tables.database import Database, Result
from smalti.tables.repeating import database_of, query_for_rows_behind
from smalti.tools import Workspace
from smalti.web.failures import Conflict


class Rows(BaseModel):
    columns: list[str]
    rows: list[list[Any]]
    has_more: bool = False


class QueryRows(BaseModel):
    result: Rows
    behind: Rows | None = Field(default=None, description="Those that the query summed up.")
    is_current: bool = Field(
        description="If the files no longer give these rows, only the run's own are shown."
    )


def rows_of(query: Query, workspace: Workspace) -> QueryRows:
    with _repeated(query, workspace) as (database, result):
        if not (database and result):
            return QueryRows(result=Rows(columns=query.columns, rows=query.rows), is_current=False)
        shown = QueryRows(result=_shown(result), is_current=True)
        with suppress(ToolError):  # its conditions may name a column that only the sum has
            shown.behind = _shown(database.query(sql)) if (sql := query_for_rows_behind(query.sql)) else None
        return shown


def write_rows(query: Query, workspace: Workspace, behind: bool, path: Path) -> None:
    with _repeated(query, workspace) as (database, result):
        sql = query_for_rows_behind(query.sql) if behind else query.sql
        if database and result and sql:
            write_spreadsheet(path, [Grid(chain([database.query(sql).columns], database.all_rows(sql)))])
        elif behind:
            raise Conflict("The files no longer give those rows.")
        else:
            write_spreadsheet(path, [Grid([query.columns, *query.rows])])


@contextmanager
def _repeated(query: Query, workspace: Workspace) -> Iterator[tuple[Database | None, Result | None]]:
    """The result is None unless it has the rows that the run saw."""
    with ExitStack() as stack:
        database = result = None
        with suppress(ToolError, OSError, OutOfTime), scanning_for(0):
            database = stack.enter_context(closing(database_of([workspace.file(p) for p in query.paths])))
            database.stack()
            result = database.query(query.sql)
        is_the_same = (
            result and all(row in result.rows for row in query.rows) and (query.rows or not result.rows)
        )
        yield database, result if is_the_same else None


def _shown(result: Result) -> Rows:
    return Rows(columns=result.columns, rows=result.rows, has_more=result.has_more)
