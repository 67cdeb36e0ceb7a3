import re
import shlex

from support.course import ROOT


def commands_in(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8").replace("\\\n", "")
    return [shlex.split(line) for line in re.findall(r"(?m)^python (.+)", text)]


def test_the_manuals_commands_run_and_are_the_same_in_both_languages(ours):
    commands = commands_in("course.md")
    assert len(commands) == 9 and commands == commands_in("course.zh.md")
    for script, *flags in commands:
        ours.run("demo" if "demo" in script else script[:2], *flags)
