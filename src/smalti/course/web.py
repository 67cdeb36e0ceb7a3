"""Opens the web app on the course's configs."""

import sys
from collections.abc import Mapping
from importlib.util import cache_from_source
from pathlib import Path

from smalti.agent import Agent, Remembering
from smalti.course import project
from smalti.course.b2 import skill_named, skill_names
from smalti.course.files import read_json, read_text
from smalti.course.memory_config import MemoryConfig
from smalti.course.model_config import ModelConfig
from smalti.course.replies import extensions_for
from smalti.course.script import MODES, parser_for, run_script
from smalti.course.tools_config import Toolset
from smalti.errors import UsageError
from smalti.memory import SHARED, Memory
from smalti.planning import planning_agent
from smalti.tools import Tool
from smalti.web import Choices, Site
from smalti.web.samples import Samples
from smalti.web.serving import serve

_CHAT_TOOLSET = "extended_tools"
_STEPS = 6
_SCRATCH_MEMORY = "outputs/web_memory"
_SAMPLE_NAMES = {"local_file_search": "file_search"}


class CourseSite(Site):
    prepares_model = False  # a student may be about to choose the mock

    def __init__(self, page: str, tools: str, memory: str, model: str, mode: str | None) -> None:
        self._tools_config, self._model_config, self._memory_config = tools, model, MemoryConfig(memory)
        self._sources = _skill_sources()
        toolset = Toolset(tools)
        self._toolsets = toolset.all_names
        defaults = Choices(
            model=ModelConfig(model, mode).mode,
            toolset=_CHAT_TOOLSET if _CHAT_TOOLSET in self._toolsets else toolset.name,
            max_steps=_STEPS,
            memory_folder=self._shown(self._memory_config.root),
        )
        # In the course, listing a tool in the config is its approval.
        super().__init__(toolset.workspace(project.path("outputs/web")), defaults, approves_all=True)
        self.first_page, self.scope = page, SHARED

    def options(self) -> dict[str, list[str]]:
        index = self._memory_config.index_file.name
        stores = [
            self._shown(file.parent)
            for depth in ("*", "*/*")
            for file in project.path().glob(f"{depth}/{index}")
        ]
        return {
            "model": list(MODES),
            "toolset": self._toolsets,
            "memory": ["off", "keyword", "vector"],
            "memory_folder": list(
                dict.fromkeys([self.defaults.memory_folder, *sorted(stores), _SCRATCH_MEMORY])
            ),
        }

    def build_agent(self, choices: Choices) -> Agent:
        chosen, prompt = (
            ModelConfig(self._model_config, choices.model).choose(),
            project.path("prompts/local_tool_agent.txt"),
        )
        agent = Agent(
            chosen.model,
            Toolset(self._tools_config, choices.toolset).tools.values(),
            read_text(prompt).strip() if prompt.is_file() else None,
            choices.max_steps,
            workspace=self.workspace,
            extensions=extensions_for(chosen),
            guidance=False,
            memory=None
            if choices.memory == "off"
            else Remembering(self.open_memory(choices), SHARED, tools=False),
        )
        return planning_agent(agent) if choices.plan else agent

    def open_memory(self, choices: Choices) -> Memory:
        return self._memory_config.open(
            vectors=choices.memory == "vector", root=project.path(choices.memory_folder)
        )

    def tools(self) -> Mapping[str, Tool]:
        """B2's, so a new or edited file in `skills/` counts with no restart."""
        return {name: tool for name, tool in self._skills().items() if isinstance(tool, Tool)}

    def broken_tools(self) -> Mapping[str, str]:
        return {name: why for name, why in self._skills().items() if isinstance(why, str)}

    def agent_for(self, choices: Choices) -> Agent:
        self._unload_edited_skills()
        return super().agent_for(choices)

    def _skills(self) -> dict[str, Tool | str]:
        self._unload_edited_skills()
        skills: dict[str, Tool | str] = {}
        for name in skill_names():
            try:
                skills[name] = skill_named(name)
            except (ImportError, UsageError) as error:
                skills[name] = str(error)
        return skills

    def _unload_edited_skills(self) -> None:
        """All of them, since one may import another."""
        with self._building, project.importing:
            sources = _skill_sources()
            if sources != self._sources:
                for file in sources:
                    sys.modules.pop(f"skills.{file.stem}", None)
                    # Python would trust it after an edit of the same length in the same second.
                    Path(cache_from_source(str(file))).unlink(missing_ok=True)
                self._built.cache_clear()
                self._sources = sources

    def samples(self, tool: Tool) -> Samples:
        made_up = super().samples(tool)
        stem = project.path(f"data/tool_inputs/tool_input_{_SAMPLE_NAMES.get(tool.name, tool.name)}")
        files = {"normal": Path(f"{stem}.json"), "error": Path(f"{stem}_error.json")}
        written = {kind: read_json(file) for kind, file in files.items() if file.is_file()}
        return made_up.model_copy(
            update={kind: args for kind, args in written.items() if isinstance(args, dict)}
        )

    @staticmethod
    def _shown(folder: Path) -> str:
        return (
            folder.relative_to(project.path()).as_posix()
            if folder.is_relative_to(project.path())
            else str(folder)
        )


def _skill_sources() -> dict[Path, bytes]:
    return {file: file.read_bytes() for file in project.path("skills").glob("*.py")}


def main(page: str, port: int) -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=port)
    for name in ("tools", "memory", "model"):
        parser.add_argument(
            f"--{name}_config", metavar="FILE", default=str(project.path(f"configs/{name}.yaml"))
        )
    parser.add_argument("--llm_mode", choices=MODES, help="By default, the model config's.")
    flags = parser.parse_args()

    def work() -> str:
        site = CourseSite(page, flags.tools_config, flags.memory_config, flags.model_config, flags.llm_mode)
        serve(site, flags.host, flags.port)
        return "stopped"

    return run_script(work)
