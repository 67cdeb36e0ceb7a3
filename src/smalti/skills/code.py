"""The tools that run Python and shell commands in the sandbox."""

import ast
import math
import re
import shlex
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

from pydantic import BaseModel, Field

from smalti import sandbox
from smalti.checks.grounds import APPLY
from smalti.files.staging import new_staging
from smalti.files.syntax import with_last_call_closed
from smalti.sandbox import Limits, Outcome, Value
from smalti.sandbox.copies import Copy, new_copy
from smalti.sandbox.harvest import stage_changes
from smalti.skills import examples
from smalti.skills.making import staged_output
from smalti.system.concurrency import off_loop
from smalti.tools import Code, Facts, Workspace, tool

ShortCode = Annotated[str, Field(min_length=1, max_length=4000)]
Seconds = Annotated[float, Field(gt=0, le=5)]
OutputChars = Annotated[int, Field(ge=1, le=8000)]

_SCRIPT_COMMAND = re.compile(r"""!?python3? +(["']?)(?P<script>[\w./\\ -]+?\.py)\1(?P<arguments> .*)?""")


class Case(BaseModel):
    expression: str = Field(min_length=1)
    expected: Any


def _view(output: dict[str, Any], request: str) -> str:
    said = "\n".join(filter(None, (output[stream].strip() for stream in ("stdout", "stderr"))))
    if output["returncode"]:
        return f"{said}\nIt failed, with exit code {output['returncode']}.".lstrip()
    return said or "It ran, and printed nothing."


def _report(outcome: Outcome, limits: Limits) -> dict[str, Any]:
    if outcome.timed_out:
        printed = f" It had printed: {outcome.stdout[-300:]}" if outcome.stdout else ""
        raise TimeoutError(f"It was stopped at the time limit of {limits.seconds:g} s.{printed}")
    fields = ("stdout", "stderr", "returncode", "timed_out", "truncated", "workdir")
    return {"status": "error" if outcome.returncode else "success"} | {
        name: getattr(outcome, name) for name in fields
    }


@tool(read_only=True, view=_view, examples=examples.PYTHON)
async def run_python(
    code: Annotated[str, Code("Python")], *, workspace: Workspace, facts: Facts | None = None
) -> dict[str, Any]:
    """Run Python, if nothing else fits."""
    if not (facts and APPLY in facts.tools):
        return await _run(code, workspace, None)
    with new_copy() as copy:
        report = await _run(code, workspace, copy)
        if report["returncode"] or (not any(copy.files.iterdir()) and not copy.removed()):
            return report
        with new_staging(workspace) as staging:
            await off_loop(partial(stage_changes, copy, workspace, staging))
    return report | staged_output(staging) if staging.changes else report


async def _run(code: str, workspace: Workspace, copy: Copy | None) -> dict[str, Any]:
    limits = Limits()
    if typed := _SCRIPT_COMMAND.fullmatch(code.strip()):  # as a model writes it when told to run a file
        script, arguments = workspace.file(typed["script"]), shlex.split(typed["arguments"] or "")
        return _report(await sandbox.run_script(script, arguments, workspace.root, limits, copy=copy), limits)
    program = _printing_its_value(with_last_call_closed(code))
    return _report(await sandbox.run_python(program, workspace.root, limits, copy=copy), limits)


def _printing_its_value(code: str) -> str:
    """A model often ends on a bare expression, as it would in a notebook."""
    try:
        last = ast.parse(code).body[-1]
    except (SyntaxError, ValueError, IndexError, RecursionError, MemoryError):
        return code  # running it will say what is wrong
    if not isinstance(last, ast.Expr) or ast.unparse(last).startswith("print("):
        return code
    lines = code.encode().splitlines(keepends=True)  # the columns count bytes
    before = b"".join([*lines[: last.lineno - 1], lines[last.lineno - 1][: last.col_offset]]).decode()
    return f"{before}_ = ({ast.get_source_segment(code, last)})\nif _ is not None: print(_)"


@tool(read_only=True, view=_view, advanced=["max_output_chars"])
async def python_sandbox(
    code: ShortCode,
    timeout_seconds: Seconds = 2,
    max_output_chars: OutputChars = 2000,
    *,
    workspace: Workspace,
) -> dict[str, Any]:
    """Run a short piece of Python, and get what it prints.

    Args:
        code: The code. math and statistics are already imported.
        timeout_seconds: How long it may run
        max_output_chars: The most characters of output to return
    """
    limits = Limits(timeout_seconds, max_output_chars)
    return _report(await sandbox.run_python(code, workspace.root, limits), limits)


def _view_tests(output: dict[str, Any], request: str) -> str:
    if output["status"] == "error":
        return _view(output, request)
    failures = [
        f"{case['expression']} gave {case['error'] or case['actual_repr'][:200]}, not {case['expected']!r}"
        for case in output["cases"]
        if not case["passed"]
    ]
    return "\n".join([f"{output['passed_count']} passed, {output['failed_count']} failed.", *failures])


@tool(read_only=True, view=_view_tests, advanced=["max_output_chars"])
async def python_unit_test_sandbox(
    code: ShortCode,
    tests: Annotated[Sequence[Case], Field(min_length=1, max_length=20)],
    timeout_seconds: Seconds = 2,
    max_output_chars: OutputChars = 2000,
    *,
    workspace: Workspace,
) -> dict[str, Any]:
    """Run Python code, then check that each test's expression has its expected value.

    Args:
        code: The code to test
        tests: Each has an expression and its expected value
        timeout_seconds: How long it may all run
        max_output_chars: The most characters of output to return
    """
    limits, tests = Limits(timeout_seconds, max_output_chars), [Case.model_validate(test) for test in tests]
    outcome = await sandbox.run_python(code, workspace.root, limits, [test.expression for test in tests])
    report, completed = _report(outcome, limits), len(outcome.values) == len(tests)
    values = outcome.values if completed else [Value(error="The code did not run to its end.")] * len(tests)
    cases = [
        {
            "index": index,
            **test.model_dump(),
            "actual": value.plain,
            "actual_repr": value.shown,
            "passed": value.error is None and _same(value.plain, test.expected),
            "error": value.error,
        }
        for index, (test, value) in enumerate(zip(tests, values, strict=True), 1)
    ]
    passed = sum(case["passed"] for case in cases)
    counts = {"passed_count": passed, "failed_count": len(cases) - passed, "all_passed": passed == len(cases)}
    return report | {"status": "completed" if completed else "error", **counts, "cases": cases}


def _same(actual: Any, expected: Any) -> bool:
    """As Python's ==, but 0.1 + 0.2 is 0.3."""
    if isinstance(actual, float) and isinstance(expected, int | float):
        return math.isclose(actual, expected, rel_tol=1e-12)
    return bool(actual == expected)


def _preview_command(command: str, **others: Any) -> str:
    return f"$ {command}" + ("\nThis runs with NO isolation." if sandbox.runs_unisolated() else "")


@tool(approval=_preview_command, view=_view, advanced=["timeout_seconds"], timeout=math.inf)  # it has its own
async def execute(
    command: Annotated[str, Field(min_length=1, max_length=30_000)],
    timeout_seconds: Annotated[float, Field(gt=0, le=600)] = 60,
    *,
    workspace: Workspace,
) -> dict[str, Any]:
    """Run a shell command in the workspace. It has no network."""
    limits = Limits(timeout_seconds, output_chars=4000)
    return _report(await sandbox.run_command(command, workspace.root, limits), limits)
