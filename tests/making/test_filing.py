import errno
import os
import shutil

import pytest

from smalti import Agent
from smalti.agent import Decision
from smalti.files.changes import Changes
from smalti.files.undo import undo
from smalti.messages import ToolCall
from smalti.models import ScriptedModel
from smalti.skills import toolset

REQUEST = "Put them in done, 旧件 or old-2026, as c."
MOVE = "move in/*.pdf -> done/"


@pytest.fixture(autouse=True)
def before(write, contents):
    for name in ("in/a.pdf", "in/B.PDF", "in/note.txt"):
        write(name, name)
    return contents()


def files(contents):
    return {name for name, content in contents().items() if content}


def agent_for(workspace, *replies, **options):
    return Agent(ScriptedModel(replies), toolset(), workspace=workspace, **options)


def moving():
    return ToolCall(name="make_files", args={"steps": [MOVE]})


@pytest.mark.parametrize(
    ("step", "after"),
    [
        (MOVE, {"done/a.pdf", "done/B.PDF", "in/note.txt"}),
        ("move in -> 旧件", {"旧件/a.pdf", "旧件/B.PDF", "旧件/note.txt"}),
        ("rename in/*.pdf -> old-2026-*.pdf", {"in/old-2026-a.pdf", "in/old-2026-B.pdf", "in/note.txt"}),
        ("rename in/a.pdf -> c", {"in/c.pdf", "in/B.PDF", "in/note.txt"}),
        ("copy in/*.txt -> done/", {"in/a.pdf", "in/B.PDF", "in/note.txt", "done/note.txt"}),
    ],
)
def test_files_are_moved_renamed_and_copied_and_undo_reverses_it(make, contents, before, step, after):
    assert make(REQUEST, step).assurance == "checked"
    assert files(contents) == after
    assert not undo().left and contents() == before


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("rename in/a.pdf -> B.PDF", "already exists"),
        ("rename in/*.pdf -> c.pdf", "Two files"),
        ("move in/*.pdf -> ../done/", "outside the workspace"),
        ("move in/*.pdf -> elsewhere/", "could not tell"),
        ("move in/*.doc -> done/", "No file matches"),
        (f"{MOVE}\ncopy gone.txt -> done/", "not found"),
    ],
)
def test_what_cannot_be_done_whole_is_not_begun(make, contents, before, home, step, cause):
    result = make(f"{REQUEST} B.PDF", step)
    assert (result.assurance, contents()) == ("not_done", before) and cause in result.answer
    assert not list((home / "staged").iterdir())


def test_one_approval_covers_all_and_a_refusal_is_not_done(make, contents, before):
    shown = []
    result = make(REQUEST, MOVE, approve=lambda request: bool(shown.append(request.preview)))
    assert shown == ["Move in/B.PDF to done/B.PDF\nMove in/a.pdf to done/a.pdf"]
    assert (result.assurance, contents()) == ("not_done", before) and "refused" in result.answer


def test_new_files_need_no_approval_but_a_taken_name_does(workspace, write):
    def convert():
        call = ToolCall(name="make_files", args={"steps": ["convert in/note.txt -> note.docx"]})
        return agent_for(workspace, call).run("Convert it.")

    assert convert().assurance == "checked"
    write("in/note.txt", "new")
    assert convert().pending.preview.startswith("Change note.docx")


def test_a_run_that_waited_goes_on_without_the_model(workspace, contents):
    assert agent_for(workspace, moving()).run(REQUEST).status == "waiting_for_approval"
    result = agent_for(workspace).resume(decision=Decision(True))
    assert result.assurance == "checked" and "done/a.pdf" in files(contents)


@pytest.mark.parametrize("name", ["in/a.pdf", "done/a.pdf"])
def test_a_file_that_changed_during_the_wait_stops_all(workspace, write, contents, name):
    agent_for(workspace, moving()).run(REQUEST)
    write(name, "the user's")
    meanwhile, result = contents(), agent_for(workspace).resume(decision=Decision(True))
    assert (result.assurance, contents()) == ("not_done", meanwhile) and name in result.answer


def test_after_a_kill_between_two_moves_a_resume_makes_the_rest(workspace, contents, before, monkeypatch):
    if not (child := os.fork()):
        move = Changes.move
        monkeypatch.setattr(Changes, "move", lambda *arguments: (move(*arguments), os._exit(9)))
        agent_for(workspace, moving(), approve=lambda request: True).run(REQUEST)
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    assert files(contents) == {"done/B.PDF", "in/a.pdf", "in/note.txt"}
    assert agent_for(workspace, approve=lambda request: True).resume().assurance == "checked"
    assert files(contents) == {"done/B.PDF", "done/a.pdf", "in/note.txt"}
    assert not undo().left and contents() == before


def test_a_full_disk_leaves_no_part_of_a_file(make, contents, before, monkeypatch):
    copy = shutil.copyfile

    def filling_up(source, draft):
        if source.name == "a.pdf":
            draft.write_bytes(b"in")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return copy(source, draft)

    monkeypatch.setattr(shutil, "copyfile", filling_up)
    result = make(REQUEST, "copy in/*.pdf -> done/")
    assert result.assurance == "not_done" and "No space left on device. 1 of 2 changes" in result.answer
    assert contents() == before | {"done": False, "done/B.PDF": b"in/B.PDF"}


@pytest.mark.parametrize("step", ["rename in/ -> done/", "copy in/* -> done/"])
def test_a_whole_folder_keeps_its_inner_ones_and_its_permissions(make, write, workspace, step):
    write("in/deep/b.txt", "b").chmod(0o600)
    make(REQUEST, step)
    assert (workspace / "done/deep/b.txt").stat().st_mode & 0o777 == 0o600 and (
        workspace / "done/a.pdf"
    ).exists()


def test_a_later_step_sees_what_an_earlier_one_has_moved(make, contents, before):
    assert make(REQUEST, "move in/a.pdf -> done/\ncopy in/a.pdf -> c.pdf").assurance == "not_done"
    assert contents() == before
    make(REQUEST, "rename in/note.txt -> c.txt\nreplace in/c.txt -> in/c.txt", '"note" -> "done"')
    assert (contents()["in/c.txt"], "in/note.txt" in contents()) == (b"in/done.txt", False)
