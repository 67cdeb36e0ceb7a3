"""`smalti eval`"""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from smalti.cli import options
from smalti.cli.failures import INTERRUPTED
from smalti.errors import UsageError

if TYPE_CHECKING:
    from smalti.evaluation import Evaluation, Outcome


def evaluate(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Tasks, one JSON object on each line.")],
    models: Annotated[
        list[str] | None,
        typer.Option("--model", "-m", metavar="MODEL", help=f"{options.MODEL_HELP} May be repeated."),
    ] = None,
    base_url: options.BaseUrl = None,
    callings: Annotated[
        list[options.CallingChoice] | None, typer.Option("--calling", help="A strategy. May be repeated.")
    ] = None,
    workspace: Annotated[
        Path | None,
        typer.Option("--workspace", "-w", metavar="FOLDER", help="By default, `workspace` beside FILE."),
    ] = None,
    language: Annotated[
        str | None, typer.Option(metavar="en|zh", help="Only the tasks in this language.")
    ] = None,
    toolset: options.Toolset = None,
    functions: options.Functions = None,
    mcp: options.McpFiles = None,
    max_steps: options.MaxSteps = None,
    plan: Annotated[bool, typer.Option("--plan", help="Plan each task first.")] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start again, even after an interruption.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also save the report as JSON.")] = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Run a task set and report how many were solved. An interrupted evaluation goes on where it stopped.

    Example: smalti eval tasks.jsonl -m smol --calling guided --calling prompted
    """
    from smalti.agent import Router, allow_all, refuse_all
    from smalti.agent.agent import MAX_STEPS
    from smalti.agent.routing import open_model
    from smalti.cli.terminal import print_json
    from smalti.cli.toolbox import chosen_tools, servers_in
    from smalti.evaluation import Contender, Evaluation, load_tasks, summarise
    from smalti.evaluation.archive import keep_report
    from smalti.messages import Calling, to_json
    from smalti.tools import Workspace

    tasks = [task for task in load_tasks(file) if language in (None, task.language)]
    if not tasks:
        raise UsageError(f"{file} has no task in the language {language!r}. The languages are en and zh.")
    if out and (out.is_dir() or not out.parent.is_dir()):
        raise UsageError(f"The report cannot be saved as {out}. Name a file in a folder that exists.")
    chosen: list[Calling | None] = [choice.value for choice in callings or ()]
    folder = workspace or file.parent / "workspace"
    files = Workspace(folder) if workspace or folder.is_dir() else None
    with (
        contextlib.redirect_stdout(sys.stderr),
        chosen_tools(toolset, functions, servers_in(mcp), Path()) as tools,
    ):
        contenders = [
            Contender(model, calling or (None if isinstance(model, Router) else model.calling))
            for model in [open_model(name, base_url) for name in models or [""]]
            for calling in chosen or [None]
        ]
        approve = allow_all if yes else refuse_all
        evaluation = Evaluation(tasks, contenders, tools, files, max_steps or MAX_STEPS, approve, plan)
        outcomes = _run_with_progress(evaluation, fresh)
    report = summarise(contenders, outcomes)
    if as_json:
        print_json(report)
    else:
        _print_report(report["results"])
    if out:
        out.write_text(to_json(report, indent=2) + "\n", encoding="utf-8")
    keep_report(report, "/".join(file.resolve().parts[-2:]))


def _run_with_progress(evaluation: "Evaluation", fresh: bool) -> list["Outcome"]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from smalti.cli.terminal import note, one_line

    outcomes = []
    total = len(evaluation.tasks) * len(evaluation.contenders)
    console = Console(stderr=True)
    with Progress(
        *Progress.get_default_columns(), MofNCompleteColumn(), console=console, refresh_per_second=1
    ) as bar:
        job = bar.add_task("Tasks", total=total)
        try:
            for outcome in evaluation.run(fresh=fresh):
                outcomes.append(outcome)
                bar.advance(job)
                if not outcome.solved or not console.is_terminal:
                    verdict = "solved" if outcome.solved else f"missed, run {outcome.run_id}"
                    said = one_line(outcome.answer or outcome.status, 80)
                    note(f"[{len(outcomes)}/{total}] {outcome.task} ({verdict}): {said}")
        except KeyboardInterrupt:
            note(f"Stopped after {len(outcomes)} of {total}. The same command goes on from here.", "yellow")
            raise typer.Exit(INTERRUPTED) from None
    return outcomes


def _print_report(results: list[dict[str, Any]]) -> None:
    from smalti.cli.terminal import print_table
    from smalti.evaluation.report import GROUPINGS

    def scores(label: str, entries: list[dict[str, Any]]) -> list[str]:
        return [label, *(f"{entry['solved']}/{entry['total']}" for entry in entries)]

    groups = [
        [
            scores(f"{by}: {name}", [result[f"by_{by}"][name] for result in results])
            for name in results[0][f"by_{by}"]
        ]
        for by in GROUPINGS
    ]
    usages = [result["usage"] for result in results]
    costs = [
        ["seconds", *(result["seconds"] for result in results)],
        ["tokens read", *(usage["prompt_tokens"] - usage["cached_tokens"] for usage in usages)],
        ["tokens cached", *(usage["cached_tokens"] for usage in usages)],
        ["tokens written", *(usage["completion_tokens"] for usage in usages)],
    ]
    header = ["", *(f"{result['model']}\n{result['calling'] or ''}" for result in results)]
    print_table(header, [scores("solved", results)], *groups, costs)
