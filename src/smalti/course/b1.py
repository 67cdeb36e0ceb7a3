"""B1: runs the agent on a request, on several turns, or on a batch."""

import argparse
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from smalti.course.files import InputError, Json, Outdir, PathLike, checked, milliseconds_since, read_json
from smalti.course.runtime import Configs, Conversation
from smalti.course.runtime_input import RuntimeInput
from smalti.course.script import MODES, parser_for, run_script
from smalti.memory.layout import digest_of
from smalti.messages import to_json

CONFIG_FLAGS = ("--tools_config", "--memory_config", "--model_config")
_BATCH_FILE = "batch_results.json"


def run_agent(
    input_path: PathLike,
    tools_config: PathLike | None = None,
    memory_config: PathLike | None = None,
    model_config: PathLike | None = None,
    outdir: PathLike | None = None,
    llm_mode: str | None = None,
    *,
    resume: bool = False,
    say: Callable[[str], None] = lambda line: None,
) -> Json:
    """For an input that is an array, it gives what `batch_results.json` holds."""
    given, configs, out = (
        read_json(input_path),
        Configs(tools_config, memory_config, model_config, llm_mode),
        Outdir(outdir),
    )

    def converse(task: Any, out: Outdir) -> Json:
        return Conversation(
            checked(RuntimeInput, task, input_path), input_path, configs, out, resume, say
        ).hold()

    if not isinstance(given, list):
        return converse(given, out)
    if not given:
        raise InputError(f"{input_path} is a batch with no task.")
    if any(isinstance(task, dict) and task.get("execution_mode") != "fixture" for task in given):
        configs.check()
    return _run_batch(given, converse, out, resume)


def _run_batch(tasks: list[Any], converse: Callable[[Any, Outdir], Json], out: Outdir, resume: bool) -> Json:
    started, results = time.perf_counter(), list[Json]()
    earlier = (
        read_json(file)["results"]
        if resume and (file := out.path(_BATCH_FILE)) and Path(file).exists()
        else []
    )
    for number, task in enumerate(tasks, 1):
        name = str((task.get("conversation_id") if isinstance(task, dict) else None) or f"task_{number:03}")
        folder = re.sub(r"[^\w.-]|^\.", "_", name)[:100]
        if any(result["outdir"] == out.path(folder) for result in results):
            folder = f"{folder}_{number}"
        begun, entry = (
            time.perf_counter(),
            {"conversation_id": name, "outdir": out.path(folder), "input_hash": digest_of(to_json(task))},
        )
        if not (done := [r for r in earlier if r["status"] == "success" and r.items() >= entry.items()]):
            try:
                outcome: Json = {"status": converse(task, out.below(folder))["status"]}
            except Exception as error:  # one failure does not stop the rest
                outcome = {"status": "error", "error": {"type": type(error).__name__, "message": str(error)}}
            done = [entry | outcome | {"elapsed_ms": milliseconds_since(begun)}]
        results.append(done[0])
        succeeded = sum(result["status"] == "success" for result in results)
        counts = {"total": len(tasks), "success": succeeded, "error": len(results) - succeeded}
        report = counts | {"total_elapsed_ms": milliseconds_since(started), "results": results}
        out.write_json(_BATCH_FILE, report)
    return report


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--llm_mode", choices=MODES, help="By default, the model config's.")
    parser.add_argument("--resume", action="store_true", help="Go on from the output folder's checkpoint.")


def run_from(flags: argparse.Namespace) -> Json:
    configs = flags.tools_config, flags.memory_config, flags.model_config
    return run_agent(
        flags.input,
        *configs,
        flags.outdir,
        flags.llm_mode,
        resume=flags.resume,
        say=lambda line: print(line, flush=True),
    )


def main() -> int:
    parser = parser_for(__doc__, "--input", "--outdir")
    for flag in CONFIG_FLAGS:
        parser.add_argument(flag, metavar="FILE", help="For an integrated run.")
    add_run_flags(parser)
    flags = parser.parse_args()
    return run_script(
        lambda: run_from(flags).get("final_answer_path") or Outdir(flags.outdir).path(_BATCH_FILE)
    )
