"""Shows one run from its start or its resume to its end, and exits with its code."""

import sys
from collections.abc import Callable

import typer

from smalti.agent import Agent, RunResult
from smalti.agent.extension import Listener
from smalti.cli.building import agent_from
from smalti.cli.display import Display
from smalti.cli.failures import FAILED, INTERRUPTED, NOT_CHECKED, WAITING
from smalti.cli.recipe import Recipe
from smalti.cli.terminal import print_json
from smalti.errors import SmaltiError, StorageError, UsageError


def drive(
    recipe: Recipe,
    go: Callable[[Agent, Listener], RunResult],
    as_json: bool,
    so_far: RunResult | None = None,
    *,
    strict: bool = False,
) -> None:
    display = Display(None if as_json else sys.stdout, streams=recipe.schema is None, so_far=so_far)
    try:
        with agent_from(recipe) as agent:
            display.result = go(agent, display.show)
    except UsageError:
        raise
    except SmaltiError as error:
        display.result.status = "storage_error" if isinstance(error, StorageError) else "not_started"
        display.result.error, display.result.model = str(error), recipe.model or ""
    except KeyboardInterrupt:
        display.result.status, display.result.error = "interrupted", "The run was stopped."
    if as_json:
        print_json(display.result.to_dict())
    display.show_ending()
    if (status := display.result.status) != "success":
        raise typer.Exit({"interrupted": INTERRUPTED, "waiting_for_approval": WAITING}.get(status, FAILED))
    if strict and display.result.assurance != "checked":
        raise typer.Exit(NOT_CHECKED)
