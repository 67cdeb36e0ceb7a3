"""Tools run by hand, with a log of those calls."""

import time
from functools import partial
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from smalti.agent.agent import TOOL_SECONDS
from smalti.agent.journal import latest_tool_results
from smalti.errors import unknown_tool_message
from smalti.messages import ToolMessage, new_call_id, new_run_id
from smalti.system.concurrency import off_loop
from smalti.tools import Facts, Tool, execute
from smalti.tools.statistics import call_statistics
from smalti.web.failures import NotFound
from smalti.web.limits import JsonObject
from smalti.web.locations import File
from smalti.web.outputs import outputs_of
from smalti.web.samples import Samples, prepare_for_sample
from smalti.web.service import Served, Service

_RUNS_COUNTED = 200

router = APIRouter(tags=["tools"])


class ToolDescription(BaseModel):
    name: str
    description: str
    parameters: dict[str, Any]
    read_only: bool


class CallResult(ToolMessage):
    files: list[File]


class LoggedCall(BaseModel):
    at: float
    message: ToolMessage


class CallLog(BaseModel):
    calls: list[LoggedCall]
    statistics: dict[str, Any]


@router.get("/tools")
def list_tools(service: Served) -> list[ToolDescription]:
    return [
        ToolDescription(
            name=name, description=t.description, parameters=t.parameters, read_only=t.options.read_only
        )
        for name, t in sorted(service.site.tools().items())
    ]


@router.get("/tools/{name}/samples")
def get_samples(name: str, service: Served) -> Samples:
    return service.site.samples(_tool(name, service))


@router.post("/tools/{name}")
async def run_tool(name: str, arguments: JsonObject, service: Served) -> CallResult:
    """As `smalti tool` does: the call is your own, so it needs no approval."""
    tool = await off_loop(partial(_tool, name, service))
    workspace = service.site.workspace.for_run(run_id := new_run_id())
    await off_loop(partial(prepare_for_sample, tool, arguments, workspace))
    facts = Facts(workspace, {name: tool})
    message = await execute(new_call_id(), name, arguments, facts, timeout=TOOL_SECONDS)
    service.calls_by_hand.appendleft((time.time(), message))
    outputs = await off_loop(partial(outputs_of, run_id, [message], service.site))
    return CallResult(**dict(message), files=outputs.files)


@router.get("/tool-problems")
def list_broken_tools(service: Served) -> dict[str, str]:
    """For each that cannot be loaded, why."""
    return dict(service.site.broken_tools())


@router.get("/tool-log")
async def get_tool_log(service: Served) -> CallLog:
    """The latest 200 calls by hand since the server started."""
    calls = [LoggedCall(at=at, message=message) for at, message in service.calls_by_hand]
    return CallLog(calls=calls, statistics=call_statistics(call.message for call in calls))


@router.delete("/tool-log", status_code=204)
async def clear_tool_log(service: Served) -> None:
    service.calls_by_hand.clear()


@router.get("/tool-statistics")
def get_tool_statistics() -> dict[str, Any]:
    """Of the calls that models made in the latest 200 runs."""
    return call_statistics(latest_tool_results(_RUNS_COUNTED))


def _tool(name: str, service: Service) -> Tool:
    if name not in (tools := service.site.tools()):
        raise NotFound(unknown_tool_message(name, sorted(tools)))
    return tools[name]
