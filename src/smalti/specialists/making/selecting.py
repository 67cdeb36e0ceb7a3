"""The rows that a table or a chart needs, under the headers and with the units of their own files."""

from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial

import sqlglot
from sqlglot import exp

from smalti.errors import InvalidArgument
from smalti.evidence import Answer, Evidence, Query
from smalti.files.writers.grids import Cell, Measure, Row
from smalti.specialists.making.planning import Step
from smalti.specialists.making.prompts import SELECT_ROWS
from smalti.specialists.making.work import Work
from smalti.specialists.queries import as_evidence, try_queries, with_table_names
from smalti.specialists.schema import describe
from smalti.system.concurrency import off_loop
from smalti.tables.database import ORIGIN, STACK, Database, Result
from smalti.tables.sources import sources_in
from smalti.tables.storing import ROW_NUMBER, Column

_MOST_TABLES, _MOST_DESCRIBED = 200, 6
_SAMPLES = 3
_UNSURE = {"en": "No second query bore out the first.", "zh": "第二次查询没能印证第一次。"}
_NO_TABLE = {"en": "There is no table in {}.", "zh": "{} 里没有表格。"}
_TOO_MANY = {
    "en": "There are too many different tables. Name those to use.",
    "zh": "不同的表太多了，请指明用哪些。",
}
_NO_ROW = {"en": "No row fits the request.", "zh": "没有符合要求的行。"}


@dataclass(frozen=True)
class Selection:
    database: Database
    result: Result
    query: Query
    is_sure: bool

    @property
    def header(self) -> list[str]:
        return list(self._places())

    def rows(self) -> Iterator[Row]:
        """A column that was only partly read as numbers is two in the query, and becomes one again."""
        columns, places = self._columns(), list(self._places().values())
        for row in self.database.all_rows(self.result.sql):
            cells = [with_unit(cell, column) for cell, column in zip(row, columns, strict=True)]
            yield [next((cells[n] for n in own if cells[n] is not None), None) for own in places]

    def told(self, text: str, *evidence: Evidence) -> Answer:
        return Answer(
            text=" ".join([text, *self.result.doubts]),
            assurance="checked" if self.is_sure else "unchecked",
            evidence=[*evidence, self.query],
        )

    def _columns(self) -> list[Column | None]:
        known = {c.name: c for name in self.result.tables for c in self.database.tables[name].columns}
        return [known.get(name.lower()) for name in self.result.columns]

    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, (name, column) in enumerate(zip(self.result.columns, self._columns(), strict=True)):
            header = column.header if column else name.replace("count_star()", "count")
            is_a_repeat = name in self.result.columns[:place]
            places.setdefault(f"{header} {place + 1}" if is_a_repeat else header, []).append(place)
        return {header: own for header, own in places.items() if header}


def with_unit(cell: Cell, column: Column | None) -> Cell:
    is_a_number = isinstance(cell, int | float | Decimal)
    return Measure(cell, column.unit) if column and column.unit and is_a_number else cell  # type: ignore[arg-type]


@asynccontextmanager
async def tables_for(work: Work, paths: Sequence[str], *, stacked: bool) -> AsyncIterator[Database]:
    def opened() -> Database:
        if not (sources := [source for path in paths for source in sources_in(work.staging.file(path))]):
            raise InvalidArgument(work.job.in_users_language(_NO_TABLE).format(", ".join(paths[:3])))
        if len(sources) > _MOST_TABLES:
            raise InvalidArgument(f"One step may read at most {_MOST_TABLES} tables.")
        return Database(sources)

    with closing(await off_loop(opened)) as database:
        if stacked:
            database.stack()
        if len(paths) > 1 and len(database.tables) - len(database.stacked) > _MOST_DESCRIBED:
            raise InvalidArgument(work.job.in_users_language(_TOO_MANY))
        yield database


async def described(work: Work, database: Database) -> str:
    request = with_table_names(work.job.question, database)
    return f"{await off_loop(partial(describe, database, request))}\n\nRequest: {request}"


@asynccontextmanager
async def selection_for(
    work: Work, step: Step, wanted: str, check: Callable[[Selection], object] = lambda selection: None
) -> AsyncIterator[Selection]:
    """`check` raises where the rows do not suit their use, and the model is then told why."""
    paths = list(work.files_for(step))
    async with tables_for(work, paths, stacked=True) as database:

        def selection_of(result: Result, is_sure: bool = False) -> Selection:
            return Selection(database, result, as_evidence(result, database, paths), is_sure)

        def run(sql: str) -> Result:
            result = database.query(sql)
            _refuse_stacking_twice(sql)
            _refuse_keeping_repeats_apart(sql, database)
            if (own := _without_added_columns(sql, database)) != sql:
                result = database.query(own)
            count = _count(result, database)
            result = replace(result, row_count=count)
            if result.rows:
                check(selection_of(result))
            return result

        opening = f"{await described(work, database)}\nThe rows of {wanted}?"
        tries = await try_queries(work.job, database, SELECT_ROWS, opening, run, _SAMPLES)
        if not (result := tries.agreed):
            why_not = tries.why_none(work.job) or work.job.in_users_language(
                _UNSURE if tries.sound else _NO_ROW
            )
            raise InvalidArgument(why_not)
        yield selection_of(result, tries.is_sure)


def _count(result: Result, database: Database) -> int:
    if not result.has_more:
        return len(result.rows)
    ((count,),) = database.all_rows(f"SELECT count(*) FROM ({result.sql})")
    return int(count)


def _refuse_stacking_twice(sql: str) -> None:
    """Asked to merge files, a model reaches for UNION even when it sees only the merged table."""
    for union in sqlglot.parse_one(sql, dialect="duckdb").find_all(exp.Union):
        sides = [side.unnest() for side in (union.left, union.right)]
        are_its_rows = all(
            s.is_star and [t.name for t in s.find_all(exp.Table)][:1] == [STACK] for s in sides
        )
        if are_its_rows and not all(side.args.get("where") for side in sides):
            raise InvalidArgument(f"{STACK} already has the rows of every file. Select from it only once.")


def _refuse_keeping_repeats_apart(sql: str, database: Database) -> None:
    """A model that lists every column also lists those that Smalti added, which tell repeats apart."""
    for select in sqlglot.parse_one(sql, dialect="duckdb").find_all(exp.Select):
        tables, distinct = _tables_of(select), select.args.get("distinct")
        if not distinct or distinct.args.get("on") or len(tables) != 1 or tables[0] not in database.tables:
            continue
        added = _added_columns(tables)
        own = {column.name for column in database.tables[tables[0]].columns} - added
        named = {item.unalias().name.lower() for item in select.expressions}
        if (culprits := named & added) and (own <= named or select.is_star):
            names = " and ".join(sorted(culprits))
            raise InvalidArgument(f"With {names} selected, DISTINCT keeps repeated rows. Leave out {names}.")


def _without_added_columns(sql: str, database: Database) -> str:
    """A star stands for the file's own columns. With the row's number, no two rows would ever be alike."""
    tree, is_changed = sqlglot.parse_one(sql, dialect="duckdb"), False
    for select in tree.find_all(exp.Select):
        tables = _tables_of(select)
        is_needed_outside = select.parent_select is not None and ROW_NUMBER in sql.lower()
        if tables and set(tables) <= database.tables.keys() and not is_needed_outside:
            for star in (item.find(exp.Star) for item in select.expressions if item.is_star):
                key = "except_" if "except_" in star.arg_types else "except"
                left_out = {column.name for column in star.args.get(key) or ()}
                left_out |= _added_columns(tables)
                star.set(key, [exp.column(name) for name in sorted(left_out)])
                is_changed = True
    return tree.sql("duckdb") if is_changed else sql


def _tables_of(select: exp.Select) -> list[str]:
    """Without those of its subqueries."""
    return [table.name.lower() for table in select.find_all(exp.Table) if table.parent_select is select]


def _added_columns(tables: Sequence[str]) -> set[str]:
    return {ROW_NUMBER, *([ORIGIN] if set(tables) == {STACK} else [])}
