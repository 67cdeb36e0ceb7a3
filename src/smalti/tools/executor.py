"""Runs one call. Whatever goes wrong becomes a result that the model can act on."""

import asyncio
import inspect
import time
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from smalti.concurrency import off_loop
from smalti.errors import InvalidArgument, ToolError, UnreadableReply, unknown_tool_message
from smalti.messages import Failure, SkillResult, ToolMessage, to_json
from smalti.tools.definition import Tool
from smalti.tools.facts import Facts
from smalti.tools.repair import repair_arguments

_CODES: dict[type[BaseException], str] = {
    UnreadableReply: "INVALID_ARGUMENT",
    FileNotFoundError: "FILE_NOT_FOUND",
    PermissionError: "PERMISSION_DENIED",
    TimeoutError: "TIMEOUT",
    asyncio.TimeoutError: "TIMEOUT",
}


async def execute(call_id: str, name: str, args: Any, facts: Facts) -> ToolMessage:
    """Repair, validate and run a call to one of `facts.tools`. `args` is an object, or its JSON text."""
    started = time.perf_counter()
    repairs = ["trimmed the tool's name"] if name != name.strip() else []
    name = name.strip()
    try:
        if name not in facts.tools:
            raise InvalidArgument(unknown_tool_message(name, list(facts.tools)))
        tool = facts.tools[name]
        args, argument_repairs = repair_arguments(args, tool.parameters)
        repairs += argument_repairs
        values = _validate(tool, args)
        run = partial(_call, tool, values, facts)
        value = run() if inspect.iscoroutinefunction(tool.function) else await off_loop(run)
        output = _as_output(await value if inspect.isawaitable(value) else value)
        view = tool.options.view(output, facts.request) if tool.options.view else _plain_view(output)
        result = SkillResult(skill_name=name, status="success", input=args, output=output)
    except (Exception, SystemExit) as error:
        message = failed_call(call_id, name, args, error)
        result, view = message.result, message.view
    result = result.model_copy(update={"latency_ms": round((time.perf_counter() - started) * 1000, 3)})
    return ToolMessage(tool_call_id=call_id, result=result, view=view, repairs=repairs)


def failed_call(call_id: str, name: str, args: Any, error: BaseException) -> ToolMessage:
    known = next((code for kind, code in _CODES.items() if isinstance(error, kind)), None)
    code = error.code if isinstance(error, ToolError) else known or ToolError.code
    failure = Failure(type=type(error).__name__, code=code, message=str(error) or type(error).__name__)
    given = args if isinstance(args, dict) else {}
    result = SkillResult(skill_name=name, status="error", input=given, error=failure)
    explained = known or isinstance(error, ToolError) or not str(error)  # a bare KeyError says little
    view = failure.message if explained else f"{failure.type}: {failure.message}"
    return ToolMessage(tool_call_id=call_id, result=result, view=f"Error: {view}")


def _validate(tool: Tool, args: dict[str, Any]) -> dict[str, Any]:
    properties = tool.parameters["properties"]
    problems = [f"there is no parameter {name!r}" for name in args if name not in properties]
    try:
        # Strict, because repair has made every safe conversion. As JSON, so that text may be a date.
        validated = tool.validator.model_validate_json(to_json(args), strict=True)
    except ValidationError as error:
        problems += [f"{'.'.join(map(str, entry['loc']))}: {entry['msg']}" for entry in error.errors()[:5]]
    if problems:
        names = [name if name in tool.parameters["required"] else f"{name} (optional)" for name in properties]
        raise InvalidArgument(
            f"Wrong arguments: {'; '.join(problems)}. {tool.name} takes {', '.join(names) or 'none'}."
        )
    return {name: value for name, (_, value) in zip(properties, validated, strict=True)}


def _call(tool: Tool, values: dict[str, Any], facts: Facts) -> Any:
    arguments = values | tool.injected_values(facts.workspace)
    for name, grounding in tool.groundings.items():
        if isinstance(values[name], str | Path):
            arguments[name] = type(values[name])(grounding.admit(str(values[name]), values, facts))
    by_position = [p.name for p in tool.signature.parameters.values() if p.kind is p.POSITIONAL_ONLY]
    positional = [arguments.pop(name) for name in by_position]
    try:
        return tool.function(*positional, **arguments)
    except StopIteration as error:  # a future cannot carry this one
        raise RuntimeError("the tool raised StopIteration") from error


def _as_output(value: Any) -> dict[str, Any]:
    plain = to_jsonable_python(value, inf_nan_mode="null", bytes_mode="base64", fallback=_to_plain)
    return plain if isinstance(plain, dict) else {"result": plain}


def _to_plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)  # tolist: numpy's numbers and arrays


def _plain_view(output: dict[str, Any]) -> str:
    value = output["result"] if output.keys() == {"result"} else output
    return "Done." if value is None else value if isinstance(value, str) and value else to_json(value)
