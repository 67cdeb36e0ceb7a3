"""Runs, the user's own edits, undo and kills, in any order."""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from smalti import SmaltiError
from smalti.files.changes import Changes
from smalti.files.undo import undo
from smalti.skills import edit_file
from smalti.tools import Workspace

ADDS_LINES = """
import sys
from concurrent.futures import ThreadPoolExecutor
from smalti.skills import edit_file
from smalti.tools import Workspace
def add(n):
    edit_file("a.txt", "", f"{sys.argv[2]}{n}", workspace=Workspace(sys.argv[1]))
list(ThreadPoolExecutor(4).map(add, range(20)))
"""


class Killed(BaseException):
    pass


def test_edits_from_several_processes_and_threads_all_land(workspace, write):
    path = write("a.txt", "start\n")
    editors = [subprocess.Popen([sys.executable, "-c", ADDS_LINES, workspace, name]) for name in "ab"]
    assert [editor.wait() for editor in editors] == [0, 0]
    assert sorted(path.read_text().split()) == sorted(
        ["start", *(f"{a}{n}" for a in "ab" for n in range(20))]
    )


@settings(max_examples=150)
@given(st.lists(st.tuples(st.sampled_from(["type", "edit", "kill", "race", "undo"]), st.sampled_from("xy"))))
def test_no_line_of_the_users_is_lost(steps):
    with tempfile.TemporaryDirectory() as top, patch.dict(os.environ, SMALTI_HOME=f"{top}/home"):
        (root := Path(top, "w").resolve()).mkdir()
        path, typed, append = root / "a.txt", [], Changes._append

        def user_types():
            typed.append(f"mine-{len(typed)}")
            with path.open("a") as file:
                print(typed[-1], file=file)

        def recorded_then(happening):
            return lambda changes, record: (append(changes, record), happening())

        def dies():
            raise Killed

        user_types()
        meanwhile = {"edit": lambda: None, "kill": dies, "race": user_types}
        for number, (step, run) in enumerate(steps):
            with contextlib.suppress(Killed, SmaltiError):
                if step == "type":
                    user_types()
                elif step == "undo":
                    undo(run)
                else:
                    (workspace := Workspace(root)).changes = Changes(root, run)
                    with patch.object(Changes, "_append", recorded_then(meanwhile[step])):
                        edit_file("a.txt", "", f"{run}-{number}", workspace=workspace)
                    assert f"{run}-{number}" in path.read_text()
            assert [line for line in path.read_text().split() if line.startswith("mine")] == typed
