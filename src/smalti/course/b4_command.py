"""B4: asks the model for one AIMessage, has it plan, or compares models on a batch of cases."""

from argparse import Namespace
from typing import Any

from smalti.course.b4 import CHOICES, generate_ai_message
from smalti.course.described_tool import tools_in
from smalti.course.evaluations import compare_models, compare_schema_passing
from smalti.course.files import Json, Outdir, read_json
from smalti.course.formats import messages_from
from smalti.course.script import MODES, parser_for, run_script

_PASSED_ON = (*CHOICES, "tools_config", "use_native_tools", "toolset", "expert_config_path")


def main() -> int:
    parser = parser_for(__doc__, "--tools_schema", "--outdir")
    for flag in ("--model_config", "--messages", "--tools_config"):
        parser.add_argument(flag, metavar="FILE")
    parser.add_argument("--expert_config_path", "--expert_config", metavar="FILE")
    parser.add_argument("--mode", choices=MODES)
    parser.add_argument("--toolset", metavar="NAME")
    parser.add_argument("--use_native_tools", action="store_true")
    for name, choices in CHOICES.items():
        parser.add_argument(f"--{name}", choices=list(filter(None, choices)), default=choices[0])
    actions = parser.add_mutually_exclusive_group()
    actions.add_argument("--compare_schema_passing", action="store_true")
    actions.add_argument("--batch_eval", metavar="FILE")
    actions.add_argument("--schema_passing_batch_eval", metavar="FILE")
    flags = parser.parse_args()
    if not (flags.batch_eval or flags.schema_passing_batch_eval):
        for name in ("model_config", "messages", "mode"):
            if not getattr(flags, name):
                parser.error(f"--{name} is required")
    return run_script(lambda: _work(flags))


def _work(flags: Namespace) -> str | None:
    schemas, out = read_json(flags.tools_schema), Outdir(flags.outdir)
    tools = tools_in(schemas, flags.tools_schema)
    if flags.batch_eval:
        return compare_models(flags.batch_eval, schemas, out, flags.mode)
    if flags.schema_passing_batch_eval:
        return compare_schema_passing(flags.schema_passing_batch_eval, schemas, out, flags.mode)
    messages = read_json(flags.messages)
    messages_from(messages, flags.messages, tools)  # here, an error can name the file
    options = {name: getattr(flags, name) for name in _PASSED_ON}

    def generate(stem: str | None = None, **changes: Any) -> Json:
        return generate_ai_message(
            flags.model_config, messages, schemas, flags.mode, out.folder, stem, **options | changes
        )

    if not flags.compare_schema_passing:
        generate()
        return out.path("ai_message.json")
    comparison = [
        _row(way, generate(way, schema_passing=way, use_native_tools=False))
        for way in CHOICES["schema_passing"]
    ]
    injected, native = comparison
    counts = [row["input_token_count"] for row in comparison]
    summary = {
        "both_succeeded": injected["status"] == native["status"] == "success",
        "same_tool_names": injected["tool_names"] == native["tool_names"],
        "native_tools_applied": native["native_tools_applied"],
        "input_token_difference": None if None in counts else counts[1] - counts[0],
    }
    out.write_json(
        "schema_passing_report.json", {"mode": flags.mode, "comparison": comparison, "summary": summary}
    )
    return out.path("schema_passing_report.json")


def _row(way: str | None, result: Json) -> Json:
    names = [call["name"] for call in result["ai_message"]["tool_calls"]]
    outcome = {key: result[key] for key in ("status", "error", "ai_message")}
    return {
        "schema_passing": way,
        **outcome,
        "tool_call_count": len(names),
        "tool_names": names,
        **result["schema_metadata"],
    }
