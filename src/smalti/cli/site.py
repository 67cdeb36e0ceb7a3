"""What `smalti serve` offers: the agent of its flags, and the variations that a page may choose."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from smalti import settings, skills
from smalti.agent import Agent
from smalti.cli.building import assembled, model_from
from smalti.cli.memory import open_memory
from smalti.cli.recipe import Recipe
from smalti.cli.toolbox import with_built_in
from smalti.events import RunStarted
from smalti.memory import Memory
from smalti.models import Model, OpenAICompatible
from smalti.models.catalogue import CATALOGUE
from smalti.skills import STANDING_ALONE, TOOLSETS
from smalti.tools import Tool, Workspace
from smalti.web import Choices, Site

_BEST_TO_BE_HAD = "default"


class RecipeSite(Site):
    def __init__(self, recipe: Recipe, own_tools: Sequence[Tool]) -> None:
        self._recipe, self._own_tools = recipe, own_tools
        self._opened: dict[tuple[str | None, str | None], tuple[Model, Recipe]] = {}
        self._memory = open_memory(recipe.memory_folder)
        named = recipe.model or settings.text("MODEL")
        defaults = Choices(
            model=named or _BEST_TO_BE_HAD,
            toolset=recipe.toolset or "",
            max_steps=recipe.max_steps or 1,
            memory="off" if not recipe.memory else "vector" if self._memory.embedder else "keyword",
            memory_folder=str(self._memory.folder),
        )
        super().__init__(Workspace(recipe.workspace), defaults, approves_all=recipe.yes)
        # A model that was named is checked now. The default one may be a long download, and can wait.
        is_named = named or recipe.base_url or settings.text("BASE_URL")
        model = self.agent_for(defaults).model if is_named else None
        self._server = model if isinstance(model, OpenAICompatible) else None
        self._on_server: list[str] = []

    def options(self) -> dict[str, list[str]]:
        here = [name for name, entry in CATALOGUE.items() if entry.path.exists() and not self._server]
        return {
            "model": list(dict.fromkeys([self.defaults.model, *here, *self._on_server])),
            "toolset": list(dict.fromkeys([self.defaults.toolset, *TOOLSETS])),
            "memory": ["off", "keyword", *(["vector"] if settings.text("EMBEDDER") else ())],
            "memory_folder": [self.defaults.memory_folder],
        }

    async def refresh_options(self) -> None:
        if self._server:
            self._on_server = await self._server.names_on_server() or self._on_server

    def build_agent(self, choices: Choices) -> Agent:
        recipe = replace(
            self._recipe,
            toolset=choices.toolset,
            plan=choices.plan,
            max_steps=choices.max_steps,
            memory=choices.memory != "off",
            by_meaning=choices.memory == "vector",
        )
        if choices.model != self.defaults.model:
            backend = "ollama:" if self.defaults.model.startswith("ollama:") else ""
            recipe = replace(recipe, model=backend + choices.model)
        return assembled(recipe, self._own_tools, self._with_model)

    def agent_to_resume(self, started: RunStarted) -> Agent:
        """A run from the terminal too, if it needs no functions or MCP servers but this server's."""
        if started.recipe and Recipe.is_in(started.recipe):
            return assembled(Recipe.saved(started.recipe), self._own_tools, self._with_model)
        return super().agent_to_resume(started)

    def can_resume(self, started: RunStarted) -> bool:
        if not (started.recipe and Recipe.is_in(started.recipe)):
            return super().can_resume(started)
        theirs, ours = Recipe.saved(started.recipe), self._recipe
        return {*theirs.functions, *theirs.mcp} <= {*ours.functions, *ours.mcp}

    def tools_in(self, toolset: str) -> set[str]:
        return {skill.__name__ for skill in skills.toolset(toolset)}

    def open_memory(self, choices: Choices) -> Memory:
        return self._memory

    def tools(self) -> Mapping[str, Tool]:
        return self._tools

    @cached_property
    def _tools(self) -> dict[str, Tool]:
        return {tool.name: tool for tool in with_built_in(STANDING_ALONE, self._own_tools)}

    def _with_model(self, recipe: Recipe) -> tuple[Model, Recipe]:
        """Each is opened once, since it may hold its weights."""
        model, chosen = self._opened.get((recipe.model, recipe.base_url)) or model_from(recipe)
        for named in (recipe, chosen):
            self._opened[named.model, named.base_url] = model, chosen
        return model, replace(recipe, model=chosen.model, base_url=chosen.base_url)
