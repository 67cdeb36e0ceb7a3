"""Carries out the steps. Their changes wait together, so either all are offered or none."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial

from smalti.errors import InvalidArgument
from smalti.evidence import Answer, weakest
from smalti.files.staging import Staging
from smalti.specialists.job import Job
from smalti.specialists.making.cells import set_cells
from smalti.specialists.making.documents import collect_values, replace_words, write_document
from smalti.specialists.making.filing import convert_files, join_files, transfer_files
from smalti.specialists.making.planning import Step
from smalti.specialists.making.programs import run_program
from smalti.specialists.making.tables import add_sheet, make_chart, make_table
from smalti.specialists.making.work import Work
from smalti.system.concurrency import off_loop
from smalti.tables.sources import is_table_file, sources_in

_HANDLERS: dict[str, Callable[[Work, Step], Awaitable[Answer]]] = {
    "query": make_table,
    "chart": make_chart,
    "collect": collect_values,
    "write": write_document,
    "update": set_cells,
    "tab": add_sheet,
    "replace": replace_words,
    "convert": convert_files,
    "join": join_files,
    **dict.fromkeys(("move", "rename", "copy"), transfer_files),
    "program": run_program,
}


async def take_steps(job: Job, steps: Sequence[Step], staging: Staging) -> Answer:
    """What may be said once the staged changes are made."""
    if unknown := [step.action for step in steps if step.action not in _HANDLERS]:
        raise InvalidArgument(f"There is no action {unknown[0]}. The actions are: {', '.join(_HANDLERS)}.")
    if steps[1:] and any(step.action == "program" for step in steps):
        raise InvalidArgument("A program must be the only step.")
    work = Work(job, staging)
    answers = []
    for planned in steps:
        step = await off_loop(partial(_as_the_contents_allow, work, planned))
        answers.append(await _HANDLERS[step.action](work, step))
    return Answer(
        text="\n".join(answer.text for answer in answers),
        assurance=weakest(answer.assurance for answer in answers),
        evidence=[item for answer in answers for item in answer.evidence],
    )


def _as_the_contents_allow(work: Work, step: Step) -> Step:
    """The plan was made from the files' names, which do not show whether a document holds a table."""
    if step.action not in ("query", "chart") or not step.sources:
        return step
    if any(is_table_file(path) or sources_in(work.staging.file(path)) for path in work.files_for(step)):
        return step
    if step.action == "query":
        return replace(step, action="collect")
    return replace(step, sources=[path for path in work.tables if is_table_file(path)][-1:] or step.sources)
