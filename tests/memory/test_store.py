import json
import os
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import pytest
from filelock import FileLock, Timeout
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from smalti.errors import NoteError, StorageError, UsageError
from smalti.memory import Memory, scanning, store


def everything_in(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_a_note_is_a_markdown_file_that_says_what_it_is(memory, folder):
    memory.add("The oven is serviced in March.\n", id="oven", scope="bakery", date=datetime(2024, 3, 5))
    lines = (folder / "global/oven.md").read_text().splitlines()
    assert lines[:3] == ["---", "id: oven", "scope: bakery"] and lines[3].startswith("created: 2024-03-05")
    assert lines[-2:] == ["---", "The oven is serviced in March."]


def test_reading_makes_no_folder(memory, folder):
    assert memory.search("oven") == memory.notes() == memory.proposals() == [] and not folder.exists()


one_line = st.text(st.characters(exclude_categories=["Cs", "Cc", "Zl", "Zp"]), min_size=1).filter(str.strip)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(exclude_categories=["Cs"]), min_size=1).filter(str.strip), one_line, one_line)
@example("---\nid: other\nscope: x\n---\nbody", "../../escape", "a: b")
@example("\x1b[31mred\x00 +AGEAYg- ~{<:Ky~}\r\n", "CON", "null")
@example("\ufeffmark", "/etc/passwd", " s ")
def test_any_note_comes_back_whole_from_its_file(tmp_path_factory, text, note_id, scope):
    outer = tmp_path_factory.mktemp("outer")
    Memory(outer / "notes").add(text, note_id, scope)
    shutil.rmtree(outer / "notes/.index")
    assert [(n.text, n.id, n.scope) for n in Memory(outer / "notes").notes()] == [(text, note_id, scope)]
    assert [path.name for path in outer.iterdir()] == ["notes"]


def test_ids_that_would_share_a_file_name_do_not(memory):
    ids = ["a/b", "a-b", "a b", "mem_global_a-b", "x" * 300, "x" * 301]
    for note_id in ids:
        memory.add(f"text of {note_id}", note_id)
    assert [memory.get(note_id).text for note_id in ids] == [f"text of {note_id}" for note_id in ids]


@pytest.mark.parametrize(
    "arguments",
    [(" ",), ("a", ""), ("a", "x\ny"), ("\udc80",), (None,), ("a" * (5 << 20),), ("a", 7)],
    ids=range(7),
)
def test_bad_input_is_refused(memory, arguments):
    with pytest.raises(UsageError):
        memory.add(*arguments)
    assert memory.notes() == []


def test_another_scopes_note_is_not_overwritten(memory):
    memory.add("ours", "plan", "a")
    with pytest.raises(UsageError, match="taken in the scope 'a'"):
        memory.add("theirs", "plan", "b")
    assert memory.add("ours, revised", "plan").scope == "a"


def test_notes_added_edited_and_removed_by_hand_are_noticed(memory, by_hand, found):
    memory.add("The oven is gas.", "oven")
    file = by_hand("global/sub/van.md", "# Van\n\nIt is blue.")
    assert found("blue") == ["sub/van"]
    file.write_text("# Van\n\nIt is pink.")
    assert (found("blue"), found("pink")) == ([], ["sub/van"])
    file.unlink()
    assert found("pink") == []
    assert [v.change for v in memory.history("sub/van")] == [
        "written by hand",
        "changed by hand",
        "removed by hand",
    ]
    memory.rollback("sub/van", 1)
    assert "It is blue." in file.read_text()


def test_a_large_store_notices_new_files_at_once_and_edits_when_they_are_hit(
    memory, by_hand, found, monkeypatch
):
    monkeypatch.setattr(store, "MOST_NOTES_CHECKED_EACH_TIME", 0)
    file = by_hand("global/van.md", "The van is blue.")
    assert found("blue") == ["van"]
    file.write_text("The van is pink.")
    assert (found("blue"), found("pink")) == ([], ["van"])
    time.sleep(0.02)  # one tick of the file system's clock
    by_hand("global/car.md", "The car is pink.")
    assert set(found("pink")) == {"van", "car"}


def test_a_renamed_file_is_the_same_note_and_a_copy_is_named(memory, folder, caplog):
    memory.add("The oven is gas.", "oven")
    (folder / "global/oven.md").rename(folder / "global/cooker.md")
    shutil.copy(folder / "global/cooker.md", folder / "global/cooker copy.md")
    assert memory.get("oven").path == "global/cooker.md" and len(memory.history("oven")) == 1
    assert "cooker copy.md is skipped: global/cooker.md has the same id" in caplog.text
    (folder / "global/cooker.md").unlink()
    assert memory.get("oven").path == "global/cooker copy.md"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("date", ["2024-03-25", "2024/3/25", "2024年3月25日", "25 March 2024"])
def test_a_note_reads_the_same_however_it_was_saved(memory, by_hand, encoding, date):
    body = "我们的烤箱每年三月保养一次，请提前联系师傅安排时间。"
    by_hand("Oven.MD", f"---\r\nScope: bakery\r\nUpdated: {date}\r\n---\r\n{body}", encoding)
    (hit,) = memory.search("烤箱", scope="bakery")
    assert (hit.id, hit.text, f"{hit.date:%F}") == ("Oven", body, "2024-03-25")


def test_lines_may_end_as_on_an_old_mac(memory, by_hand):
    by_hand("a.md", "---\rscope: bakery\r---\rtext")
    assert memory.get("a").scope == "bakery"


def test_an_edit_keeps_the_users_own_front_matter_and_adds_none_to_a_plain_file(memory, by_hand):
    tagged, plain = (
        by_hand("a.md", "---\ntags: [x, y]  # mine\n---\nold"),
        by_hand("b.md", "---\nA rule.\n---\nold"),
    )
    assert memory.get("b").text.startswith("---\nA rule.")
    memory.add("new", "a")
    memory.add("new", "b")
    assert "tags: [x, y]  # mine\n---\nnew" in tagged.read_text() and plain.read_text() == "new"


@pytest.mark.parametrize(
    "damage",
    [
        random.Random(0).randbytes(500),
        b"---\nid: oven\nscope: [x\n---\ngas",
        b"---\ntitle: t\nscope: x\n--\ngas",
        b"---\nid: [1]\n---\n",
    ],
)
def test_a_damaged_note_is_named_skipped_and_never_overwritten(memory, by_hand, found, caplog, damage):
    memory.add("The oven is gas.", "oven", "x")
    memory.add("The hob is gas.", "hob")
    file = by_hand("global/oven.md", damage)
    assert found("gas") == ["hob"] and f"{file} is skipped" in caplog.text
    for change in (
        lambda: memory.add("new", "oven"),
        lambda: memory.rollback("oven", 1),
        lambda: memory.forget("oven"),
    ):
        with pytest.raises(NoteError, match=r"oven\.md cannot be read"):
            change()
    assert file.read_bytes() == damage
    file.unlink()
    assert memory.rollback("oven").text == "The oven is gas."


def test_a_file_that_is_too_large_or_no_file_is_skipped(memory, by_hand, folder, monkeypatch):
    monkeypatch.setattr(scanning, "MAX_NOTE_BYTES", 10)
    by_hand("big.md", "x" * 11)
    os.mkfifo(folder / "pipe.md")
    assert memory.notes() == [] and set(memory.problems()) == {"big.md", "pipe.md"}


@pytest.mark.parametrize("keep", [0, 100, 0.5])
def test_a_damaged_index_is_built_again(memory, folder, found, keep):
    for number in range(30):
        memory.add(f"note {number} " * 50, str(number))
    (index,) = folder.glob(".index/*.sqlite")
    data = index.read_bytes()
    kept = int(len(data) * keep) if keep < 1 else keep
    index.write_bytes(data[:kept] + random.Random(1).randbytes(len(data) - kept))
    assert found("17") == ["17"] and len(memory.notes()) == 30


def test_no_link_leads_outside(memory, folder, tmp_path, by_hand):
    (outside := tmp_path / "outside").mkdir()
    (outside / "secret.md").write_text("hunter2")
    by_hand("a.md", "text")
    (folder / "link.md").symlink_to(outside / "secret.md")
    (folder / "global").symlink_to(outside)
    assert memory.search("hunter2") == []
    with pytest.raises(NoteError, match="leads outside"):
        memory.add("text", "new")
    assert [file.name for file in outside.iterdir()] == ["secret.md"]


def test_a_read_only_folder_is_searched_and_left_as_it_is(by_hand, folder, found, monkeypatch):
    by_hand("a.md", "The van is blue.")
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # permissions do not bind root
    assert found("van") == ["a"] and [file.name for file in folder.iterdir()] == ["a.md"]


def test_selection_puts_global_notes_first_and_keeps_to_the_budget(memory):
    memory.add("b" * 10, "b")
    memory.add("a" * 10, "a")
    memory.add("c" * 10, "c", kind="conversation")
    chosen = memory.select(["c", "a", "nothing"], with_global=True, max_chars=15)
    assert [(e.note.id, e.text, e.truncated) for e in chosen.excerpts] == [
        ("a", "a" * 10, False),
        ("b", "b" * 5, True),
        ("c", "", True),
    ]
    assert chosen.errors["nothing"].reason == "MemoryNotFound"


def test_every_change_is_a_version_and_rolling_back_loses_none(memory, folder):
    for text in ("one", "two", "two"):
        memory.add(text, "n")
    assert memory.diff("n").endswith("-one\n+two")
    memory.forget("n")
    shutil.rmtree(folder / ".index")
    assert memory.rollback("n").text == "two" and memory.rollback("n", 1).text == "one"
    assert [v.note and v.note.text for v in memory.history("n")] == ["one", "two", None, "two", "one"]
    with pytest.raises(NoteError, match="no version 9"):
        memory.rollback("n", 9)


def test_a_torn_history_goes_on_and_a_newer_one_is_left_alone(memory, folder):
    memory.add("one", "n")
    (file,) = folder.glob(".history/*")
    file.write_bytes(file.read_bytes() + b'\n{"at": "20')
    memory.add("two", "n")
    assert [version.note.text for version in memory.history("n")] == ["one", "two"]
    file.write_text(json.dumps({"format": "smalti-note-history", "version": 2}))
    with pytest.raises(StorageError, match="newer Smalti"):
        memory.add("three", "n")
    assert memory.get("n").text == "two"


@pytest.mark.parametrize("forgotten_first", [False, True])
def test_erasing_leaves_no_trace_in_the_folder(memory, folder, forgotten_first):
    memory.add("The hob is gas.")
    note = memory.remember("My favourite word is zyxquux.").note
    memory.remember("My favourite word is plum.")
    memory.add("My favourite word is zyxquux, truly.", note.id)
    if forgotten_first:
        memory.forget(note.id)
    memory.forget(note.id, erase=True)
    assert b"yxquux" not in everything_in(folder) and len(memory.notes()) == 2
    with pytest.raises(NoteError):
        memory.history(note.id)


def test_threads_share_one_memory(memory):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: (memory.add(f"text {n}", "same"), memory.search("text")), range(20)))
    assert len(memory.history("same")) == 20


def test_every_draft_is_written_under_the_lock_since_a_scan_removes_those_it_finds(
    memory, folder, monkeypatch
):
    replace, written = Path.replace, []

    def replace_if_locked(draft, file):
        with pytest.raises(Timeout), FileLock(folder / ".index/lock", timeout=0):
            pass
        written.append(file.name)
        return replace(draft, file)

    monkeypatch.setattr(Path, "replace", replace_if_locked)
    memory.add("The hob is gas.", "hob")
    memory.keep_course_index()
    assert written == [".format.json", "hob.md", "memory_index.json"]


WRITER = """
import itertools, os, sys
from smalti.memory import Memory
memory = Memory(sys.argv[1])
memory.add("warm", "warm")
while name := sys.stdin.readline().strip():
    if not (child := os.fork()):
        print("pid", os.getpid(), flush=True)
        for number in itertools.count():
            memory.add(f"{name}x{number} " * 40, f"{name}x{number}")
            memory.add(f"{name}x{number}", "contested")
            os.write(1, f"{name}x{number}\\n".encode())
    os.waitpid(child, 0)
    print("ended", flush=True)
"""


@pytest.mark.parametrize("has_course_index", [False, True])
def test_writers_killed_at_random_lose_no_acknowledged_note(memory, folder, by_hand, has_course_index):
    if has_course_index:
        by_hand("memory_index.json", "{}")

    def kill_again_and_again(writer):
        chance, acknowledged = random.Random(writer), []
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", WRITER, folder], **options) as parent:
            for life in range(15):
                print(f"w{writer}l{life}", file=parent.stdin, flush=True)
                child = int(parent.stdout.readline().split()[1])
                acknowledged.append(parent.stdout.readline().strip()) if life % 3 == 0 else None
                time.sleep(chance.uniform(0, 0.08))
                os.kill(child, 9)
                acknowledged += iter(lambda: parent.stdout.readline().strip(), "ended")
        return acknowledged

    with ThreadPoolExecutor(3) as pool:
        acknowledged = [name for names in pool.map(kill_again_and_again, range(3)) for name in names]
    assert len(acknowledged) >= 15 and memory.problems() == {}
    texts = {note.id: note.text for note in memory.notes()}
    assert all(
        texts[name] == f"{name} " * 40 and memory.search(name)[0].id in (name, "contested")
        for name in acknowledged
    )
    assert {*acknowledged} <= {version.note.text for version in memory.history("contested")}
    if has_course_index:
        assert {*acknowledged} <= json.loads((folder / "memory_index.json").read_bytes()).keys()


def test_a_rollback_does_not_take_an_id_back_from_another_scope(memory):
    memory.add("ours", "todo", "a")
    memory.forget("todo")
    memory.add("theirs", "todo", "b")
    with pytest.raises(UsageError, match="taken"):
        memory.rollback("todo")


def test_files_of_one_name_in_two_folders_are_two_notes(memory, by_hand):
    by_hand("work/todo.md", "a")
    by_hand("home/todo.md", "b")
    assert {note.id for note in memory.notes()} == {"work/todo", "home/todo"}


def test_erasing_clears_the_course_index_of_a_note_that_was_removed_by_hand(memory, folder):
    memory.keep_course_index()
    (folder / memory.add("zyxquux", "n").path).unlink()
    memory.forget("n", erase=True)
    assert b"yxquux" not in everything_in(folder)
