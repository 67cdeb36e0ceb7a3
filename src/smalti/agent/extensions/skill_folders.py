"""Finds skills: folders with a `SKILL.md`, whose YAML front matter gives a name and a description."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from smalti import settings
from smalti.errors import ToolError
from smalti.files.front_matter import LONGEST_FRONT_MATTER, read_fields, split_front_matter
from smalti.files.text import open_text
from smalti.tools import Workspace

log = logging.getLogger(__name__)

_IN_A_WORKSPACE = (".smalti/skills", ".agents/skills", ".claude/skills", "skills")


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    file: Path

    def instructions(self) -> str:
        with open_text(self.file) as text:
            return split_front_matter(text.read())[1].strip()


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
    with open_text(file) as text:
        fields = read_fields(split_front_matter(text.read(LONGEST_FRONT_MATTER))[0])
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
