from pathlib import Path

import pytest

from smalti import Agent, SmaltiError
from smalti.agent import allow_all
from smalti.files.undo import undo
from smalti.messages import ToolCall
from smalti.models import ScriptedModel
from smalti.skills import toolset
from support.command import smalti


def send_letter(to: str) -> None:
    """Post it."""


@pytest.fixture
def run(workspace):
    def run(*calls):
        model = ScriptedModel([*(ToolCall(name=name, args=args) for name, args in calls), "Done."])
        tools = [*toolset("workspace,format_converter"), send_letter]
        result = Agent(model, tools, workspace=workspace, approve=allow_all).run("Tidy up.")
        assert [m.result.error for m in result.messages if m.role == "tool"] == [None] * len(calls)
        return result

    return run


def snapshot(folder):
    return {
        path: (
            path.lstat().st_mode,
            path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in folder.rglob("*")
    }


def test_every_kind_of_change_is_reversed(workspace, write, run):
    write("a.txt", "one\r\n", "utf-16").chmod(0o700)
    write("old/deep/b.bin", bytes(range(256)))
    (workspace / "old/link").symlink_to("../a.txt")
    before = snapshot(workspace)
    run(
        ("edit_file", {"path": "a.txt", "old": "one", "new": "two"}),
        ("write_file", {"path": "a.txt", "content": "three"}),
        ("write_file", {"path": "new/deep/c.md", "content": "c"}),
        ("delete", {"path": "old"}),
        ("write_file", {"path": "old", "content": "a file where the folder was"}),
        ("format_converter", {"text": "a", "target_format": "markdown"}),
    )
    assert undo().left == {}
    assert snapshot(workspace) == before
    with pytest.raises(SmaltiError, match="nothing to undo"):
        undo()


def test_runs_are_undone_latest_first_or_by_name(workspace, run):
    ids = [run(("write_file", {"path": name, "content": name})).run_id for name in "abc"]
    assert [undo(ids[1]).removed, undo().removed, undo().removed] == [["b"], ["c"], ["a"]]


def test_the_users_later_work_is_kept_unless_forced(workspace, write, run):
    path = write("a.txt", "one")
    run(("edit_file", {"path": "a.txt", "old": "one", "new": "two"}), ("send_letter", {"to": "the mill"}))
    path.write_text("mine")
    done = smalti("undo")
    assert (done.returncode, path.read_text()) == (1, "mine")
    assert "Left a.txt as it is: it has been changed since" in done.stdout
    assert 'Cannot reverse send_letter(to="the mill")' in done.stdout
    assert (smalti("undo", "--force").returncode, path.read_text()) == (0, "one")


def test_undo_does_not_follow_a_folder_that_became_a_link(workspace, write, run, tmp_path):
    write("sub/a.txt", "one")
    run(("delete", {"path": "sub/a.txt"}))
    (workspace / "sub").rmdir()
    (workspace / "sub").symlink_to(tmp_path)
    assert list(undo(force=True).left) == ["sub/a.txt"]
    assert not (tmp_path / "a.txt").exists()


def test_a_direct_call_can_be_undone_too(workspace):
    smalti("tool", "write_file", '{"path": "a.txt", "content": "a"}', "-w", workspace)
    assert "Removed a.txt" in smalti("undo", "-w", workspace).stdout


def test_a_folder_that_another_run_makes_at_the_same_moment_is_shared(workspace, run, monkeypatch):
    mkdir = Path.mkdir

    def come_second(folder, *args, **options):
        mkdir(folder, parents=True, exist_ok=True)
        mkdir(folder, *args, **options)

    monkeypatch.setattr(Path, "mkdir", come_second)
    run(("write_file", {"path": "out/2026/a.txt", "content": "a"}))
    assert undo().removed == ["out/2026/a.txt", "out/2026", "out"]
