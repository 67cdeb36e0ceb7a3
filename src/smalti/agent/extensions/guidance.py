"""What a workspace tells its agents: `AGENTS.md`, and skills that are listed briefly and loaded on demand."""

import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from smalti.agent.context.tokens import start_of
from smalti.agent.extension import Extension, Proceed, current_call
from smalti.agent.extensions.skill_folders import Skill, find_skills
from smalti.errors import ToolError
from smalti.files.text import open_text
from smalti.messages import ToolCall, ToolMessage
from smalti.tools import Tool, Workspace, tool

log = logging.getLogger(__name__)

_NOTES = "[Aa][Gg][Ee][Nn][Tt][Ss].[Mm][Dd]"
_MOST_NOTE_TOKENS = 1000
_MOST_LISTING_TOKENS = 1000
_MOST_SKILLS = 50


class Guidance(Extension):
    """The top `AGENTS.md` joins the system prompt. One further down comes with the first file there."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        skills = find_skills(workspace)
        if len(skills) > _MOST_SKILLS:
            log.warning("Only the first %d of %d skills are offered.", _MOST_SKILLS, len(skills))
            skills = dict(islice(skills.items(), _MOST_SKILLS))
        self.instructions = "\n\n".join(
            [*self._notes_in(workspace.root), *([_listing(skills)] if skills else ())]
        )
        self.tools = [_loader_of(skills)] if skills else []

    async def around_tool(self, call: ToolCall, proceed: Proceed[ToolCall, ToolMessage]) -> ToolMessage:
        message = await proceed(call)
        run, _ = current_call.get()
        if not run.asks_model:
            return message
        notes = [note for folder in self._folders_touched(call, run.tools) for note in self._notes_in(folder)]
        unseen = [note for note in dict.fromkeys(notes) if note not in run.facts().results_text]
        return message.model_copy(update={"view": "\n\n".join([message.view, *unseen])})

    def _folders_touched(self, call: ToolCall, tools: dict[str, Tool]) -> Iterator[Path]:
        """From the outside in, since the nearest note has the last word."""
        for parameter, grounding in tools[call.name].groundings.items() if call.name in tools else ():
            if grounding.names_a_file and self._workspace.has_file(path := str(call.args.get(parameter))):
                parents = self._workspace.resolve(path).parents
                yield from (folder for folder in reversed(parents) if self._workspace.root in folder.parents)

    def _notes_in(self, folder: Path) -> Iterator[str]:
        for file in sorted(folder.glob(_NOTES))[:1]:
            name = self._workspace.relative(file)
            try:
                with open_text(self._workspace.file(file)) as stream:
                    text = stream.read().strip()
            except (OSError, ToolError) as error:
                log.warning("%s is left out: %s", name, error)
                continue
            if (shown := start_of(text, _MOST_NOTE_TOKENS)) != text:
                shown += f"\n[{name} goes on at offset {len(shown)}.]"
            if shown:
                yield f"Follow these notes, from {name}:\n{shown}"


def _listing(skills: dict[str, Skill]) -> str:
    each = _MOST_LISTING_TOKENS // len(skills)
    lines = (f"- {name}: {start_of(skill.description, each)}" for name, skill in skills.items())
    return "\n".join(["Where one of these skills fits the request, call load_skill first:", *lines])


def _loader_of(skills: dict[str, Skill]) -> Tool:
    @tool(read_only=True, pinned=lambda args: not args.get("file"), follow_up=["file"], view=_view_skill)
    def load_skill(name: str, file: str = "") -> dict[str, Any]:
        """Get a skill's instructions, or one of the files that come with it."""
        skill = skills[name]
        folder = Workspace(skill.file.parent)
        if file:
            with open_text(folder.file(file)) as text:
                return {"content": text.read(), "files": []}
        others = (path for path in folder.walk() if path != skill.file.name)
        return {"content": skill.instructions(), "files": list(islice(others, 20))}

    load_skill.__annotations__["name"] = Literal[tuple(skills)]
    return Tool(load_skill)


def _view_skill(output: dict[str, Any], request: str) -> str:
    files = f"\n[To read one of its files, call again with file: {', '.join(output['files'])}]"
    return str(output["content"]) + (files if output["files"] else "")
