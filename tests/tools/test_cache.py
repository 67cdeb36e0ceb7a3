import asyncio
import os
import time

import pytest

from smalti.skills import toolset
from smalti.tools import ToolCache, execute
from smalti.tools.statistics import call_statistics
from support.calls import facts_for


def roll() -> int:
    """A user's own function."""
    return 4


@pytest.fixture
def run(workspace):
    def run(name, folder=workspace, **args):
        time.sleep(0.03)  # a file that changed just now is never taken as unchanged
        facts = facts_for(folder, [*toolset("basic_tools"), roll])
        return asyncio.run(execute("id", name, args, facts, cache=ToolCache()))

    return run


def test_a_hit_needs_the_same_repaired_arguments_and_the_same_file(run, write):
    path = write("a.txt", "one")
    first, second = (
        run("file_reader", path="a.txt", max_chars=9),
        run("file_reader", max_chars="9", path=" a.txt"),
    )
    assert (first.cached, second.cached, second.view) == (False, True, "one")
    times = path.stat()
    write("a.txt", "two")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert run("file_reader", path="a.txt", max_chars=9).view == "two"


def test_a_search_sees_a_new_file_and_another_workspace(run, write, tmp_path):
    write("deep/er/a.txt", "crane")
    assert [run("local_file_search", query="heron").cached for _ in "12"] == [False, True]
    write("deep/er/b.txt", "heron")
    assert "b.txt" in run("local_file_search", query="heron").view
    (tmp_path / "other").mkdir()
    assert not run("local_file_search", tmp_path / "other", query="heron").result.output["results"]


def test_failures_changes_and_users_functions_are_not_kept(run):
    for name, args in [
        ("calculator", {"expression": "1/0"}),
        ("format_converter", {"text": "a", "target_format": "md"}),
        ("roll", {}),
    ]:
        assert [run(name, **args).cached for _ in "12"] == [False, False]


def test_a_damaged_entry_is_a_miss(run):
    run("calculator", expression="2+2")
    next(ToolCache().folder.iterdir()).write_text("{")
    assert run("calculator", expression="2+2").view == "4"


def test_statistics(run):
    messages = [
        run(" calculator", expression="1"),
        run("calculator", expression="1"),
        run("calculator"),
        run("abacus"),
    ]
    report = call_statistics(messages)
    counted = ("total_calls", "error_count", "cache_hit_count", "recovered_count", "failure_rate")
    assert [report["overall"][key] for key in counted] == [4, 2, 1, 1, 0.5]
    assert [report["by_tool"]["abacus"][key] for key in counted] == [1, 1, 0, 0, 1]
    assert call_statistics([])["overall"]["success_rate"] == 0
