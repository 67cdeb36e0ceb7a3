"""Answers from tables. The model writes SQL in two ways, DuckDB runs both, and the results must agree."""

import re
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, combinations

from sqlglot.errors import SqlglotError

from smalti.concurrency import off_loop
from smalti.evidence import Answer, Query
from smalti.search.file_index import Found
from smalti.specialists import filters
from smalti.specialists.job import Job
from smalti.specialists.schema import describe
from smalti.specialists.sentences import in_words
from smalti.specialists.table_prompts import PLAN_FIRST, PLANNED, WRITE_SQL, grammar_with
from smalti.tables.database import Database, QueryFailed, Result
from smalti.tables.sources import sources_in

_MOST_MENDS = 2
_ROWS_OF_EVIDENCE = 10
_SQL = re.compile(r"\b(?:SELECT|WITH)\b.*", re.IGNORECASE | re.DOTALL)
_TEXT_OR_GAP = re.compile(r"""('[^']*'|"[^"]*")|(?:--[^\n]*|\s)+|;.*""", re.DOTALL)
_NO_SUCH_CELL = {"en": "No cell holds “{}”.", "zh": "没有一格含有“{}”。"}
_NO_QUERY = {"en": "No query worked. The last error: {}", "zh": "查询都失败了。最后的错误：{}"}
_DISAGREE = {"en": "My queries gave different results.", "zh": "几次查询的结果不一致。"}


@dataclass
class _Tries:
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


async def answer_from_tables(job: Job, cards: Sequence[Found], limits: Sequence[str]) -> Answer:
    with closing(await off_loop(partial(_open, job, cards))) as database:
        tries = await _try_queries(job, database)
        if not (result := tries.agreed or tries.unopposed):
            nearest = tries.sound or tries.guessed or tries.empty[-1:]
            why_not = job.in_users_language(_DISAGREE) if len(nearest) > 1 else tries.why_not
            evidence = [_as_evidence(result, database, job) for result in nearest]
            return job.not_found(evidence, [*filter(None, [why_not]), *limits])
        query = _as_evidence(result, database, job)
    is_checked = tries.agreed and tries.unopposed and not result.doubts and not result.has_more
    text = " ".join([await in_words(job, result), *result.doubts])
    return Answer(text=text, assurance="checked" if is_checked else "unchecked", evidence=[query])


def _open(job: Job, cards: Sequence[Found]) -> Database:
    files = ((sources_in(job.workspace.file(card.path)), card.passage.header) for card in cards)
    return Database([source for sources, part in files for source in sources if source.part == part])


async def _try_queries(job: Job, database: Database) -> _Tries:
    """Plainly, then with a plan, and to break a tie, by sampling. None sees another's query."""
    question = job.question
    for name, source in database.sources.items():
        if not source.part:  # shown a file's name, the model selects from that
            question = question.replace(job.workspace.relative(source.file), name).replace(
                source.file.name, name
            )
    opening = f"{await off_loop(partial(describe, database, question))}\n\nQuestion: {question}"
    ways = [
        (partial(WRITE_SQL.ask, job.consult), opening),
        (partial(replace(WRITE_SQL, grammar=PLANNED).ask, job.consult), opening + PLAN_FIRST),
        (partial(WRITE_SQL.ask, job.consult, temperature=0.7, seed=1), opening),
    ]
    names = [
        name
        for table, stored in database.tables.items()
        for name in (table, *(c.name for c in stored.columns))
    ]
    mend, tries = replace(WRITE_SQL, grammar=grammar_with(names)), _Tries()
    for number, (ask, asked) in enumerate(ways, 1):
        reply = await ask(asked)
        if (error := await off_loop(partial(_run, reply, database, tries, job))) and number <= _MOST_MENDS:
            reply = await mend.ask(job.consult, asked, reply, f"That failed: {error} Write it again.")
            await off_loop(partial(_run, reply, database, tries, job))
        if tries.agreed or (number > 1 and not tries.sound):
            break
    return tries


def _run(reply: str, database: Database, tries: _Tries, job: Job) -> str:
    """Notes the outcome in `tries`, and gives the error, if any."""
    found = _SQL.search(re.sub(r"(?m)^--.*|```\w*", "", reply))
    try:
        result = database.query(_on_one_line(found[0]) if found else reply)
        if not result.tables or filters.is_constant(result.sql):
            raise QueryFailed("The query reads no table.")
        if filters.is_empty(result):
            _look_into(result, database, tries, job)
        else:
            tries.sound.append(result)
    except QueryFailed as error:
        tries.why_not = tries.why_not if tries.empty else job.in_users_language(_NO_QUERY).format(error)
        return str(error)
    return ""


def _on_one_line(sql: str) -> str:
    """Without comments, which would then swallow the rest, and without what follows the statement."""
    return _TEXT_OR_GAP.sub(lambda found: found[1] or " ", sql.replace("`", '"')).strip()


def _look_into(empty: Result, database: Database, tries: _Tries, job: Job) -> None:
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
    first, second = (_distinct_rows(result.rows) for result in (one, other))
    narrow, wide = (first, second) if len(one.columns) <= len(other.columns) else (second, first)
    if all("ORDER BY" in result.sql.upper() for result in (one, other)):
        top, other_top = ({*chain(*_distinct_rows(result.rows[:1]))} for result in (one, other))
        if not (top <= other_top or other_top <= top):
            return False
    return len(narrow) == len(wide) and all(any(row <= fuller for fuller in wide) for row in narrow)


def _distinct_rows(rows: Sequence[Sequence[object]]) -> set[frozenset[object]]:
    return {frozenset(float(f"{c:.10g}") if isinstance(c, float) else c for c in row) for row in rows}


def _as_evidence(result: Result, database: Database, job: Job) -> Query:
    paths = (job.workspace.relative(database.sources[name].file) for name in result.tables)
    notes = (note for name in result.tables for note in database.tables[name].notes)
    return Query(
        paths=list(dict.fromkeys(paths)),
        sql=result.sql,
        columns=result.columns,
        rows=result.rows[:_ROWS_OF_EVIDENCE],
        notes=list(dict.fromkeys([*notes, *result.doubts])),
    )
