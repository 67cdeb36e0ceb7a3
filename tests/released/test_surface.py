"""Programs written for an earlier release keep working. No line ever leaves surface.txt."""

import os
from importlib.util import find_spec

import pytest

from smalti._compat.moved import MOVED
from support import python_reference, reference, surface
from support.command import smalti


def test_nothing_released_is_gone():
    assert not surface.stored() - surface.reachable()


def test_the_listings_are_up_to_date():
    assert not surface.intended() - surface.stored(), "Run `make listings`."
    for listing in (reference, python_reference):
        assert listing.PAGE.read_text(encoding="utf-8") == listing.page(), "Run `make listings`."


def test_each_public_class_and_function_says_what_it_is_for():
    assert python_reference.undocumented() == []


def test_each_released_module_is_still_found():
    for name in (surface.LISTING.parent / "modules.txt").read_text(encoding="utf-8").split():
        assert find_spec(name), name


def test_a_moved_module_gives_the_names_of_its_new_place():
    import smalti.agent.faults
    from smalti.agent.extensions.whole_replies import WholeReplies
    from smalti.agent.recovery import Recovery, read_progress
    from smalti.scale import Station, Worker
    from smalti.scale.crew import Crew, crew_for

    assert (smalti.agent.faults.WholeReplies, Station) == (WholeReplies, Worker)
    assert [old.__name__ for old in (Recovery, read_progress, Crew, crew_for)][2:] == ["Pool", "open_pool"]
    assert all(find_spec(f"smalti.{new}") for places in MOVED.values() for new in places)
    with pytest.raises(ImportError):
        from smalti.agent.faults import NoSuchThing  # noqa: F401


@pytest.mark.parametrize(("path", "name"), [("agent.remembering", "Remembering"), ("scale", "Station")])
def test_a_star_import_gives_the_old_names(path, name):
    names = {}
    exec(f"from smalti.{path} import *", names)
    assert name in names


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
