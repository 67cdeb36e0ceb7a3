"""Runs all five modules on one input, and writes a report."""

from pathlib import Path

from smalti.course.b1 import CONFIG_FLAGS, add_run_flags, run_from
from smalti.course.files import InputError, Json, Outdir, read_json
from smalti.course.script import parser_for, run_script


def main() -> int:
    parser = parser_for(__doc__, "--input", *CONFIG_FLAGS, "--outdir")
    add_run_flags(parser)
    flags = parser.parse_args()

    def work() -> str | None:
        given, out = read_json(flags.input), Outdir(flags.outdir)
        if not isinstance(given, dict) or given.get("execution_mode") == "fixture":
            raise InputError(f"{flags.input} should be one integrated run. Give a batch or a fixture to B1.")
        out.write("demo_report.md", _report(run_from(flags)))
        return out.path("demo_report.md")

    return run_script(work)


def _report(result: Json) -> str:
    folder, trace = Path(result["trace_path"]).parent, read_json(result["trace_path"])
    raw = read_json(folder / "llm_calls/llm_call_001_raw_model_output.json")
    facts = {
        "Conversation": result["conversation_id"],
        "Status": result["status"],
        "Model": raw["model"],
        "Role sequence": " → ".join(message["role"] for message in read_json(result["messages_path"])),
        "Tool rounds": trace["tool_rounds_used"],
        "Model calls": trace["llm_call_count"],
        "Memory count": len(result["selected_memory"]["selected_memory_docs"]),
        "Tool count": len(read_json(folder / "tools_schema.json")),
    }
    files = {
        "demo_report.md",
        *(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()),
    }
    parts = [
        "# Full demo report",
        "\n".join(f"- {name}: `{value}`" for name, value in facts.items()),
        f"## Final answer\n\n{result['final_answer']}",
        "## Files\n\n" + "\n".join(f"- `{name}`" for name in sorted(files)),
    ]
    return "\n\n".join(parts) + "\n"
