from pathlib import Path

import pytest

from smalti import Agent, SmaltiError
from smalti.agent import allow_all
from smalti.files.changes import changes_folder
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


def adding(line):
    return "edit_file", {"path": "a.txt", "old": "", "new": line}


def test_a_line_typed_between_two_edits_of_a_run_stays(workspace, write):
    path = write("a.txt", "one\n")

    def user_types() -> None:
        path.write_text(path.read_text() + "mine\n")

    steps = [ToolCall(name=name, args=args) for name, args in (adding("b"), ("user_types", {}), adding("c"))]
    tools = [*toolset("workspace"), user_types]
    Agent(ScriptedModel([*steps, "Done."]), tools, workspace=workspace, approve=allow_all).run("Go.")
    assert "between the run's steps" in undo().left["a.txt"]
    assert path.read_text() == "one\nb\nmine\n"
    kept = undo(force=True).kept["a.txt"]
    assert (path.read_text(), Path(kept).read_text()) == ("one\n", "one\nb\nmine\n")


@pytest.mark.parametrize("damage", [b"", b'{"format": "smalti-cha', b"\0\0\0\n"])
def test_a_damaged_record_does_not_block_the_others(write, run, damage):
    path = write("a.txt", "one\n")
    run(adding("b"))
    (changes_folder() / "later").mkdir()
    (changes_folder() / "later/changes.jsonl").write_bytes(damage)
    assert (undo().restored, path.read_text()) == (["a.txt"], "one\n")


def test_a_damaged_line_or_copy_is_named_and_the_rest_is_undone(workspace, write, run):
    path = write("a.txt", "one\n")
    folder = changes_folder() / run(adding("b"), ("write_file", {"path": "c", "content": "c"})).run_id
    next(file for file in folder.iterdir() if not file.suffix).write_text("on")
    with (folder / "changes.jsonl").open("a") as log:
        log.write("{broken\n")
    done = undo()
    assert (done.removed, path.read_text()) == (["c"], "one\nb\n")
    assert "damaged" in done.left["a.txt"] and "1 line(s)" in done.warnings[0]


def test_a_file_that_changed_since_it_was_read_is_not_overwritten(workspace, write):
    file = write("a.txt", "one\n")

    def typed_meanwhile(request):
        file.write_text("one\nmine\n")
        return 'write_file(path="a.txt", content="ONE")'

    model = ScriptedModel(['read_file(path="a.txt")', typed_meanwhile, "Done."])
    result = Agent(model, toolset(), workspace=workspace, approve=allow_all).run("Rewrite a.txt.")
    assert (file.read_text(), result.assurance) == ("one\nmine\n", "not_done")


def test_a_file_that_changes_while_the_user_decides_is_shown_again(workspace, write):
    file, previews = write("a.txt", "one\n"), []

    def approve(request):
        previews.append(request.preview)
        file.write_text("one\nmine\n")
        return "-mine" not in request.preview

    model = ScriptedModel(['write_file(path="a.txt", content="ONE")', "Done."])
    Agent(model, toolset(), workspace=workspace, approve=approve).run("Rewrite a.txt.")
    assert (file.read_text(), len(previews)) == ("one\nmine\n", 2)
