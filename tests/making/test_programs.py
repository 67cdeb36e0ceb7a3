"""A program's changes stay on a copy until they are applied."""

import asyncio

import pytest

from smalti.files.undo import undo
from smalti.messages import ToolCall
from smalti.sandbox import Limits, run_python
from smalti.sandbox.copies import new_copy
from smalti.skills import toolset

pytestmark = pytest.mark.usefixtures("walls")

TIDYING = """
import glob, os, shutil, tempfile, zipfile
from pathlib import Path

Path("new/deep").mkdir(parents=True)
os.rename("old", "new/deep/old")
with open("log.txt", "a") as log:
    log.write("more\\n")
shutil.copy2("log.txt", "new/log.txt")
shutil.rmtree("junk")
with tempfile.NamedTemporaryFile("w", dir=".", delete=False) as draft:
    draft.write("a,=1+1\\n")
os.replace(draft.name, "sums.csv")
os.chdir("new")
Path("../same.txt").write_text("same")
os.chdir("..")
print(sorted(glob.glob("**/*.*", recursive=True)), os.path.exists("old"), Path("new/log.txt").read_text())
"""


@pytest.fixture(autouse=True)
def before(write, contents):
    for name, text in {
        "old/a.txt": "a",
        "log.txt": "first\n",
        "junk/x/y.txt": "y",
        "same.txt": "same",
    }.items():
        write(name, text)
    return contents()


def running(code):
    return ToolCall(name="run_python", args={"code": code})


def test_its_changes_are_seen_by_it_shown_once_applied_and_undone(ask, contents, before):
    shown = []

    def approve(request):
        shown.append(request.preview)
        return contents() == before

    result = ask("Tidy up.", running(TIDYING), "Tidied.", approve=approve)
    listed = ["log.txt", "new/deep/old/a.txt", "new/log.txt", "same.txt", "sums.csv"]
    assert result.messages[3].view == f"{listed} False first\nmore"
    (preview,) = shown
    assert all(
        line in preview for line in ("Move old/a.txt to new/deep/old/a.txt", "+more", "Delete junk/x/y.txt")
    )
    assert "same.txt" not in preview and sorted(name for name, own in contents().items() if own) == listed
    assert "junk" not in contents() and contents()["sums.csv"] == b"a,'=1+1\n"
    assert not undo().left and contents() == before


def test_the_copy_holds_only_what_was_changed(workspace):
    code = (
        "import glob\n[open(path).read() for path in glob.glob('**/*.txt', recursive=True)]\nopen('b', 'w')"
    )
    with new_copy() as copy:
        assert asyncio.run(run_python(code, workspace, Limits(), copy=copy)).stderr == ""
        assert list(copy.written()) == ["b"]


@pytest.mark.parametrize(
    "code",
    [
        "open('a.txt', 'w').write('x')\n1 / 0",
        "import os\nos.mkdir('.git')\nopen('.git/config', 'w')",
        "import os\nos.system('echo x > log.txt; rm same.txt')",
        "import os\nos.symlink('/etc/hostname', os.path.dirname(open('log.txt', 'r+').name) + '/link')",
        "open(open('log.txt', 'r+').name.replace('files/log.txt', 'removals'), 'w').write('\"../a\"')",
    ],
    ids=["fails", "protected", "child", "link", "outside"],
)
def test_these_change_nothing(ask, write, contents, before, code):
    outside = write("../a", "kept")
    ask("Go.", running(code), "Hm.")
    assert contents() == before and outside.exists()


def test_with_tools_that_only_read_it_cannot_write(ask, contents, before):
    result = ask("Go.", running("open('a.txt', 'w')"), "It failed.", tools=toolset("read_only"))
    assert "Error" in result.messages[3].view and contents() == before


def test_a_script_and_a_library_write_too(ask, write, workspace):
    write("tools/helper.py", "NAME = 'a.xlsx'")
    write("tools/make.py", "import helper, xlsxwriter\nxlsxwriter.Workbook(helper.NAME).close()")
    result = ask("Run it.", running("python tools/make.py"), "Made.", approve=None)
    assert (workspace / "a.xlsx").read_bytes()[:2] == b"PK" and result.evidence[-1].path == "a.xlsx"


def test_the_specialist_writes_a_program_again_until_one_changes_something(make, contents):
    result = make(
        "Drop the log.", "program", "```python\nos.remove('log.txt')\n```", "import os\nos.remove('log.txt')"
    )
    assert "NameError" in result.prompts[2] and "log.txt" not in contents()
    assert result.assurance == "unchecked" and "Delete log.txt" in result.answer


def test_a_copy_of_the_users_table_is_exact(ask, write, workspace):
    write("a.csv", "note\n- late\n")
    ask(
        "Go.",
        running("import shutil\nshutil.copy2('a.csv', 'b.csv')\nshutil.copy2('b.csv', 'c.csv')"),
        "Done.",
    )
    assert (workspace / "c.csv").read_text() == "note\n- late\n"
