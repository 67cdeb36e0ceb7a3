"""`smalti batch`"""

import contextlib
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from smalti.cli import options
from smalti.cli.failures import FAILED, INTERRUPTED
from smalti.cli.recipe import Recipe, with_agent_flags
from smalti.errors import UsageError

if TYPE_CHECKING:
    from smalti.agent import Agent
    from smalti.batch import Ledger, Result, Row
    from smalti.scale import Worker

_FAILURES_SHOWN = 20


@with_agent_flags
def batch(
    recipe: Recipe,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Requests, as JSON lines or as a table.")],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="FILE", help="The results. By default, NAME.results.jsonl."),
    ] = None,
    column: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Where the requests stand. By default, `prompt` or a name like it."
        ),
    ] = None,
    base_url: options.BaseUrls = None,
    concurrency: options.Concurrency = None,
    ray: options.RayAddress = None,
    as_json: options.Json = False,
) -> None:
    """Answer a file of requests, several at once. The same command again does only what is missing.

    Example: smalti batch questions.csv -w papers --out answers.jsonl
    """
    from smalti.batch import answer, fault_of, open_ledger, read_rows
    from smalti.cli.terminal import note, print_json
    from smalti.scale import open_pool, spread

    out = out or file.with_name(f"{file.stem}.results.jsonl")
    if (out.exists() and not out.is_file()) or not out.parent.is_dir() or out.resolve() == file.resolve():
        raise UsageError(f"The results cannot be saved as {out}. Name another file, in a folder that exists.")
    with open_ledger(read_rows(file, column), out) as ledger:
        if ledger.done < ledger.total:
            with open_pool(partial(worker, recipe, base_url or [None], concurrency, answer), ray) as pool:
                keep(spread(ledger.missing(), pool, fault_of), ledger, "Requests")
        statuses = ledger.statuses()
    if as_json:
        print_json(
            {"results": str(out), "total": ledger.total, "done_before": ledger.done, "statuses": statuses}
        )
    note(
        f"{', '.join(f'{count:,} {status}' for status, count in statuses.items())}. The results are in {out}."
    )
    if statuses.keys() != {"success"}:
        raise typer.Exit(FAILED)


def keep(results: Iterator["Result"], ledger: "Ledger", what: str) -> None:
    from smalti.cli.terminal import counting, note, one_line

    failures = 0
    try:
        with counting(what, ledger.total, ledger.done) as advance:
            for result in results:
                ledger.add(result)
                advance()
                if result.status != "success" and (failures := failures + 1) <= _FAILURES_SHOWN:
                    note(one_line(f"{result.id}: {result.status}. {result.error}", 200), "yellow")
    except KeyboardInterrupt:
        note("Stopped. The same command goes on from here.", "yellow")
        raise typer.Exit(INTERRUPTED) from None
    finally:
        ledger.tidy()


@contextlib.contextmanager
def worker(
    recipe: Recipe,
    servers: list[str] | list[None],
    concurrency: int | None,
    do: Callable[["Agent", "Row"], Coroutine[Any, Any, "Result"]],
    has_tools: bool = True,
) -> Iterator["Worker[Row, Result]"]:
    from smalti.agent import Agent, allow_all, refuse_all
    from smalti.cli.building import assembled, model_from, own_tools_of, with_settings
    from smalti.scale import Worker

    def unattended(agent: Agent) -> Agent:
        # Rows are data, and must not be remembered as what the user said of themselves.
        memory = agent.memory and replace(agent.memory, tools=False)
        return agent.replace(approve=allow_all if recipe.yes else refuse_all, memory=memory)

    recipe = with_settings(recipe)
    with contextlib.ExitStack() as stack:
        own = stack.enter_context(own_tools_of(recipe)) if has_tools else []
        agents = [unattended(assembled(replace(recipe, base_url=url), own, model_from)) for url in servers]
        yield Worker(
            lambda row, server: do(agents[server], row),
            [concurrency or agent.model.slots for agent in agents],
            has_own_model=not hasattr(agents[0].model, "base_url"),
        )
