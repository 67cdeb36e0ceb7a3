"""Answers a question from whichever holds the answer: a table, or the documents."""

from collections.abc import Sequence

from smalti.evidence import Answer
from smalti.search.file_index import Found
from smalti.search.files import Findings
from smalti.specialists.documents import answer_from_documents
from smalti.specialists.intent_prompts import TABLE_FITS
from smalti.specialists.job import Job

_FEW_TABLES = 3
_MOST_TABLES = 4
_SHARE_OF_BEST_SCORE = 0.3
_DESCRIPTION_CHARS = 300
_FITS = 0.5


async def answer_from_files(job: Job) -> Answer:
    """Some query runs on any table, so one is tried only as the best match, or if the model says it suits."""
    findings = await job.search()
    cards = _tables_by_score(findings)
    has_prose = bool(findings.of_kind("prose"))
    if cards and not has_prose and len(cards) <= _FEW_TABLES:
        return await _from_tables(job, cards, findings)
    if cards and findings.hits[0].found.kind == "prose":
        cards = cards if await _chance_of_fitting(job, cards[0]) >= _FITS else []
    if not cards:
        return await answer_from_documents(job, findings)
    answer = await _from_tables(job, _with_joinable(cards[0], findings), findings)
    if answer.assurance == "not_found" and has_prose:
        read = await answer_from_documents(job, findings)
        return answer if read.assurance == "not_found" else read
    return answer


def _tables_by_score(findings: Findings) -> list[Found]:
    """A table is as good as its description or its best rows."""
    of_file: dict[str, float] = {}
    for hit in findings.of_kind("table", "rows"):
        of_file.setdefault(hit.found.path, hit.score)
    cards = sorted((hit.found for hit in findings.of_kind("table")), key=lambda card: -of_file[card.path])
    least = min(findings.hits[0].score, 1) * _SHARE_OF_BEST_SCORE if findings.of_kind("prose") else -1
    return [card for card in cards if of_file[card.path] >= least]


async def _chance_of_fitting(job: Job, card: Found) -> float:
    described = " ".join(card.passage.text.replace("\n", "; ").split())[:_DESCRIPTION_CHARS]
    name = f"{card.path} {card.passage.header}".strip()
    return await TABLE_FITS.chance_of_yes(job.consult, f"Table {name}: {described}\nQuestion: {job.question}")


def _with_joinable(best: Found, findings: Findings) -> list[Found]:
    others = (hit.found for hit in findings.of_kind("table") if hit.found != best)
    return [best, *(card for card in others if _columns(card) & _columns(best))][:_MOST_TABLES]


def _columns(card: Found) -> set[str]:
    return {*card.passage.text.partition("\n")[0].lower().split(", ")}


async def _from_tables(job: Job, cards: Sequence[Found], findings: Findings) -> Answer:
    from smalti.specialists.tables import answer_from_tables  # DuckDB is slow to load

    return await answer_from_tables(job, cards, findings.limits)
