"""What a specialist is given to work on, taken from the run that calls it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from smalti.checks.missing import NO_SUCH_FILE
from smalti.errors import ContextOverflow, ModelError, NotAllowed, StopRun, ToolError
from smalti.evidence import Answer
from smalti.messages import UserMessage
from smalti.models.base import Completion, Request
from smalti.models.families import family_of
from smalti.search.files import is_searched, searched_files
from smalti.specialists.intent import asks_for_a_change, standing_alone
from smalti.specialists.job import Job
from smalti.system.concurrency import off_loop
from smalti.text.language import language_of
from smalti.tools import Facts, Workspace

if TYPE_CHECKING:
    from smalti.agent.extension import RunContext


async def job_for(question: str, facts: Facts) -> Job | Answer:
    """Or the answer, where the user asks about a file that is not there."""
    job = bare_job(question, facts)
    if not question:
        job = replace(job, question=await standing_alone(job.consult, facts.request, facts.messages))
    asked = Facts(facts.workspace, {}, [UserMessage(content=f"{job.question}\n{facts.request}")])
    for path in filter(is_searched, asked.named_missing if not asked.named_files else ()):
        if not await asks_for_a_change(job.consult, facts.request, path):
            return Answer(text=job.in_users_language(NO_SUCH_FILE).format(path), assurance="not_found")
    return replace(job, paths=await off_loop(partial(_files_meant, asked)))


def bare_job(question: str, facts: Facts) -> Job:
    from smalti.agent.extension import current_call

    if not current_call.get(None):
        raise NotAllowed("A specialist needs a model, so it works only during a run. Use `smalti run`.")
    run, _ = current_call.get()

    async def consult(purpose: str, request: Request) -> Completion:
        """A model that has gone is no failure of the tool: the run pauses, and can be resumed."""
        try:
            return await run.consult(purpose, request)
        except ContextOverflow as error:
            raise ToolError(f"The model's window is too small for this. {error}") from error
        except ModelError as error:
            raise StopRun("model_error", str(error)) from error

    return replace(
        job_in(run, question, facts.workspace), consult=consult, language=language_of(facts.request)
    )


def job_in(run: "RunContext", question: str, workspace: Workspace, paths: Sequence[str] = ()) -> Job:
    from smalti.agent.extensions.briefing import embedder_beside

    embedder, sure_from = embedder_beside(run.model), family_of(run.model.name).sure_from
    takes_grammars = run.can_consult
    return Job(question, workspace, paths, run.consult, embedder, "", sure_from, takes_grammars)


def _files_meant(asked: Facts) -> list[str]:
    if asked.named_files:
        return asked.named_files
    files, folders = searched_files(asked.workspace), tuple(f"{folder}/" for folder in asked.named_folders)
    return [path for path in files if path.startswith(folders)] or files
