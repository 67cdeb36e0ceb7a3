"""Has the model write SQL in two ways. DuckDB runs both, and the results must agree."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, combinations

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from smalti.errors import InvalidArgument
from smalti.evidence import Query
from smalti.specialists import filters
from smalti.specialists.job import Job
from smalti.specialists.prompt import Prompt
from smalti.specialists.table_prompts import PLAN_FIRST, PLANNED, grammar_with
from smalti.system.concurrency import off_loop
from smalti.tables.database import Database, QueryFailed, Result

_MOST_MENDS = 2
_ROWS_OF_EVIDENCE = 10
_SQL = re.compile(r"\b(?:SELECT|WITH)\b.*", re.IGNORECASE | re.DOTALL)
_TEXT_OR_GAP = re.compile(r"""('[^']*'|"[^"]*")|(?:--[^\n]*|\s)+|;.*""", re.DOTALL)
_NO_SUCH_CELL = {"en": "No cell holds “{}”.", "zh": "没有一格含有“{}”。"}
_NO_QUERY = {"en": "No query worked. The last error: {}", "zh": "查询都失败了。最后的错误：{}"}
_DISAGREE = {"en": "My queries gave different results.", "zh": "几次查询的结果不一致。"}


@dataclass
class Tries:
    sound: list[Result] = field(default_factory=list)
    """At most one for each way of asking."""
    guessed: list[Result] = field(default_factory=list)
    """Found only after a condition was dropped or loosened."""
    empty: list[Result] = field(default_factory=list)
    why_not: str = ""
    """For the user, should there be no answer."""

    @property
    def agreed(self) -> Result | None:
        pairs = (pair for pair in combinations(self.sound, 2) if _agree(*pair))
        return next((max(pair, key=lambda result: len(result.columns)) for pair in pairs), None)

    @property
    def unopposed(self) -> Result | None:
        found = self.sound or self.guessed
        return found[0] if found and all(_agree(found[0], other) for other in found) else None

    @property
    def is_sure(self) -> bool:
        return bool(self.agreed and self.unopposed and not self.agreed.doubts)

    @property
    def nearest(self) -> list[Result]:
        return self.sound or self.guessed or self.empty[-1:]

    def why_none(self, job: Job) -> str:
        return job.in_users_language(_DISAGREE) if len(self.nearest) > 1 else self.why_not


def with_table_names(question: str, database: Database) -> str:
    """Shown a file's name, the model selects from that."""
    for name, source in database.sources.items():
        for depth in () if source.part else range(len(source.file.parts), 0, -1):
            question = question.replace("/".join(source.file.parts[-depth:]), name)
    return question


async def try_queries(
    job: Job, database: Database, prompt: Prompt, opening: str, run: Callable[[str], Result], samples: int = 1
) -> Tries:
    """Plainly, then with a plan, and to break a tie, by sampling. None sees another's query."""
    ways = [
        (partial(prompt.ask, job.consult), opening),
        (partial(replace(prompt, grammar=PLANNED).ask, job.consult), opening + PLAN_FIRST),
        *((partial(prompt.ask, job.consult, temperature=0.7, seed=n + 1), opening) for n in range(samples)),
    ]
    mend, tries = replace(prompt, grammar=grammar_with(database.names)), Tries()
    for number, (ask, asked) in enumerate(ways, 1):
        reply = await ask(asked)
        if (
            error := await off_loop(partial(_run, reply, run, database, tries, job))
        ) and number <= _MOST_MENDS:
            reply = await mend.ask(job.consult, asked, reply, f"That failed: {error} Write it again.")
            await off_loop(partial(_run, reply, run, database, tries, job))
        if tries.agreed or (number > 1 and not tries.sound):
            break
    return tries


def _run(reply: str, run: Callable[[str], Result], database: Database, tries: Tries, job: Job) -> str:
    """Notes the outcome in `tries`, and gives the error, if any."""
    found = _SQL.search(re.sub(r"(?m)^--.*|```\w*", "", reply))
    try:
        result = run(on_one_line(found[0]) if found else reply)
        if not result.tables or filters.is_constant(result.sql):
            raise QueryFailed("The query reads no table.")
        if filters.is_empty(result):
            _look_into(result, database, tries, job)
        else:
            tries.sound.append(result)
    except InvalidArgument as error:
        tries.why_not = tries.why_not if tries.empty else job.in_users_language(_NO_QUERY).format(error)
        return str(error)
    return ""


def on_one_line(sql: str) -> str:
    """Without comments, which would then swallow the rest, and without what follows the statement."""
    return _TEXT_OR_GAP.sub(lambda found: found[1] or " ", sql.replace("`", '"')).strip()


def _look_into(empty: Result, database: Database, tries: Tries, job: Job) -> None:
    """Told to try again, the model would drop the user's condition, and so answer another question."""
    tries.empty.append(empty)
    if absent := filters.absent_text(empty, job.question, database):
        tries.why_not = job.in_users_language(_NO_SUCH_CELL).format(absent)
        return
    tries.why_not, is_zero = "", any(cell == 0 for row in empty.rows for cell in row)
    with suppress(QueryFailed, SqlglotError):
        # What a cell has before the text may undo it, as in "Not paid".
        for at_the_start, found in ((True, tries.sound), (False, tries.guessed)):
            wider = database.query(filters.with_parts_of_cells(empty, database, at_the_start=at_the_start))
            if not filters.is_empty(wider):
                found.append(wider)
                return
        if not is_zero:
            fewer = database.query(filters.without_unasked_filters(empty.sql, job.question))
            tries.guessed += [] if filters.is_empty(fewer) else [fewer]
    if is_zero:
        tries.sound.append(empty)  # what was asked about is there, so none is the true count


def _agree(one: Result, other: Result) -> bool:
    """One may have more columns than the other. Two rankings must have the same row on top."""
    if one.row_count != other.row_count:
        return False
    first, second = (_distinct_rows(result.rows) for result in (one, other))
    narrow, wide = (first, second) if len(one.columns) <= len(other.columns) else (second, first)
    if _is_a_ranking(one) and _is_a_ranking(other):
        top, other_top = ({*chain(*_distinct_rows(result.rows[:1]))} for result in (one, other))
        if not (top <= other_top or other_top <= top):
            return False
    return len(narrow) == len(wide) and all(any(row <= fuller for fuller in wide) for row in narrow)


def _is_a_ranking(result: Result) -> bool:
    """An ORDER BY inside a window or an aggregate says nothing of the order of the rows."""
    tree = sqlglot.parse_one(result.sql, dialect="duckdb", error_level=sqlglot.ErrorLevel.IGNORE)
    return any(isinstance(order.parent, exp.Query) for order in tree.find_all(exp.Order))


def _distinct_rows(rows: Sequence[Sequence[object]]) -> set[frozenset[object]]:
    return {frozenset(float(f"{c:.10g}") if isinstance(c, float) else c for c in row) for row in rows}


def as_evidence(result: Result, database: Database, paths: Sequence[str]) -> Query:
    notes = (note for name in result.tables for note in database.tables[name].notes)
    return Query(
        paths=list(dict.fromkeys(paths)),
        sql=result.sql,
        columns=result.columns,
        rows=result.rows[:_ROWS_OF_EVIDENCE],
        notes=list(dict.fromkeys([*notes, *result.doubts])),
    )
