"""The specialists that change files. They only stage their changes, which `apply_changes` then makes."""

import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from smalti.checks.effects import NOT_DONE
from smalti.errors import InvalidArgument, ToolError
from smalti.evidence import Answer, File
from smalti.files.staging import Staging, new_staging
from smalti.messages import UserMessage
from smalti.skills import examples
from smalti.skills.asking import specialist, view_of_answer
from smalti.tools import Facts, Grounding, Workspace, tool

if TYPE_CHECKING:
    from smalti.specialists.job import Job

_CHANGES_TOLD = 20


class _StagedId(Grounding):
    def fits(self, facts: Facts) -> bool:
        return False  # Smalti itself makes this call


@specialist(examples.MAKING, advanced=["steps"])
async def make_files(request: str = "", steps: Sequence[str] = (), *, facts: Facts) -> dict[str, Any]:
    """Make or change spreadsheets, charts and Word files. Convert, join, move, rename or copy files."""
    from smalti.specialists.making.planning import Step, plan_for
    from smalti.specialists.making.steps import take_steps

    job, asked = await _job_for(request, facts)
    planned = [Step.read(line, asked.named_files) for line in steps] or await plan_for(
        job.consult, asked, job.embedder
    )
    if planned[0].action == "fix":
        return await fix_code(request, facts=facts)
    if planned[0].action in ("edit", "none"):
        raise InvalidArgument("This tool is not for that. Plain text is saved by write_file or edit_file.")
    return await _staged(job, lambda staging: take_steps(job, planned, staging))


@specialist(examples.FIXING)
async def fix_code(request: str = "", *, facts: Facts) -> dict[str, Any]:
    """Find and fix the bug that makes a Python test fail."""
    from smalti.specialists.repairs.mending import mend

    job, _ = await _job_for(request, facts)
    job = replace(job, paths=[path for path in job.paths if path.endswith(".py")])
    return await _staged(job, lambda staging: mend(job, staging, facts.request))


async def _job_for(request: str, facts: Facts) -> tuple["Job", Facts]:
    from smalti.skills.asking_job import bare_job
    from smalti.specialists.intent import standing_alone

    job = bare_job(request or facts.request, facts)
    if not request:
        job = replace(job, question=await standing_alone(job.consult, facts.request, facts.messages))
    asked = Facts(facts.workspace, {}, [UserMessage(content=job.question)])
    return replace(job, paths=asked.named_files), asked


async def _staged(job: "Job", work: Callable[[Staging], Awaitable[Answer]]) -> dict[str, Any]:
    try:
        with new_staging(job.workspace) as staging:
            staging.report = await work(staging)
    except (ToolError, OSError) as error:
        cause = f"{error.strerror}." if isinstance(error, OSError) and error.strerror else error
        return Answer(text=job.in_users_language(NOT_DONE).format(cause), assurance="not_done").model_dump()
    return staged_output(staging) if staging.changes else staging.report.model_dump()


def staged_output(staging: Staging) -> dict[str, Any]:
    return {"staged": staging.id, "paths": list(staging.changes)[:_CHANGES_TOLD]}


@tool(
    undoable=True,
    resumable=True,
    is_specialist=True,
    approval=lambda staged, workspace: Staging.load(workspace, staged).preview(),
    timeout=math.inf,
    view=view_of_answer,
    superseded_by="apply_changes",  # so the model is never told of it
)
def apply_changes(staged: Annotated[str, _StagedId()], *, workspace: Workspace) -> dict[str, Any]:
    """Make the changes that another tool has worked out."""
    (staging := Staging.load(workspace, staged)).apply()
    told = [str(change).partition(":")[0] for change in staging.changes.values()]
    report = staging.report or Answer(text="\n".join(["Done:", *told[:_CHANGES_TOLD]]))
    made = [c for c in staging.changes.values() if c.after.kind == "file"][:_CHANGES_TOLD]
    files = [File(path=c.path, read_back=f"{workspace.file(c.path).stat().st_size:,} bytes") for c in made]
    touched = [path for change in staging.changes.values() for path in (change.path, change.source) if path]
    return report.model_copy(update={"evidence": report.evidence or files}).model_dump() | {"paths": touched}
