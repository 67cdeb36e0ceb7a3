"""Programs written for an earlier release keep working. No line ever leaves surface.txt."""

import os

import pytest

from support import reference, surface
from support.command import smalti


def test_nothing_released_is_gone():
    assert not surface.stored() - surface.current()


def test_the_listings_are_up_to_date():
    assert not surface.current() - surface.stored(), "Run `make listings`."
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "Run `make listings`."


def test_each_help_has_an_example_of_its_own_command():
    for name, command in reference.commands():
        assert f"Example: {name} " in f"{command.help.strip()} ", name


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("doc", "doctor"),
        ("run --tools", "--toolset"),
        ("run -m sm", "small smol3 smol"),
        ("memory roll", "rollback"),
    ],
)
def test_the_shell_completes(typed, offered):
    asking = {"_SMALTI_COMPLETE": "complete_bash", "COMP_WORDS": f"smalti {typed}"}
    done = smalti(env=os.environ | asking | {"COMP_CWORD": str(len(typed.split()))})
    assert done.stdout.split() == offered.split()
