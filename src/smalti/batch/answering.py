"""One row of a batch, and what came of it."""

from typing import Any

from pydantic import Field

from smalti.agent import Agent, RunResult
from smalti.agent.agent import check_prompt
from smalti.agent.result import PAUSED
from smalti.errors import UsageError
from smalti.evidence import Assurance, Evidence
from smalti.messages import Record, Usage

BAD_REQUEST = "bad_request"


class Row(Record):
    """One request of a batch."""

    id: str | int
    """The one that the file gives, or else the row's number."""
    prompt: str = ""
    fields: dict[str, Any] = Field(default_factory=dict)
    """The file's other columns, which are passed on to the result."""
    error: str | None = None
    run_id: str = ""


class Result(Row):
    """A row with its answer."""

    status: str
    answer: str = ""
    assurance: Assurance = "unchecked"
    evidence: list[Evidence] = Field(default_factory=list)
    output: Any = None
    seconds: float = 0.0
    usage: Usage = Usage()
    model: str = ""
    live: bool = True

    @property
    def is_final(self) -> bool:
        """Whether another try would end the same way."""
        return self.status not in PAUSED


async def answer(agent: Agent, row: Row) -> Result:
    """Runs one row.

    A row keeps its run id from try to try, so a run that was cut off goes on from its journal.
    """
    try:
        if row.error:
            raise UsageError(row.error)
        check_prompt(row.prompt)
    except UsageError as error:
        return Result(**row.model_dump(exclude={"error"}), status=BAD_REQUEST, error=str(error))
    try:
        result = await agent.drive(row.run_id, row.prompt)
    except Exception as error:  # one row's trouble must not stop the others
        result = RunResult(row.run_id, "internal_error", error=f"{type(error).__name__}: {error}")
    told = result.to_dict()
    return Result(**dict(row) | {name: told[name] for name in Result.model_fields.keys() & told.keys()})


def fault_of(result: Result) -> str | None:
    """The error, if the model's server may be to blame for it."""
    return result.error if result.status == "model_error" else None
