"""B3: exports the tools' schemas, and runs calls."""

from pathlib import Path
from typing import Any, get_args

from smalti.agent.agent import TOOL_SECONDS
from smalti.course.call_log import CALL_LOG, log_call, write_statistics
from smalti.course.files import InputError, Json, Outdir, PathLike, read_json
from smalti.course.formats import exported, written_call
from smalti.course.schema_audit import ISSUE_KINDS
from smalti.course.schema_experiment import run_experiment
from smalti.course.script import parser_for, run_script
from smalti.course.tools_config import SchemaSource, Toolset
from smalti.files.state import file_state
from smalti.messages import ToolSchema
from smalti.system.concurrency import in_background
from smalti.tools import Facts, Tool, ToolCache, Workspace, execute


class _Cache(ToolCache):
    latest_key: str | None = None

    def key(self, tool: Tool, arguments: Json, workspace: Workspace) -> str:
        """A student's skill does not say which arguments are files, so each one that is counts."""
        texts = [value for value in arguments.values() if isinstance(value, str)]
        states = [file_state(workspace.resolve(text)) for text in texts if workspace.has_file(text)]
        self.latest_key = super().key(tool, arguments | {" files": states}, workspace)
        return self.latest_key


def get_tools_schema(
    tools_config: PathLike,
    toolset: str | None = None,
    outdir: PathLike | None = None,
    schema_source: SchemaSource = "config",
) -> list[ToolSchema]:
    chosen, out = Toolset(tools_config, toolset), Outdir(outdir)
    out.write_json("tool_schema_audit.json", {"tools": chosen.audit()})
    return export_schemas(chosen, out, schema_source)


def export_schemas(toolset: Toolset, out: Outdir, source: SchemaSource = "config") -> list[ToolSchema]:
    schemas = toolset.schemas(source)
    issues = [sum(len(audit[kind]) for kind in ISSUE_KINDS) for audit in toolset.audit()]
    summary = {
        "tools_checked": len(issues),
        "tools_with_issues": sum(map(bool, issues)),
        "issue_count": sum(issues),
    }
    report = {
        "status": "success",
        "toolset": toolset.name,
        "tool_count": len(schemas),
        "tools": list(toolset.tools),
    }
    out.write_json("tools_schema.json", schemas)
    out.write_json(
        "tool_schema_report.json", report | {"schema_source": source, "schema_audit_summary": summary}
    )
    return schemas


def execute_tool_calls(
    tool_calls: Any,
    tools_config: PathLike,
    toolset: str | None = None,
    outdir: PathLike | None = None,
    *,
    recovery: bool = True,
    cache: bool = True,
    cache_dir: PathLike | None = None,
) -> list[Json]:
    """One ToolMessage for each call, in order. `tool_calls` is a list, or an object that has one."""
    calls = _calls_in(tool_calls, "tool_calls")
    chosen, out = Toolset(tools_config, toolset), Outdir(outdir)
    facts = Facts(chosen.workspace(out.folder), chosen.tools)
    folder = (Path(cache_dir).resolve() if cache_dir else out.path("tool_cache")) if cache else None

    async def run_all() -> list[Json]:
        messages = []
        for position, given in enumerate(calls, 1):
            call, kept = written_call(given, position), _Cache(folder) if folder else None
            message = await execute(*call, facts, cache=kept, timeout=TOOL_SECONDS, repair=recovery)
            cached_as = {"cache_folder": kept.folder, "cache_key": kept.latest_key} if kept else {}
            log_call(out, chosen.name, message, call.args, recovery=recovery, **cached_as)  # type: ignore[arg-type]
            messages.append(exported(message))
        return messages

    with in_background(run_all()) as outcome:
        messages = outcome.result()
    out.write_json("tool_messages.json", messages)
    if out.folder:
        (out.folder / CALL_LOG).touch()
        write_statistics(out.folder / CALL_LOG, out)
    return messages


def _calls_in(given: Any, source: PathLike) -> list[Any]:
    calls = given.get("tool_calls") if isinstance(given, dict) else given
    if not isinstance(calls, list):
        raise InputError(f"{source} should be a list of calls, or an object with one as its tool_calls.")
    return calls


def main() -> int:
    parser = parser_for(__doc__, "--tools_config", "--outdir")
    parser.add_argument("--toolset", metavar="NAME", help="By default, the config's.")
    actions = parser.add_mutually_exclusive_group(required=True)
    actions.add_argument("--export_schema", action="store_true")
    parser.add_argument("--schema_source", choices=get_args(SchemaSource), default="config")
    needs = {"execute": "tool_calls", "stats_report": "stats_from", "schema_experiment": "experiment_batch"}
    for action, file in needs.items():
        actions.add_argument(f"--{action}", action="store_true", help=f"It needs --{file}.")
        parser.add_argument(f"--{file}", metavar="FILE")
    parser.add_argument("--disable_recovery", action="store_true")
    parser.add_argument("--disable_cache", action="store_true")
    parser.add_argument("--cache_dir", metavar="DIR", help="By default, tool_cache in the output folder.")
    flags = parser.parse_args()
    for action, file in needs.items():
        if getattr(flags, action) and not getattr(flags, file):
            parser.error(f"--{action} needs --{file}")

    def work() -> str | None:
        out, config = Outdir(flags.outdir), flags.tools_config
        if flags.export_schema:
            get_tools_schema(config, flags.toolset, out.folder, flags.schema_source)
            return out.path("tools_schema.json")
        if flags.execute:
            calls = _calls_in(read_json(flags.tool_calls), flags.tool_calls)
            options = {"recovery": not flags.disable_recovery, "cache": not flags.disable_cache}
            execute_tool_calls(calls, config, flags.toolset, out.folder, cache_dir=flags.cache_dir, **options)
            return out.path("tool_messages.json")
        toolset = Toolset(config, flags.toolset)
        if flags.stats_report:
            write_statistics(flags.stats_from, out)
            return out.path("tool_stats_report.json")
        run_experiment(flags.experiment_batch, toolset, out)
        return out.path("schema_accuracy_report.json")

    return run_script(work)
