"""Scores the calls that were predicted under clear, concise and ambiguous descriptions of the same tools."""

import copy
import re
from typing import Any, Literal

from pydantic import Field

from smalti.course.files import Json, Outdir, PathLike, Section, checked, read_json
from smalti.course.formats import written_call
from smalti.course.tools_config import Toolset
from smalti.evaluation.calls import ExpectedCall, same_value
from smalti.evaluation.figures import rate
from smalti.messages import ToolSchema

_RATES = {
    "tool_name_accuracy": "tool_name_match",
    "required_args_accuracy": "required_args_match",
    "exact_call_accuracy": "exact_call_match",
    "parse_error_rate": "parse_error",
}


class _Variant(Section):
    id: str = Field(pattern=r"^\w[\w.-]*$")
    profile: Literal["clear", "concise", "ambiguous"]


class _Case(Section):
    id: str
    user: str = ""
    expected: ExpectedCall
    predictions: Json


class _Batch(Section):
    schema_variants: list[_Variant] = Field(min_length=1)
    cases: list[_Case] = Field(min_length=1)


def run_experiment(file: PathLike, toolset: Toolset, out: Outdir) -> Json:
    batch, schemas = checked(_Batch, read_json(file), file), toolset.schemas()
    required = {s["function"]["name"]: s["function"]["parameters"]["required"] for s in schemas}
    variants = []
    for variant in batch.schema_variants:
        out.below("schema_variants").write_json(f"{variant.id}.json", _reworded(schemas, variant.profile))
        cases = [_compared(case, case.predictions.get(variant.id), required) for case in batch.cases]
        rates = {name: rate(cases, key) for name, key in _RATES.items()}
        variants.append({**variant.model_dump(), "total_cases": len(cases), **rates, "cases": cases})
    best = max(
        variants,
        key=lambda v: (v["exact_call_accuracy"], v["required_args_accuracy"], v["tool_name_accuracy"]),
    )
    report = {"status": "success", "toolset": toolset.name, "variants": variants, "best_variant": best["id"]}
    out.write_json("schema_accuracy_report.json", report)
    return report


def _compared(case: _Case, prediction: Any, required: dict[str, list[str]]) -> Json:
    """As it was written, with no recovery."""
    call, expected = written_call(prediction, 1), case.expected
    is_parsed = bool(call.name) and isinstance(call.args, dict)
    is_named = is_parsed and call.name == expected.name
    needed = [name for name in required.get(expected.name, expected.args) if name in expected.args]
    return {
        "case_id": case.id,
        "user": case.user,
        "expected": expected.model_dump(),
        "prediction": prediction,
        "parse_error": not is_parsed,
        "tool_name_match": is_named,
        "required_args_match": is_named
        and all(same_value(call.args.get(n), expected.args[n]) for n in needed),
        "exact_call_match": is_named and same_value(call.args, expected.args),
    }


def _reworded(schemas: list[ToolSchema], profile: str) -> list[ToolSchema]:
    schemas = copy.deepcopy(schemas)
    for function in (schema["function"] for schema in schemas):
        for described in (function, *function["parameters"]["properties"].values()):
            if profile == "ambiguous":
                described["description"] = "Handles a request." if described is function else "A value."
            elif profile == "concise":
                first = re.split(r"[,:;.](?: |$)|[，。：；]", described["description"])[0]
                described["description"] = " ".join(first.split()[:4])
    return schemas
