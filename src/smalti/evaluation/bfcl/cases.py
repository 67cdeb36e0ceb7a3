"""Each case brings its own functions, and the model's first reply is judged. No function runs."""

import json
import random
import zipfile
from pathlib import Path
from typing import Any

from smalti.agent import Agent, Extension, RunResult
from smalti.agent.extension import Proceed
from smalti.errors import SmaltiError, StopRun
from smalti.evaluation.bfcl.scoring import Expected, Function, are_right
from smalti.evaluation.tasks import Case
from smalti.messages import ToolCall, ToolMessage
from smalti.tools import Tool
from smalti.tools.outside_schema import OutsideSchema
from smalti.tools.schema_tool import tool_of_another_program

SETS = {
    "simple": "simple_python",
    "multiple": "multiple",
    "parallel": "parallel",
    "irrelevance": "irrelevance",
}
_JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}


class CallTask(Case):
    functions: list[Function]
    expected: list[Expected]
    """Empty where no function fits."""

    def equip(self, agent: Agent) -> Agent:
        return agent.replace(tools=map(_as_tool, self.functions), max_steps=1, extensions=[_Unrun()])

    @property
    def expected_in_words(self) -> str:
        return "; ".join(f"{name}({values})" for name, values in self.expected) or "no call"

    def is_solved(self, result: RunResult, workspace: Path) -> bool:
        calls = result.tool_calls if result.status == "calls_returned" else []  # an unreadable reply has none
        return are_right(calls, self.expected, self.functions)


class _Unrun(Extension):
    async def around_tool(self, call: ToolCall, proceed: Proceed[ToolCall, ToolMessage]) -> ToolMessage:
        raise StopRun("calls_returned", "The calls are judged, not run.")


def load_bfcl(wheel: Path, seed: int = 0) -> list[CallTask]:
    """The leaderboard's cases, from the wheel of bfcl-eval.

    Shuffled, and dealt from the sets in turn, so that any first few are a fair sample.
    """
    try:
        with zipfile.ZipFile(wheel) as archive:
            sets = [_read_set(archive, kind, name) for kind, name in SETS.items()]
    except (OSError, zipfile.BadZipFile, KeyError, ValueError) as error:
        raise SmaltiError(
            f"Cannot read the leaderboard's version 4 sets in {wheel} ({error}). "
            "Get them with: pip download --no-deps bfcl-eval==2026.3.23"
        ) from error
    for cases in sets:
        random.Random(seed).shuffle(cases)
    return [cases[place] for place in range(max(map(len, sets))) for cases in sets if place < len(cases)]


def _read_set(archive: zipfile.ZipFile, kind: str, name: str) -> list[CallTask]:
    def entries(folder: str) -> list[Any]:
        lines = archive.read(f"bfcl_eval/data/{folder}BFCL_v4_{name}.json").splitlines()
        return [json.loads(line) for line in lines if line.strip()]

    truths = (
        {} if kind == "irrelevance" else {e["id"]: e["ground_truth"] for e in entries("possible_answer/")}
    )
    return [
        CallTask(
            id=entry["id"],
            kind=kind,
            prompt="\n\n".join(message["content"] for message in entry["question"][0]),
            functions=[function | {"name": _undotted(function["name"])} for function in entry["function"]],
            expected=[
                (_undotted(called), allowed)
                for call in (truths[entry["id"]] if truths else ())
                for called, allowed in call.items()
            ],
        )
        for entry in entries("")
    ]


def _undotted(name: str) -> str:
    """As the leaderboard itself does for OpenAI's format, whose names hold no dots."""
    return name.replace(".", "_")


def _as_tool(function: Function) -> Tool:
    schema = OutsideSchema(_as_json_schema(function["parameters"]))
    return tool_of_another_program(function["name"], function["description"], schema)


def _as_json_schema(described: dict[str, Any]) -> dict[str, Any]:
    schema: dict[str, Any] = described | {"type": _JSON_TYPES.get(kind := described.get("type", "any"), kind)}
    if "items" in schema:
        schema["items"] = _as_json_schema(schema["items"])
    if "properties" in schema:
        schema["properties"] = {name: _as_json_schema(inner) for name, inner in schema["properties"].items()}
    return schema
