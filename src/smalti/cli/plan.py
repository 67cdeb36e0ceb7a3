"""`smalti plan`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from smalti.cli import options
from smalti.cli.recipe import Recipe, with_agent_flags

app = typer.Typer(
    help="Write a plan, look at it, edit its file, and run it later.\n\nExample: smalti plan show plan.json",
    no_args_is_help=True,
)

PlanFile = Annotated[Path, typer.Argument(metavar="FILE", help="A plan, as JSON.")]


@app.command()
@with_agent_flags
def make(
    recipe: Recipe,
    prompt: options.Prompt = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="FILE", help="Save it there, instead of printing its JSON."),
    ] = None,
) -> None:
    """Have the model write a plan. No tool is called.

    Example: smalti plan make -o plan.json "Total the three invoices, and save the sum in total.txt."
    """
    from smalti.cli.building import agent_from, configured_experts
    from smalti.cli.piping import request_from
    from smalti.cli.terminal import note, print_json, printable
    from smalti.planning import make_plan

    request = request_from(prompt)
    with agent_from(recipe) as agent:
        plan = make_plan(agent, request, configured_experts(recipe.base_url))
    if out:
        plan.save(out)
        print(printable(str(plan)))
        note(f"Saved as {out}. `smalti plan run` carries it out.")
    else:
        print_json(plan.to_dict())


@app.command()
def show(file: PlanFile) -> None:
    """Check a plan, and list its steps.

    Example: smalti plan show plan.json
    """
    from smalti.cli.terminal import printable
    from smalti.planning import Plan

    plan = Plan.load(file)
    print(printable(f"{plan.goal}\n\n{plan}"))


@app.command()
@with_agent_flags
def run(recipe: Recipe, file: PlanFile, as_json: options.Json = False) -> None:
    """Carry out a saved plan.

    Example: smalti plan run plan.json -w invoices
    """
    from smalti.cli.driving import drive
    from smalti.planning import Plan

    plan = Plan.load(file)
    drive(
        replace(recipe, plan=plan.to_dict()), lambda agent, show: agent.run(plan.goal, on_event=show), as_json
    )
