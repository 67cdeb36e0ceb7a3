"""Each file is one row of a batch, and one run with a journal of its own."""

import json
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from smalti import events
from smalti.agent import Agent, Extension
from smalti.agent.extension import Proceed, RunContext
from smalti.batch import Ledger, Result, Row, answer, fault_of
from smalti.calling import Reply
from smalti.errors import StopRun
from smalti.evidence import Evidence
from smalti.files.limits import MAX_TEXT_BYTES
from smalti.files.scans import content_digest
from smalti.files.state import file_state
from smalti.files.workspace import Workspace
from smalti.messages import AssistantMessage, to_json
from smalti.scale import Worker, open_pool, spread
from smalti.skills.asking_job import job_in
from smalti.specialists.extraction.fields import Extract, Field
from smalti.specialists.extraction.reading import extract_from
from smalti.specialists.extraction.settling import DateOrder
from smalti.tools import Facts


def rows_for(files: Iterable[tuple[str, Path]], fields: Sequence[Field]) -> Iterator[Row]:
    """A ledger knows a row by its request, so that holds just what would change the result."""
    wanted = [field.model_dump(exclude_defaults=True) for field in fields]
    for name, file in files:
        request = {"extract": wanted, "from": name, "content": _content_of(file)}
        yield Row(id=name, prompt=to_json(request), fields={"path": str(file)})


def _content_of(file: Path) -> str:
    try:
        return (
            content_digest(file)
            if file.is_file() and file.stat().st_size <= MAX_TEXT_BYTES
            else file_state(file)
        )
    except OSError as error:
        return f"unreadable: {error.strerror}"


async def extract_row(agent: Agent, row: Row) -> Result:
    extracting = _Extracting(Path(row.fields["path"]))
    result = await answer(agent.replace(extensions=[*agent.extensions, extracting], recipe=None), row)
    return result.model_copy(update={"evidence": []})  # the answer holds it


def missing_results(ledger: Ledger, agent: Agent, concurrency: int | None = None) -> Generator[Result]:
    """Each as it is read, in this process."""
    worker = Worker[Row, Result](lambda row, _: extract_row(agent, row), [concurrency or agent.model.slots])
    with open_pool(lambda: nullcontext(worker), None) as pool:
        yield from spread(ledger.missing(), pool, fault_of)


def extracts_in(ledger: Ledger) -> Iterator[tuple[str, Extract]]:
    """By their files' names, with the dates settled."""
    order = DateOrder(map(extract_in, ledger.results()))
    return ((str(result.id), order.applied_to(extract_in(result))) for result in ledger.results())


def extract_in(result: Result) -> Extract:
    if result.status != "success":
        return Extract(error=result.error or result.status)
    return Extract.model_validate(json.loads(result.answer))


class _Extracting(Extension):
    """It gives the run's one reply itself. Its cells have had their checks, so that reply ends the run."""

    _run: RunContext

    def __init__(self, file: Path) -> None:
        self._file = file

    def for_run(self, run: RunContext) -> Extension:
        self._run = run
        return self

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        request = json.loads(facts.request)
        job = job_in(self._run, "", Workspace(self._file.parent), [self._file.name])
        fields = list(map(Field.model_validate, request["extract"]))
        extract = await extract_from(job, self._file, request["from"], fields)
        evidence: list[Evidence] = [cell.quote for cell in extract.all_cells if cell.quote]
        is_sure = not extract.error and all(
            c.quote and not (c.doubt or c.if_month_first) for c in extract.all_cells
        )
        message = AssistantMessage(content=to_json(extract.model_dump(exclude_defaults=True)))
        replied = partial(events.ModelReplied, message=message, raw="", evidence=evidence)
        self._run.record(
            replied(assurance="not_found" if not evidence else "checked" if is_sure else "unchecked")
        )
        raise StopRun("success", "", message.content)
