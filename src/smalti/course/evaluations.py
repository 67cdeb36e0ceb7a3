"""Runs a file of cases on several models, or with both ways of passing the schema."""

import re
import time
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from pydantic import AliasChoices, Field, model_validator

from smalti.course.b4 import generate_ai_message
from smalti.course.files import (
    Json,
    Outdir,
    PathLike,
    Section,
    beside,
    checked,
    milliseconds_since,
    read_json,
)
from smalti.course.model_config import Mode, ModelConfig, free_all
from smalti.evaluation.calls import ExpectedCall, score
from smalti.evaluation.figures import averages, rates

Passing = Literal["prompt_injection", "native_tools"]
_SCORES = ("parse_success", "tool_name_success", "tool_call_success")
_COLUMNS = (
    "total_cases",
    *(f"{name}_rate" for name in _SCORES),
    "avg_input_tokens",
    "avg_output_tokens",
    "avg_latency_ms",
)


class _Case(Section):
    id: str
    user: str = Field(pattern=r"\S", validation_alias=AliasChoices("user", "user_input"))
    expected: list[ExpectedCall] = Field(validation_alias=AliasChoices("expected_tool_calls", "expected"))


class _Cases(Section):
    system_prompt: str = ""
    mode: Mode = "prompt_json"
    exact_args: bool = False
    planning: Literal["none", "plan_and_execute"] = "none"
    cases: list[_Case] = Field(min_length=1)

    @model_validator(mode="after")
    def _has_distinct_ids(self) -> "_Cases":
        if len({case.id for case in self.cases}) < len(self.cases):
            raise ValueError("each case needs an id of its own")
        return self


class _Contender(Section):
    id: str
    label: str = ""
    series: str = ""
    config: str = Field(alias="model_config")
    mode: Mode | None = None
    schema_passing: Passing | None = None


class _OfModels(_Cases):
    schema_passing: Passing = "prompt_injection"
    models: list[_Contender] = Field(min_length=1)


class _OfPassing(_Cases):
    config: str = Field(alias="model_config")


def compare_models(file: PathLike, schemas: Sequence[Any], out: Outdir, mode: Mode | None) -> str | None:
    batch = checked(_OfModels, read_json(file), file)
    configs = [
        ModelConfig(beside(file, model.config), mode or model.mode or batch.mode) for model in batch.models
    ]
    for config in configs:
        config.choose()  # a wrong path shows now, not an hour in
    summaries, all_records = [], []
    for model, config in zip(batch.models, configs, strict=True):
        passing = model.schema_passing or batch.schema_passing
        records = [r | {"model_id": model.id} for r in _run(batch, config, passing, schemas, out, model.id)]
        free_all()
        about = {
            "id": model.id,
            "model_id": model.id,
            "label": model.label or model.id,
            "series": model.series,
        }
        figures = summary_of(records)
        about |= {"model_config": str(config.path), "mode": config.mode, "schema_passing": passing}
        summaries.append(about | figures | {"success_rate": figures["tool_call_success_rate"]})
        all_records += records
    totals = {"total_models": len(summaries), "total_cases": len(batch.cases)}
    out.write_json(
        name := "batch_tool_call_eval_report.json",
        totals | {"models": summaries, "case_records": all_records},
    )
    out.write(
        "batch_tool_call_eval_summary.md",
        "# Tool calls by model\n\n" + table(summaries, ("label", "mode", *_COLUMNS)),
    )
    return out.path(name)


def compare_schema_passing(
    file: PathLike, schemas: Sequence[Any], out: Outdir, mode: Mode | None
) -> str | None:
    batch = checked(_OfPassing, read_json(file), file)
    config = ModelConfig(beside(file, batch.config), mode or batch.mode)
    records = {
        way: _run(batch, config, way, schemas, out, way) for way in ("prompt_injection", "native_tools")
    }
    summaries = [
        {"schema_passing": way, "mode": config.mode, **summary_of(made)} for way, made in records.items()
    ]
    pairs = [
        {
            "case_id": one["case_id"],
            "same_tool_calls": one["predicted_tool_calls"] == other["predicted_tool_calls"],
            "prompt_injection": one,
            "native_tools": other,
        }
        for one, other in zip(*records.values(), strict=True)
    ]
    gain = round(summaries[1]["tool_call_success_rate"] - summaries[0]["tool_call_success_rate"], 4)
    comparison = {
        "better": "native_tools" if gain > 0 else "prompt_injection" if gain < 0 else "tie",
        "native_minus_injection_success_rate": gain,
        "same_tool_calls_count": sum(pair["same_tool_calls"] for pair in pairs),
        "fallback_count": sum(record["fallback_to_prompt_injection"] for record in records["native_tools"]),
    }
    report = {
        "total_cases": len(pairs),
        "summary_by_schema_passing": summaries,
        "comparison_summary": comparison,
    }
    out.write_json(name := "schema_passing_batch_report.json", report | {"case_pairs": pairs})
    out.write(
        "schema_passing_batch_summary.md",
        "# Tool calls by schema passing\n\n" + table(summaries, ("schema_passing", "mode", *_COLUMNS)),
    )
    return out.path(name)


def record_of(result: Json, expected: Sequence[ExpectedCall], exact_args: bool, started: float) -> Json:
    """Under a plan, the calls are those that its steps made."""
    planned = [(r["selected_tool"], r["input"]) for r in result["task_results"] or () if r["selected_tool"]]
    made = [(call["name"], call["args"]) for call in result["ai_message"]["tool_calls"]]
    calls, metadata = (
        [{"name": name, "args": args} for name, args in planned or made],
        result["schema_metadata"],
    )
    return {
        "expected_tool_calls": [call.model_dump() for call in expected],
        "predicted_tool_calls": calls,
        "content": result["ai_message"]["content"],
        "error": result["error"],
        **score(expected, calls, result["status"] == "success", exact_args),
        **{f"{name}_tokens": metadata[f"{name}_token_count"] for name in ("input", "output", "total")},
        "fallback_to_prompt_injection": metadata["fallback_to_prompt_injection"],
        "latency_ms": milliseconds_since(started),
    }


def summary_of(records: Sequence[Json], scores: Iterable[str] = _SCORES) -> Json:
    costs = ("input_tokens", "output_tokens", "total_tokens", "latency_ms")
    return {"total_cases": len(records), **rates(records, scores), **averages(records, costs)}


def table(rows: Iterable[Json], columns: Sequence[str]) -> str:
    def cell(value: object) -> str:
        return "-" if value is None else re.sub(r"([|<\\])", r"\\\1", " ".join(str(value).split()))

    lines = [columns, ["---"] * len(columns), *([cell(row[name]) for name in columns] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _run(
    batch: _Cases, config: ModelConfig, passing: str, schemas: Sequence[Any], out: Outdir, name: str
) -> list[Json]:
    records = []
    for case in batch.cases:
        messages = [
            {"role": "system", "content": batch.system_prompt},
            {"role": "user", "content": case.user},
        ]
        folder, started = out.path(f"case_outputs/{_safe(name)}/{_safe(case.id)}"), time.perf_counter()
        result = generate_ai_message(
            config.path,
            messages,
            schemas,
            config.mode,
            folder,
            schema_passing=passing,
            planning=batch.planning,
        )
        about = {"case_id": case.id, "user": case.user, "schema_passing": passing, "output_dir": folder}
        records.append(about | record_of(result, case.expected, batch.exact_args, started))
    return records


def _safe(name: str) -> str:
    return re.sub(r"[^\w.-]|^\.", "_", name)[:100] or "_"
