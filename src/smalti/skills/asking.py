"""The specialists, as tools. Each takes the user's own request unless the model gives it another question."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any, TypeVar

from smalti.evidence import Answer
from smalti.skills import examples
from smalti.tools import Example, ExistingFile, Facts, tool

_Function = TypeVar("_Function", bound=Callable[..., Any])


def view_of_answer(output: dict[str, Any], request: str) -> str:
    return str(output.get("text") or f"Ready to change: {', '.join(output['paths'])}")


def specialist(examples: Sequence[Example], advanced: Sequence[str] = ()) -> Callable[[_Function], _Function]:
    return tool(
        read_only=True,
        is_specialist=True,
        wants_briefing=True,
        timeout=math.inf,  # the model may be slow, and each query has a limit of its own
        view=view_of_answer,
        advanced=advanced,
        examples=examples,
    )


@specialist(examples.ASKING)
async def ask_files(question: str = "", *, facts: Facts) -> dict[str, Any]:
    """Answer from the user's documents and tables, with any sums. With no question, it takes the request."""
    from smalti.skills.asking_job import job_for  # the models are slow to load
    from smalti.specialists.files import answer_from_files

    job = await job_for(question, facts)
    return (job if isinstance(job, Answer) else await answer_from_files(job)).model_dump()


@specialist(examples.SUMMARISING)
async def summarise(path: Annotated[str | None, ExistingFile()] = None, *, facts: Facts) -> dict[str, Any]:
    """Sum up a document of any length."""
    from smalti.skills.asking_job import bare_job, job_for
    from smalti.specialists.summaries import summarise_file

    if path:
        relative = facts.workspace.relative(facts.workspace.file(path))
        return (await summarise_file(replace(bare_job(facts.request, facts), paths=[relative]))).model_dump()
    job = await job_for("", facts)
    return (job if isinstance(job, Answer) else await summarise_file(job)).model_dump()
