"""Runs one SELECT over the given tables. It can read nothing else, and write nothing."""

import datetime
import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import duckdb
import sqlglot
from sqlglot import exp

from smalti.errors import InvalidArgument
from smalti.files.tables.header import distinct_names
from smalti.tables.sources import Source
from smalti.tables.storing import MEMORY_LIMIT, Column, Stored, connect, literal, quoted, store, unreserved

MOST_ROWS = 1000
MOST_SECONDS = 20
MOST_SQL_CHARS = 10_000
MOST_SECONDS_FOR_ALL_ROWS = 600
STACK, ORIGIN = "all_rows", "file"
_CELL_CHARS = 1000

Cell = str | int | float | bool | None


class QueryFailed(InvalidArgument):
    """Its message is for the model, which may mend the query."""


@dataclass(frozen=True)
class Result:
    sql: str
    columns: list[str]
    rows: list[list[Cell]]
    has_more: bool
    tables: list[str]
    """Those that it read."""
    doubts: list[str]
    """What the loader doubted in the tables and columns that it read."""
    texts: list[str]
    """The query's text constants."""
    row_count: int | None = None
    """Of all its rows. It is taken only where each of them matters, as in a file."""


class Database:
    def __init__(self, sources: Sequence[Source]) -> None:
        names = distinct_names(unreserved(source.name) for source in sources)
        self.sources: Mapping[str, Source] = dict(zip(names, sources, strict=True))
        self.tables = {name: store(source) for name, source in self.sources.items()}
        self.stacked: list[str] = []
        """The tables that are part of `STACK`."""
        self._db = connect()
        for name, table in self.tables.items():
            self._db.execute(f"CREATE VIEW {quoted(name)} AS FROM read_parquet({literal(table.file)})")
        files = ", ".join(literal(table.file) for table in self.tables.values())
        self._db.execute(
            f"SET default_collation = 'nocase.noaccent'; SET allowed_paths = [{files}]; "
            "SET enable_external_access = false; SET lock_configuration = true"
        )

    def close(self) -> None:
        """Also stops a query that another thread is waiting for."""
        self._db.interrupt()
        self._db.close()

    def stack(self) -> None:
        """If all tables have the same columns, adds one with all their rows and where each is from."""
        headers = {frozenset(c.name for c in table.columns) for table in self.tables.values()}
        if len(self.tables) < 2 or len(headers) > 1 or ORIGIN in min(headers) or STACK in self.tables:
            return
        self.stacked, tables = list(self.tables), list(self.tables.values())
        parts = (
            f"SELECT {literal(' '.join(filter(None, [source.file.stem, source.part])))} AS {ORIGIN}, * "
            f"FROM {quoted(name)}"
            for name, source in self.sources.items()
        )
        self._db.execute(f"CREATE VIEW {STACK} AS {' UNION ALL BY NAME '.join(parts)}")
        columns = [_joined_column(column, tables) for column in tables[0].columns]
        self.tables[STACK] = Stored(
            file=tables[0].file,
            rows=sum(table.rows for table in tables),
            columns=[Column(name=ORIGIN, header=ORIGIN, type="TEXT"), *columns],
            notes=[note for table in tables for note in table.notes],
            doubt=max(table.doubt for table in tables),
        )

    @property
    def names(self) -> list[str]:
        """Of every table and column."""
        return [n for name, table in self.tables.items() for n in (name, *(c.name for c in table.columns))]

    def query(self, sql: str, seconds: float = MOST_SECONDS) -> Result:
        with self._running(sql, seconds) as (tree, cursor):
            columns, rows = [entry[0] for entry in cursor.description], cursor.fetchmany(MOST_ROWS + 1)
        read = [name for name in self.tables if name in _tables_named(tree)]
        cells = [list(map(_plain, row)) for row in rows[:MOST_ROWS]]
        texts = [constant.name for constant in tree.find_all(exp.Literal) if constant.is_string]
        return Result(sql, columns, cells, len(rows) > MOST_ROWS, read, self._doubts(read, tree), texts)

    def all_rows(self, sql: str) -> Iterator[tuple[Any, ...]]:
        """With their own types, and a few at a time."""
        with self._running(sql, MOST_SECONDS_FOR_ALL_ROWS) as (_, cursor):
            while rows := cursor.fetchmany(MOST_ROWS):
                yield from rows

    @contextmanager
    def _running(self, sql: str, seconds: float) -> Iterator[tuple[exp.Query, duckdb.DuckDBPyConnection]]:
        if len(sql) > MOST_SQL_CHARS:
            raise QueryFailed(f"The query is longer than {MOST_SQL_CHARS:,} characters.")
        timer = threading.Timer(seconds, self._db.interrupt)
        timer.daemon = True
        timer.start()
        try:
            yield self._parsed(sql), self._db.execute(_in_any_case(sql))
        except duckdb.InterruptException:
            raise QueryFailed(f"The query was stopped after {seconds:g} seconds.") from None
        except duckdb.OutOfMemoryException:
            raise QueryFailed(f"The query needs more memory than the limit of {MEMORY_LIMIT}.") from None
        except (duckdb.Error, sqlglot.errors.SqlglotError, OverflowError, RecursionError) as error:
            raise QueryFailed(
                " ".join(str(error).partition("\n\n")[0].partition("\n  ")[0].split())[:300]
            ) from error
        finally:
            timer.cancel()

    def _parsed(self, sql: str) -> exp.Query:
        """DuckDB's locked settings are the wall. This gives a clear refusal, and keeps out its catalogue."""
        kinds = [statement.type for statement in self._db.extract_statements(sql)]
        tree = None
        if kinds == [duckdb.StatementType.SELECT]:  # DuckDB's own errors say more than this parser's
            tree = sqlglot.parse_one(sql, dialect="duckdb", error_level=sqlglot.ErrorLevel.IGNORE)
        if not isinstance(tree, exp.Query):
            raise QueryFailed("Only one SELECT is allowed.")
        own = {part.alias.lower() for part in tree.find_all(exp.CTE)}
        if unknown := _tables_named(tree) - own - set(self.tables):
            raise QueryFailed(f"There is no table {min(unknown)}. The tables are: {', '.join(self.tables)}.")
        return tree

    def _doubts(self, read: list[str], tree: exp.Query) -> list[str]:
        named = {column.name.lower() for column in tree.find_all(exp.Column)}
        tables = [self.tables[name] for name in read]
        columns = (c for table in tables for c in table.columns if tree.is_star or c.name in named)
        return [doubt for doubt in (*(t.doubt for t in tables), *(c.doubt for c in columns)) if doubt]


def _joined_column(column: Column, tables: Sequence[Stored]) -> Column:
    alike = [other for table in tables for other in table.columns if other.name == column.name]
    if len(units := {other.unit for other in alike if other.unit}) > 1:
        doubt = f"{column.header} is in different units: {', '.join(sorted(units))}."
        return column.model_copy(update={"unit": "", "doubt": doubt})
    return column.model_copy(update={"doubt": max(other.doubt for other in alike)})


def _in_any_case(sql: str) -> str:
    """DuckDB 1, the last for Python 3.10, does not apply the collation to LIKE."""
    if duckdb.__version__.startswith("1."):
        for token in reversed(sqlglot.tokenize(sql, dialect="duckdb")):
            if token.token_type is sqlglot.TokenType.LIKE and token.text.upper() == "LIKE":
                sql = f"{sql[: token.start]}I{sql[token.start :]}"
    return sql


def _tables_named(tree: exp.Query) -> set[str]:
    """A function in a table's place counts, by its whole text."""
    tables = tree.find_all(exp.Table)
    return {
        (t.name if isinstance(t.this, exp.Identifier) and not t.db else t.sql("duckdb")).lower()
        for t in tables
    }


def _plain(value: object) -> Cell:
    match value:
        case None | bool() | int():
            return value
        case float() | Decimal() if not math.isfinite(value):
            return None
        case float() | Decimal():
            return int(value) if value == int(value) and abs(int(value)) < 1e15 else float(f"{value:.15g}")
        case datetime.timedelta() if not value.seconds:
            return value.days
    return str(value)[:_CELL_CHARS]
