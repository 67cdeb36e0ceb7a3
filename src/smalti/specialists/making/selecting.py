"""The rows that a table or a chart needs, under the headers and with the units of their own files."""

from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial

from smalti.errors import InvalidArgument
from smalti.evidence import Answer, Evidence, Query
from smalti.files.writers.grids import Cell, Measure, Row
from smalti.specialists.making.added_columns import (
    refuse_stacking_twice,
    with_each_row_once,
    without_added_columns,
)
from smalti.specialists.making.planning import Step
from smalti.specialists.making.prompts import SELECT_ROWS
from smalti.specialists.making.work import Work
from smalti.specialists.queries import as_evidence, try_queries, with_table_names
from smalti.specialists.schema import describe
from smalti.system.concurrency import off_loop
from smalti.tables.database import Database, Result
from smalti.tables.sources import sources_in
from smalti.tables.storing import Column

_MOST_TABLES, _MOST_DESCRIBED = 200, 6
_SAMPLES = 3
_UNSURE = {"en": "No second query bore out the first.", "zh": "第二次查询没能印证第一次。"}
_NO_TABLE = {"en": "There is no table in {}.", "zh": "{} 里没有表格。"}
_TOO_MANY = {
    "en": "There are too many different tables. Name those to use.",
    "zh": "不同的表太多了，请指明用哪些。",
}
_KEPT_ONCE = {
    "en": "Rows with the same values are kept once, whichever file they are in.",
    "zh": "内容相同的行只保留一行，不论来自哪个文件。",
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
            refuse_stacking_twice(sql)
            if (own := without_added_columns(sql, database)) != sql:
                result = database.query(own)
            result = _counted(result, database)
            if (once := with_each_row_once(own, database)) != own:
                fewer = _counted(database.query(once), database)
                if fewer.row_count != result.row_count:  # the user may have wanted each file's own rows
                    result = replace(fewer, doubts=[*result.doubts, work.job.in_users_language(_KEPT_ONCE)])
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


def _counted(result: Result, database: Database) -> Result:
    if not result.has_more:
        return replace(result, row_count=len(result.rows))
    ((count,),) = database.all_rows(f"SELECT count(*) FROM ({result.sql})")
    return replace(result, row_count=int(count))
