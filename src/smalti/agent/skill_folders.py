"""Finds skills: folders with a `SKILL.md`, whose YAML front matter gives a name and a description."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from smalti import settings
from smalti.errors import ToolError
from smalti.files.text import open_text
from smalti.tools import Workspace

log = logging.getLogger(__name__)

_IN_A_WORKSPACE = (".smalti/skills", ".agents/skills", ".claude/skills", "skills")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_LONGEST_FRONT_MATTER = 20_000


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    file: Path

    def instructions(self) -> str:
        with open_text(self.file) as text:
            return _FRONT_MATTER.sub("", text.read()).strip()


def find_skills(workspace: Workspace) -> dict[str, Skill]:
    """The workspace's own come before the user's of the same name."""
    skills: dict[str, Skill] = {}
    for file in _skill_files(workspace):
        try:
            skill = _read_skill(file)
            skills.setdefault(skill.name, skill)
        except (OSError, ToolError, ValueError) as error:
            log.warning("The skill in %s is left out: %s", file, error)
    return skills


def _skill_files(workspace: Workspace) -> Iterator[Path]:
    for folder in _IN_A_WORKSPACE:
        yield from (file for file in _in(workspace.root / folder) if workspace.has_file(str(file)))
    yield from _in(settings.home() / "skills")


def _in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]") if file.is_file())


def _read_skill(file: Path) -> Skill:
    import yaml

    with open_text(file) as text:
        found = _FRONT_MATTER.match(text.read(_LONGEST_FRONT_MATTER))
    # People write "description: Use when: ...", which YAML allows only in quotes.
    front_matter = re.sub(
        r"(?m)^description: +(?![\"'|>])(?=.*: )", "description: >-\n  ", found[1] if found else ""
    )
    try:
        fields = yaml.load(front_matter, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"its front matter is not YAML ({' '.join(str(error).split())})") from None
    if (
        not isinstance(fields, dict)
        or not isinstance(fields.get("description"), str)
        or not fields["description"]
    ):
        raise ValueError("it must begin with `name:` and `description:` between two lines of ---")
    name = fields["name"] if isinstance(fields.get("name"), str) else ""
    return Skill(
        " ".join((name or file.parent.name).split())[:64], " ".join(fields["description"].split()), file
    )
