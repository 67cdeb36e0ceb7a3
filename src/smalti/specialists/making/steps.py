"""Carries out the steps. Their changes wait together, so either all are offered or none."""

from collections.abc import Awaitable, Callable, Sequence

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
    answers = [await _HANDLERS[step.action](work, step) for step in steps]
    return Answer(
        text="\n".join(answer.text for answer in answers),
        assurance=weakest(answer.assurance for answer in answers),
        evidence=[item for answer in answers for item in answer.evidence],
    )
