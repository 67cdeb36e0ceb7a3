"""Runs one call. Whatever goes wrong becomes a result that the model can act on."""

import asyncio
import inspect
import math
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from smalti.errors import (
    CallAbandoned,
    InvalidArgument,
    StopRun,
    StorageError,
    ToolError,
    UnreadableReply,
    unknown_tool_message,
)
from smalti.events import ApprovalRequested
from smalti.messages import Failure, Media, SkillResult, ToolCall, ToolMessage, to_json
from smalti.system.concurrency import off_loop
from smalti.tools.cache import ToolCache
from smalti.tools.definition import Tool
from smalti.tools.facts import Facts
from smalti.tools.outputs import as_output
from smalti.tools.repair import NOT_AN_OBJECT, repair_arguments

_CODES: dict[type[BaseException], str] = {
    UnreadableReply: "INVALID_ARGUMENT",
    FileNotFoundError: "FILE_NOT_FOUND",
    PermissionError: "PERMISSION_DENIED",
    TimeoutError: "TIMEOUT",
    asyncio.TimeoutError: "TIMEOUT",
}


Ask = Callable[[ApprovalRequested], Awaitable[None]]
"""Returns only if the call may run."""


async def execute(
    call_id: str,
    name: str,
    args: Any,
    facts: Facts,
    *,
    ask: Ask | None = None,
    cache: ToolCache | None = None,
    timeout: float = math.inf,
    repair: bool = True,
) -> ToolMessage:
    """Repair, validate and run a call to one of `facts.tools`. `args` is an object, or its JSON text.

    Without `ask`, the call is the user's own and needs no approval. The wait for an approval
    does not count against `timeout`.
    """
    started = time.perf_counter()
    repairs = ["trimmed the tool's name"] if repair and name != name.strip() else []
    name = name.strip() if repair else name
    try:
        if name not in facts.tools:
            raise InvalidArgument(unknown_tool_message(name, list(facts.tools)))
        tool = facts.tools[name]
        if repair:
            args, argument_repairs = repair_arguments(args, tool.parameters)
            repairs += argument_repairs
        elif not isinstance(args, dict):
            raise InvalidArgument(NOT_AN_OBJECT)
        call, values = ToolCall(id=call_id, name=name, args=args), tool.validate(args)
        arguments = await off_loop(partial(_admit, tool, values, facts)) if tool.groundings else values
        arguments |= tool.injected_values(facts)
        if ask and await _was_asked_for(tool, call, arguments, ask):
            started = time.perf_counter()
        sees_deps = tool.dependencies or (facts.deps and any(value is facts for value in arguments.values()))
        is_cacheable = tool.options.cacheable and not sees_deps  # no key can stand for their state
        running = _run(tool, call, arguments, facts, cache if is_cacheable else None)
        message = await _in_time(running, tool, tool.options.timeout or timeout)
    except (StopRun, StorageError):
        raise
    except (Exception, SystemExit) as error:
        message = failed_call(call_id, name, args, error)
    result = message.result.model_copy(
        update={"latency_ms": round((time.perf_counter() - started) * 1000, 3)}
    )
    return message.model_copy(update={"result": result, "repairs": repairs})


def failed_call(call_id: str, name: str, args: Any, error: BaseException) -> ToolMessage:
    """The result that tells the model of this error."""
    known = next((code for kind, code in _CODES.items() if isinstance(error, kind)), None)
    code = error.code if isinstance(error, ToolError) else known or ToolError.code
    failure = Failure(type=type(error).__name__, code=code, message=str(error) or type(error).__name__)
    given = args if isinstance(args, dict) else {}
    result = SkillResult(skill_name=name, status="error", input=given, error=failure)
    explained = known or isinstance(error, ToolError) or not str(error)  # a bare KeyError says little
    view = failure.message if explained else f"{failure.type}: {failure.message}"
    return ToolMessage(tool_call_id=call_id, result=result, view=f"Error: {view}")


def _admit(tool: Tool, values: dict[str, Any], facts: Facts) -> dict[str, Any]:
    return values | {
        name: type(values[name])(grounding.admit(str(values[name]), values, facts))
        for name, grounding in tool.groundings.items()
        if isinstance(values[name], str | Path)
    }


async def _was_asked_for(tool: Tool, call: ToolCall, arguments: dict[str, Any], ask: Ask) -> bool:
    """If a file changes while the user decides, what they approved is no longer what would happen."""
    approved = None
    while (preview := await _preview(tool, call, arguments)) is not None and preview != approved:
        await ask(ApprovalRequested(call=call, preview=preview, scope=tool.approval_scope))
        approved = preview
        if not tool.options.undoable:
            break
    return approved is not None


async def _preview(tool: Tool, call: ToolCall, arguments: dict[str, Any]) -> str | None:
    approval = tool.options.approval
    if callable(approval):
        return await off_loop(partial(approval, **arguments))
    return str(call) if approval else None


async def _in_time(running: Awaitable[ToolMessage], tool: Tool, seconds: float) -> ToolMessage:
    started = time.monotonic()
    try:
        return await asyncio.wait_for(running, None if math.isinf(seconds) else seconds)
    except asyncio.TimeoutError:
        if time.monotonic() - started < seconds * 0.99:  # the tool raised it itself
            raise
        late = f"{tool.name} gave no result within {seconds:g} s."
        if tool.options.read_only:
            raise TimeoutError(late) from None
        raise CallAbandoned(f"{late} It may still take effect, so check before you repeat it.") from None


async def _run(
    tool: Tool, call: ToolCall, arguments: dict[str, Any], facts: Facts, cache: ToolCache | None
) -> ToolMessage:
    key = await off_loop(partial(cache.key, tool, arguments, facts.workspace)) if cache else ""
    output = cache.get(key) if cache else None
    cached = output is not None
    media: list[Media] = []
    if output is None:
        if not (tool.options.read_only or tool.options.undoable):
            facts.workspace.changes.note_lasting(str(call)[:200])
        run = partial(_call, tool, arguments)
        value = run() if inspect.iscoroutinefunction(tool.function) else await off_loop(run)
        output, media = await as_output(value)
        if cache and not media:
            cache.put(key, output)
    view = view_of(tool, output, facts.request if tool.options.view else "")
    result = SkillResult(skill_name=tool.name, status="success", input=call.args, output=output)
    return ToolMessage(tool_call_id=call.id, result=result, view=view, media=media, cached=cached)


def _call(tool: Tool, arguments: dict[str, Any]) -> Any:
    by_position = [p.name for p in tool.signature.parameters.values() if p.kind is p.POSITIONAL_ONLY]
    by_name = {name: value for name, value in arguments.items() if name not in by_position}
    try:
        return tool.function(*(arguments[name] for name in by_position), **by_name)
    except StopIteration as error:  # a future cannot carry this one
        raise RuntimeError("the tool raised StopIteration") from error


def view_of(tool: Tool | None, output: dict[str, Any], request: str) -> str:
    """The output as the model reads it."""
    if tool and tool.options.view:
        return tool.options.view(output, request)
    value = output["result"] if output.keys() == {"result"} else output
    return "Done." if value is None else value if isinstance(value, str) and value else to_json(value)
