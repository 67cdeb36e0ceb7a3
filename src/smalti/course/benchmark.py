"""`test_tool_call.py` and `test_plan_execute.py`."""

import sys
import time
from argparse import Namespace
from collections.abc import Callable
from operator import itemgetter

from smalti.course import project
from smalti.course.b4 import generate_ai_message
from smalti.course.evaluations import record_of, summary_of, table
from smalti.course.files import Json, Outdir, checked, read_json
from smalti.course.model_config import ModelConfig
from smalti.course.script import MODES, parser_for, run_script
from smalti.evaluation.calls import ExpectedCall
from smalti.evaluation.figures import grouped

_SCORES = ("parse_success", "tool_called", "tool_name_success", "tool_call_success")
_COLUMNS = ("total_cases", *(f"{name}_rate" for name in _SCORES), "avg_output_tokens", "avg_latency_ms")
_PLAN_CASES = ("messages_simple_task", "messages_no_tool_but_require_multi_tool", "messages_chicken_rabbit")


def try_tool_calls() -> int:
    return _main(
        "Tries 5 tools at 5 levels of directness, on small and then on large.", "benchmark", _tool_calls
    )


def try_plans() -> int:
    return _main("Writes a plan for each of three requests, and carries it out.", "plan_execute", _plans)


def _main(description: str, folder: str, work: Callable[[ModelConfig, Outdir], str | None]) -> int:
    parser = parser_for(description)
    parser.add_argument("--mode", choices=MODES, help="By default, the config's.")
    parser.add_argument("--model_config", metavar="FILE", default=project.path("configs/model.yaml"))
    parser.add_argument("--outdir", metavar="DIR", default=project.path(f"outputs/B4_llm/{folder}"))
    flags: Namespace = parser.parse_args()
    return run_script(lambda: work(ModelConfig(flags.model_config, flags.mode), Outdir(flags.outdir)))


def _sample(name: str) -> list[Json]:
    return list(read_json(project.path(f"data/messages/{name}.json")))


def _tool_calls(config: ModelConfig, out: Outdir) -> str | None:
    cases_file, schemas = project.path("data/messages/tool_call_cases.json"), _sample("tools_schema_basic")
    cases = checked(dict[str, ExpectedCall], read_json(cases_file), cases_file)
    models = {profile: config.choose(profile).model.name for profile in ("small", "large")}
    records = []
    for profile, model in models.items():
        for name, expected in cases.items():
            started, folder = time.perf_counter(), out.path(f"{profile}/{name}")
            result = generate_ai_message(
                config.path, _sample(name), schemas, config.mode, folder, model_profile=profile
            )
            record = record_of(result, [expected], False, started)
            about = {
                "case": name,
                "model": profile,
                "model_name": model,
                "tool": expected.name,
                "level": name.rpartition("_")[2],
            }
            records.append(about | record | {"tool_called": bool(record["predicted_tool_calls"])})
            print(
                f"{profile} {name}: {[call['name'] for call in record['predicted_tool_calls']]}",
                file=sys.stderr,
            )
        config.free_small()
    summary: Json = {"mode": config.mode, "models": models, "overall": summary_of(records, _SCORES)}
    parts = [
        f"# Tool calls\n\nMode: {config.mode}. small: {models['small']}. large: {models['large']}.\n",
        table([summary["overall"]], _COLUMNS),
    ]
    for key in ("model", "tool", "level"):
        groups = grouped(records, itemgetter(key))
        summary[f"by_{key}"] = {name: summary_of(members, _SCORES) for name, members in groups.items()}
        parts += [
            f"## By {key}\n",
            table(({key: g} | s for g, s in summary[f"by_{key}"].items()), (key, *_COLUMNS)),
        ]
    out.write_json("full_results.json", records)
    out.write_json("summary.json", summary)
    out.write("summary.md", "\n".join(parts))
    return out.path("summary.json")


def _plans(config: ModelConfig, out: Outdir) -> str | None:
    cases, schemas = [], _sample("tools_schema_basic")
    for name in _PLAN_CASES:
        for stage in ("plan", "execute"):
            result = generate_ai_message(
                config.path, _sample(name), schemas, config.mode, out.path(name), plan_and_execute=stage
            )
            print(f"{name}, {stage}:\n{result['ai_message']['content']}\n")
        statuses = [task["status"] for task in result["task_results"]]
        cases.append(
            {
                "case": name,
                "steps": result["plan"]["steps"],
                "statuses": statuses,
                "answer": result["ai_message"]["content"],
            }
        )
    out.write_json("summary.json", {"mode": config.mode, "cases": cases})
    return out.path("summary.json")
