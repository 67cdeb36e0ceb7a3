"""`smalti eval`"""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from smalti.cli import options
from smalti.cli.failures import INTERRUPTED
from smalti.errors import UsageError

if TYPE_CHECKING:
    from smalti.evaluation import Evaluation, Outcome
    from smalti.evaluation.runner import Job
    from smalti.evaluation.tasks import Case
    from smalti.messages import Calling
    from smalti.models import Model
    from smalti.scale import Worker


def evaluate(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Tasks as JSON lines, or the wheel of bfcl-eval.")
    ],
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
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only the tasks of this kind, level or folder. May be repeated."),
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the first N tasks.")] = None,
    toolset: options.Toolset = None,
    functions: options.Functions = None,
    mcp: options.McpFiles = None,
    max_steps: options.MaxSteps = None,
    plan: Annotated[bool, typer.Option("--plan", help="Plan each task first.")] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start again, even after an interruption.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also save the report as JSON.")] = None,
    concurrency: options.Concurrency = None,
    ray: options.RayAddress = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Run a task set and count right, wrong and declined answers. It goes on after an interruption.

    Example: smalti eval tasks.jsonl -m smol --calling guided --calling prompted
    """
    from smalti.cli.terminal import print_json
    from smalti.evaluation import load_bfcl, load_tasks, summarise
    from smalti.evaluation.archive import keep_report
    from smalti.messages import to_json

    every: Sequence[Case] = load_bfcl(file) if file.suffix.lower() == ".whl" else load_tasks(file)
    if only and not (every := [task for task in every if {task.kind, task.level, task.folder} & {*only}]):
        raise UsageError(f"{file} has no task whose kind, level or folder is {' or '.join(only)}.")
    tasks = [task for task in every if language in (None, task.language)][:limit]
    if not tasks:
        raise UsageError(f"{file} has no task in the language {language!r}. The languages are en and zh.")
    if out and (out.is_dir() or not out.parent.is_dir()):
        raise UsageError(f"The report cannot be saved as {out}. Name a file in a folder that exists.")
    folder = workspace or file.parent / "workspace"
    flags = _Flags(
        [str(Path(name).absolute()) if Path(name).exists() and ray else name for name in models or ()],
        base_url,
        [choice.value for choice in callings or ()],
        folder.expanduser().absolute() if workspace or folder.is_dir() else None,
        toolset,
        [path.absolute() for path in functions or ()],
        [path.absolute() for path in mcp or ()],
        max_steps,
        plan,
        concurrency or 1,
        yes,
    )
    with flags.evaluation(tasks) as evaluation:
        evaluation.tasks = tasks = _with_their_tools(tasks, evaluation)
        running = evaluation.run(fresh=fresh, ray_address=ray, setup=flags.worker if ray else None)
        outcomes = _with_progress(running, len(tasks) * len(evaluation.contenders))
    place = {task.id: number for number, task in enumerate(tasks)}
    report = summarise(evaluation.contenders, sorted(outcomes, key=lambda outcome: place[outcome.task]))
    if as_json:
        print_json(report)
    else:
        _print_report(report["results"])
    if out:
        out.write_text(to_json(report, indent=2) + "\n", encoding="utf-8")
    keep_report(report, "/".join(file.resolve().parts[-2:]))


@dataclass(frozen=True)
class _Flags:
    """All that a cluster's node needs to build the same evaluation."""

    models: list[str]
    base_url: str | None
    callings: list["Calling | None"]
    workspace: Path | None
    toolset: str | None
    functions: list[Path]
    mcp: list[Path]
    max_steps: int | None
    plan: bool
    concurrency: int
    yes: bool

    @contextlib.contextmanager
    def evaluation(self, tasks: Sequence["Case"]) -> Iterator["Evaluation"]:
        from smalti.agent import allow_all, refuse_all
        from smalti.agent.agent import MAX_STEPS
        from smalti.agent.routing import open_model
        from smalti.cli.toolbox import chosen_tools, servers_in
        from smalti.evaluation import Contender, Evaluation
        from smalti.tools import Workspace

        files = Workspace(self.workspace) if self.workspace else None
        with (
            contextlib.redirect_stdout(sys.stderr),
            chosen_tools(self.toolset, self.functions, servers_in(self.mcp), Path()) as tools,
        ):
            contenders = [
                Contender(model, calling or _calling_of(model))
                for model in [open_model(name, self.base_url) for name in self.models or [""]]
                for calling in self.callings or [None]
            ]
            approve, steps = allow_all if self.yes else refuse_all, self.max_steps or MAX_STEPS
            yield Evaluation(tasks, contenders, tools, files, steps, approve, self.plan, self.concurrency)

    @contextlib.contextmanager
    def worker(self) -> Iterator["Worker[Job, Outcome]"]:
        with self.evaluation(()) as evaluation:
            yield evaluation.worker()


def _with_their_tools(tasks: Sequence["Case"], evaluation: "Evaluation") -> list["Case"]:
    from smalti.cli.terminal import note
    from smalti.evaluation import Task
    from smalti.tools import Tool

    offered = {Tool.of(source).name for source in evaluation.tools}
    lacking = {task.id: {*(task.tools or ())} - offered for task in tasks if isinstance(task, Task)}
    able = [task for task in tasks if not lacking.get(task.id)]
    advice = f"Give --functions with {', '.join(sorted(set().union(*lacking.values())))}."
    if not able:
        raise UsageError(f"The tasks need tools that are not here. {advice}")
    if len(able) < len(tasks):
        note(f"{len(tasks) - len(able)} task(s) are left out for lack of their tools. {advice}", "yellow")
    return able


def _with_progress(running: Iterator["Outcome"], total: int) -> list["Outcome"]:
    from smalti.cli.terminal import counting, note, one_line

    outcomes = []
    with counting("Tasks", total) as advance:
        try:
            for outcome in running:
                outcomes.append(outcome)
                advance()
                if not outcome.solved or not sys.stderr.isatty():
                    verdict = "solved" if outcome.solved else f"{outcome.verdict}, run {outcome.run_id}"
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
    trust = [
        scores("solved", results),
        *([verdict, *(result[verdict] for result in results)] for verdict in ("wrong", "declined")),
        ["checked, and right", *(f"{result['checked_right']}/{result['checked']}" for result in results)],
    ]
    print_table(header, trust, *groups, costs)


def _calling_of(model: "Model") -> "Calling | None":
    from smalti.agent import Router
    from smalti.system.concurrency import in_background

    if isinstance(model, Router):
        return None
    with in_background(model.find_calling()) as calling:  # a cluster's node already runs a loop
        return calling.result()
