"""Runs an answer's query again, to show more rows than its evidence holds."""

from collections.abc import Sequence
from pathlib import Path

import sqlglot
from sqlglot import exp

from smalti.tables.database import Database
from smalti.tables.sources import sources_in

_NARROWING = ("group", "having", "order", "limit", "offset", "distinct", "qualify")


def database_of(files: Sequence[Path]) -> Database:
    return Database([source for file in files for source in sources_in(file)])


def query_for_rows_behind(sql: str) -> str | None:
    """For a query that sums up rows, one that lists them. None for any other."""
    tree = sqlglot.parse_one(sql, dialect="duckdb", error_level=sqlglot.ErrorLevel.IGNORE)
    if not isinstance(tree, exp.Select):
        return None
    if not (tree.args.get("group") or any(column.find(exp.AggFunc) for column in tree.expressions)):
        return None
    for part in _NARROWING:
        tree.set(part, None)
    return tree.select("*", append=False).sql("duckdb")
