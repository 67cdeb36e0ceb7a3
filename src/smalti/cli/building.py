"""From a recipe and the settings to an agent."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import cast

from pydantic import BaseModel, ConfigDict, PositiveInt, TypeAdapter, ValidationError

from smalti import settings
from smalti.agent import Agent, Expert, Router, allow_all
from smalti.agent.agent import MAX_STEPS, TOOL_SECONDS
from smalti.agent.memory.remembering import RECALL_TOKENS, Remembering
from smalti.agent.routing import open_model
from smalti.agent.tracing import Tracing
from smalti.calling import check_strategy
from smalti.cli.asking import ask_user
from smalti.cli.memory import open_memory
from smalti.cli.offering_ollama import model_of_ollamas
from smalti.cli.recipe import Recipe
from smalti.cli.toolbox import configured_servers, own_tools, servers_in, with_built_in
from smalti.errors import UsageError
from smalti.memory import Memory
from smalti.messages import Calling
from smalti.models import Model, choose_model
from smalti.models.catalogue import CATALOGUE
from smalti.models.chat_client import without_credentials
from smalti.planning import Plan, planning_agent
from smalti.skills import WITH_MEMORY_TOOLS, task, task_tool, toolset
from smalti.tools import Tool, ToolCache, Workspace


class _ConfiguredExpert(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    description: str
    model: str | None = None
    base_url: str | None = None
    toolset: str | None = None
    system_prompt: str | None = None
    max_steps: PositiveInt | None = None


@contextlib.contextmanager
def agent_from(recipe: Recipe) -> Iterator[Agent]:
    """Its MCP servers last as long as the block."""
    recipe = with_settings(recipe)
    if not (recipe.model or recipe.base_url or settings.text("MODEL") or settings.text("BASE_URL")):
        recipe = replace(recipe, model=model_of_ollamas())
    with own_tools_of(recipe) as own:
        yield assembled(recipe, own, model_from)


def with_settings(recipe: Recipe) -> Recipe:
    recipe = replace(
        recipe,
        toolset=recipe.toolset or settings.text("TOOLSET") or "default",
        calling=recipe.calling or settings.text("CALLING"),
        max_steps=recipe.max_steps or settings.whole_number("MAX_STEPS", MAX_STEPS),
        tool_timeout=recipe.tool_timeout or settings.whole_number("TOOL_TIMEOUT", TOOL_SECONDS),
    )
    toolset(cast(str, recipe.toolset))  # a wrong name is told before anything slow begins
    check_strategy(recipe.calling)
    return recipe


@contextlib.contextmanager
def own_tools_of(recipe: Recipe) -> Iterator[list[Tool]]:
    root = Workspace(recipe.workspace).root
    servers = [*configured_servers(root), *servers_in(list(map(Path, recipe.mcp)))]
    with (
        contextlib.redirect_stdout(sys.stderr),  # what the user's functions print is not the answer
        own_tools(list(map(Path, recipe.functions)), servers, root) as tools,
    ):
        yield tools


def assembled(
    recipe: Recipe, own: Sequence[Tool], opening: Callable[[Recipe], tuple[Model, Recipe]]
) -> Agent:
    workspace, experts = Workspace(recipe.workspace), configured_experts(recipe.base_url)
    tools = with_built_in(toolset(cast(str, recipe.toolset)), own)
    model, recipe = opening(recipe)
    agent = Agent(
        model,
        [task_tool(experts) if tool.function is task else tool for tool in tools],
        recipe.system,
        cast(int, recipe.max_steps),
        workspace=workspace,
        calling=cast(Calling | None, recipe.calling),
        extensions=[Tracing.exporting()] if settings.is_on("OTEL") else [],
        approve=allow_all if recipe.yes else partial(ask_user, workspace.root),
        cache=ToolCache() if recipe.cache else None,
        output_type=recipe.schema,
        tool_timeout=cast(int, recipe.tool_timeout),
        guidance=recipe.guidance,
        memory=remembering_of(recipe),
        recipe=asdict(recipe),
    )
    if not recipe.plan:
        return agent
    return following(agent, Plan.from_dict(recipe.plan) if isinstance(recipe.plan, dict) else None)


def remembering_of(recipe: Recipe) -> Remembering | None:
    if not recipe.memory:
        return None
    return Remembering(
        open_memory(recipe.memory_folder) if recipe.by_meaning else Memory(recipe.memory_folder),
        tokens=settings.whole_number("RECALL_TOKENS", RECALL_TOKENS),
        tools=any(name.strip() in WITH_MEMORY_TOOLS for name in (recipe.toolset or "").split(",")),
        review=settings.is_on("REVIEW_MEMORY"),
    )


def following(agent: Agent, plan: Plan | None) -> Agent:
    recipe = {**(agent.recipe or {}), "plan": plan.to_dict() if plan else True}
    return planning_agent(agent.replace(recipe=recipe), plan, configured_experts(recipe.get("base_url")))


def model_from(recipe: Recipe) -> tuple[Model, Recipe]:
    """And the recipe with that choice written in, less any password: that comes from the settings."""
    base_url, configured = recipe.base_url, settings.text("BASE_URL")
    if base_url and configured and without_credentials(configured).rstrip("/") == base_url:
        base_url = configured
    model = open_model(recipe.model, base_url, configured_experts(base_url))
    used = (base_url or configured or "") if isinstance(model, Router) else getattr(model, "base_url", "")
    name = recipe.model or settings.text("MODEL") or model.name
    if not used and name not in CATALOGUE and Path(name).exists():
        name = str(Path(name).absolute())
    return model, replace(recipe, model=name, base_url=used and without_credentials(used))


def configured_experts(base_url: str | None = None) -> list[Expert]:
    if not (listed := settings.config().get("experts")):
        return []
    try:
        entries = TypeAdapter(dict[str, _ConfiguredExpert]).validate_python(listed)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, ["experts", *problem["loc"]]))
        raise UsageError(f"{place} in {settings.config_path()} is wrong: {problem['msg']}.") from None

    def model_of(entry: _ConfiguredExpert) -> Model | str | None:
        is_a_file = entry.model and Path(entry.model).expanduser().exists()
        server = entry.base_url or (base_url if entry.model and not is_a_file else None)
        return choose_model(entry.model, server) if server else entry.model

    return [
        Expert(
            name,
            e.description,
            model_of(e),
            toolset(e.toolset) if e.toolset else None,
            e.system_prompt,
            e.max_steps,
        )
        for name, e in entries.items()
    ]
