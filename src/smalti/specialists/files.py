"""Answers a question from whichever holds the answer: a table, or the documents."""

from collections.abc import Sequence
from functools import partial
from pathlib import PurePosixPath

from smalti.evidence import Answer
from smalti.search.file_index import Found
from smalti.search.files import Findings
from smalti.search.likeness import has_its_like
from smalti.specialists.documents import answer_from_documents
from smalti.specialists.intent_prompts import FACT_OR_TALLY, TABLE_FITS, to_spread
from smalti.specialists.job import Job
from smalti.system.concurrency import off_loop
from smalti.tables.sources import is_table_file

_FEW_TABLES = 3
_MOST_TABLES = 4
_SHARE_OF_BEST_SCORE = 0.3
_DESCRIPTION_CHARS = 300
_FILES_NAMED = 3
_SURE_OF_A_TALLY = 0.85
# The model's probability that a table suits the question, from which it is:
_WORTH_A_QUERY, _WORTH_A_CHECK, _BETTER_THAN_PROSE = 0.015, 0.05, 0.5


async def answer_from_files(job: Job) -> Answer:
    """Some query runs on any table, and two may well agree, so the model is asked whether the table suits."""
    findings = await job.search()
    if paths := await _each_to_read(job, findings):
        from smalti.specialists.collecting import answer_from_each

        return await answer_from_each(job, paths)
    if not (cards := _tables_by_score(findings)):
        return await answer_from_documents(job, findings)
    has_prose, prose_leads = bool(findings.of_kind("prose")), findings.hits[0].found.kind == "prose"
    if has_prose or len(cards) > _FEW_TABLES:
        cards = _with_joinable(cards[0], findings)
    fit = 1.0
    if prose_leads:
        fit = await _chance_of_fitting(job, cards[:1])
    elif job.takes_grammars:
        fit = await _chance_of_fitting(job, cards)
    if has_prose and fit < (_BETTER_THAN_PROSE if prose_leads else _WORTH_A_QUERY):
        return await answer_from_documents(job, findings)
    answer = await _from_tables(job, cards, findings)
    if answer.assurance == "not_found" and has_prose:
        read = await answer_from_documents(job, findings)
        return answer if read.assurance == "not_found" else read
    if answer.assurance == "checked" and fit < _WORTH_A_CHECK:
        return answer.model_copy(update={"assurance": "unchecked"})
    return answer


async def _each_to_read(job: Job, findings: Findings) -> list[str]:
    """The documents beside the best one, if they are of a kind and the question is about them all."""
    if not (job.takes_grammars and findings.hits and findings.hits[0].found.kind == "prose"):
        return []
    best, documents = (
        PurePosixPath(findings.hits[0].found.path),
        [p for p in job.paths if not is_table_file(p)],
    )
    # Folders beside its own, such as one for each month, hold more of the kind, unless they are at the top.
    folder = best.parent.parent if len(best.parent.parts) > 1 else best.parent
    paths = [path for path in documents if PurePosixPath(path).is_relative_to(folder)]
    near = [
        hit.found for hit in findings.of_kind("prose") if PurePosixPath(hit.found.path).is_relative_to(folder)
    ]
    if not await off_loop(partial(has_its_like, job.workspace, near)):
        return []
    names = ", ".join(dict.fromkeys([str(best), *paths[:_FILES_NAMED]]))
    chances = await FACT_OR_TALLY.chances(job.consult, to_spread(names, job.question), ("fact", "tally"))
    return paths if chances["tally"] >= _SURE_OF_A_TALLY else []


def _tables_by_score(findings: Findings) -> list[Found]:
    """A table is as good as its description or its best rows."""
    of_file: dict[str, float] = {}
    for hit in findings.of_kind("table", "rows"):
        of_file.setdefault(hit.found.path, hit.score)
    cards = sorted((hit.found for hit in findings.of_kind("table")), key=lambda card: -of_file[card.path])
    least = min(findings.hits[0].score, 1) * _SHARE_OF_BEST_SCORE if findings.of_kind("prose") else -1
    return [card for card in cards if of_file[card.path] >= least]


async def _chance_of_fitting(job: Job, cards: Sequence[Found]) -> float:
    best = 0.0
    for card in cards:
        described = " ".join(card.passage.text.replace("\n", "; ").split())[:_DESCRIPTION_CHARS]
        name = f"{card.path} {card.passage.header}".strip()
        asked = f"Table {name}: {described}\nQuestion: {job.question}"
        if (best := max(best, await TABLE_FITS.chance_of_yes(job.consult, asked))) >= _WORTH_A_CHECK:
            break
    return best


def _with_joinable(best: Found, findings: Findings) -> list[Found]:
    others = (hit.found for hit in findings.of_kind("table") if hit.found != best)
    return [best, *(card for card in others if _columns(card) & _columns(best))][:_MOST_TABLES]


def _columns(card: Found) -> set[str]:
    return {*card.passage.text.partition("\n")[0].lower().split(", ")}


async def _from_tables(job: Job, cards: Sequence[Found], findings: Findings) -> Answer:
    from smalti.specialists.tables import answer_from_tables  # DuckDB is slow to load

    return await answer_from_tables(job, cards, findings.limits)
