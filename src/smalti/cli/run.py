"""`smalti run` and `smalti resume`"""

import contextlib
import os
from dataclasses import replace
from typing import Annotated

import typer

from smalti.cli import options
from smalti.cli.recipe import Recipe, with_agent_flags
from smalti.errors import SmaltiError, UsageError


@with_agent_flags
def run(
    recipe: Recipe,
    prompt: options.Prompt = None,
    plan: Annotated[
        bool, typer.Option("--plan", help="Write a plan first, then carry out its steps.")
    ] = False,
    as_json: options.Json = False,
    strict: options.Strict = False,
) -> None:
    """Answer a request, using tools on your files.

    Example: smalti run "What is the highest price in stock.csv?"
    """
    from smalti.cli.driving import drive
    from smalti.cli.piping import request_from

    request = request_from(prompt)
    drive(
        replace(recipe, plan=plan),
        lambda agent, show: agent.run(request, on_event=show),
        as_json,
        strict=strict,
    )


def resume(
    run_id: Annotated[
        str | None, typer.Argument(metavar="[RUN_ID]", help="By default, the latest unfinished run.")
    ] = None,
    approve: Annotated[bool, typer.Option("--approve", help="Allow the one call that waits.")] = False,
    refuse: Annotated[
        str | None, typer.Option(metavar="REASON", help="Refuse the call that waits. The model reads why.")
    ] = None,
    model: options.ModelName = None,
    base_url: options.BaseUrl = None,
    max_steps: options.MaxSteps = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
    strict: options.Strict = False,
) -> None:
    """Go on with a run that was stopped, killed or left waiting for approval, with its own settings.

    Example: smalti resume --approve
    """
    from smalti.agent import Decision
    from smalti.agent.journal.resuming import run_to_resume
    from smalti.cli.driving import drive

    started, so_far = run_to_resume(run_id)
    if not (started.recipe and Recipe.is_in(started.recipe)):
        raise SmaltiError(
            f"Run {started.run_id} was started by a program, which alone has its tools. "
            f"Call agent.resume({started.run_id!r}) there, or name another run."
        )
    if approve and refuse is not None:
        raise UsageError("Give --approve or --refuse, not both.")
    decision = Decision(approve, refuse or "") if approve or refuse is not None else None
    if decision and not so_far.pending:
        raise UsageError(f"Run {started.run_id} has no call that waits for approval.")
    recipe = Recipe.saved(started.recipe).with_model(model, base_url)
    recipe = replace(recipe, max_steps=max_steps or recipe.max_steps, yes=yes or recipe.yes)
    with contextlib.suppress(OSError):  # the user's functions may rely on the folder, if it is still there
        os.chdir(recipe.folder)
    drive(
        recipe,
        lambda agent, show: agent.resume(started.run_id, decision=decision, on_event=show),
        as_json,
        so_far,
        strict=strict,
    )
