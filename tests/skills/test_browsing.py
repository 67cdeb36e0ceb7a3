import pytest

from smalti.skills import browsing, glob, grep, ls, read_file
from support import documents
from support.calls import error, output


@pytest.fixture(autouse=True)
def files(write, workspace):
    write("a.py", "import os\nTOTAL = 1\n")
    write("src/deep/B.PY", "# 合计 total，这一行写的是全部货物的总数\n", "gbk")
    write("src/plan.docx", documents.docx("The total is due."))
    write("src/photo.bin", bytes(range(256)) * 4)
    (workspace.parent / "secret.py").write_text("total")
    (workspace / "linked.py").symlink_to("../secret.py")


@pytest.mark.parametrize("lister", [ls, read_file])
def test_a_folder_is_listed(workspace, lister):
    assert output(lister, workspace, path="src")["entries"] == ["src/deep/", "src/photo.bin", "src/plan.docx"]
    assert error(lister, workspace, path="..").code == "PATH_ESCAPE"


@pytest.mark.parametrize(
    ("pattern", "path", "found"),
    [
        ("*.py", ".", ["a.py", "src/deep/B.PY"]),
        ("src/*.{docx,pdf}", ".", ["src/plan.docx"]),
        ("**/deep/*", ".", ["src/deep/B.PY"]),
        ("deep/*", "src", ["src/deep/B.PY"]),
        ("../*", ".", []),
    ],
)
def test_glob(workspace, pattern, path, found):
    assert output(glob, workspace, pattern=pattern, path=path)["entries"] == found


def test_grep(workspace):
    def places(**args):
        return [(m["path"], m["line_number"]) for m in output(grep, workspace, **args)["matches"]]

    assert places(pattern=r"\btotal\b") == [("a.py", 2), ("src/plan.docx", 1), ("src/deep/B.PY", 1)]
    assert places(pattern="total", files="*.py", ignore_case=False) == places(pattern="合计")
    assert places(pattern="^import", path="a.py") == [("a.py", 1)]
    assert error(grep, workspace, pattern="(").code == "INVALID_ARGUMENT"


def test_a_pattern_that_would_never_end_is_stopped(workspace, write, monkeypatch):
    monkeypatch.setattr(browsing, "GREP_SECONDS", 0.2)
    write("slow.txt", "a" * 80 + "!")
    assert error(grep, workspace, pattern="(a|aa)+$", path="slow.txt").code == "TIMEOUT"
