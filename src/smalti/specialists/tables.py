"""Answers a question from tables."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial

from smalti.evidence import Answer, Query
from smalti.search.file_index import Found
from smalti.specialists.job import Job
from smalti.specialists.queries import as_evidence, try_queries, with_table_names
from smalti.specialists.schema import describe
from smalti.specialists.sentences import in_words
from smalti.specialists.table_prompts import WRITE_SQL
from smalti.system.concurrency import off_loop
from smalti.tables.database import Database, Result
from smalti.tables.sources import sources_in


async def answer_from_tables(job: Job, cards: Sequence[Found], limits: Sequence[str]) -> Answer:
    with closing(await off_loop(partial(_open, job, cards))) as database:
        return await answer_from_database(job, database, limits)


async def answer_from_database(
    job: Job, database: Database, limits: Sequence[str], paths: Sequence[str] = ()
) -> Answer:
    """`paths` are the files that its rows were taken from, where it is no file of the user's."""
    question = with_table_names(job.question, database)
    opening = f"{await off_loop(partial(describe, database, question))}\n\nQuestion: {question}"
    tries = await try_queries(job, database, WRITE_SQL, opening, database.query)
    if not (result := tries.agreed or tries.unopposed):
        evidence = [_as_evidence(result, database, job, paths) for result in tries.nearest]
        return job.not_found(evidence, [*filter(None, [tries.why_none(job)]), *limits])
    query = _as_evidence(result, database, job, paths)
    text = " ".join([await in_words(job, result), *result.doubts])
    is_checked = tries.is_sure and not result.has_more
    return Answer(text=text, assurance="checked" if is_checked else "unchecked", evidence=[query])


def _open(job: Job, cards: Sequence[Found]) -> Database:
    files = ((sources_in(job.workspace.file(card.path)), card.passage.header) for card in cards)
    return Database([source for sources, part in files for source in sources if source.part == part])


def _as_evidence(result: Result, database: Database, job: Job, paths: Sequence[str]) -> Query:
    paths = paths or [job.workspace.relative(database.sources[name].file) for name in result.tables]
    return as_evidence(result, database, paths)
