"""What an earlier release stored still opens, whole. The files under format-* are never changed."""

import json
import shutil
from pathlib import Path

import pytest

from smalti import Agent, RunResult, SmaltiError, settings
from smalti.agent import Decision
from smalti.agent.journal import journal_path, journal_paths, read_journal
from smalti.memory import Memory
from smalti.skills import calculator, edit_file
from smalti.web.conversations import Details
from support.command import smalti
from support.served import in_a_thread
from support.steps import following

WAITING = "20261226-233321-3b89ca1bf5"
PLANNED = "20261226-233303-9a758f2ee9"
COMPACTED = "20261226-233321-f9d6564e04"


@pytest.fixture(autouse=True)
def stored(home):
    shutil.copytree(Path(__file__).with_name("format-1"), home, dirs_exist_ok=True)


def holds(new, old):
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.stat().st_size}


def test_every_value_of_every_event_is_read():
    paths = journal_paths(sub_runs=True)
    assert len(paths) == 4
    for path in paths:
        _, *lines = map(json.loads, path.read_bytes().splitlines())
        for line, event in zip(lines, read_journal(path), strict=True):
            del line["at"]
            assert holds(event.model_dump(mode="json"), line)


@pytest.mark.parametrize(("run_id", "shown"), [(WAITING, "oven.md"), (PLANNED, "42"), (COMPACTED, "Read.")])
def test_a_run_is_shown(run_id, shown):
    assert shown in smalti("runs", "show", run_id).stdout


def test_a_run_that_waited_goes_on(write, workspace):
    oven, journal = write("oven.md", "Heat for 30 minutes.\n"), journal_path(WAITING)
    journal.write_bytes(journal.read_bytes().replace(b'"/bakery"', json.dumps(str(workspace)).encode()))
    agent = Agent(
        following(lambda request: "改好了。"), [calculator, edit_file], workspace=workspace, memory=Memory()
    )
    assert agent.resume(WAITING, decision=Decision(True)).answer == "改好了。"
    assert oven.read_text() == "Heat for 45 minutes.\n"
    assert RunResult.from_events(read_journal(journal)).status == "success"


def test_a_turn_deep_in_a_conversation_has_all_the_earlier_ones():
    (path,) = Path(__file__).with_name("format-1.1").glob("runs/*.jsonl")
    said = [message.content for message in RunResult.from_events(read_journal(path)).messages[1:]]
    assert said == [text for day in range(20) for text in (f"Day {day}?", "Calm.")]


def test_notes_keep_their_history_and_proposals():
    memory = Memory()
    assert {note.id for note in memory.notes()} == {"oven", "butter"}
    assert memory.search("黄油")[0].text == "黄油每周二送货。"
    assert [proposal.fact for proposal in memory.proposals()] == ["The flour comes on Fridays."]
    for note_id, text in [("oven", "The oven is serviced in March."), ("mill", "The mill closes in August.")]:
        memory.rollback(note_id, 1)
        assert memory.get(note_id).text == text


def test_the_config_is_read():
    assert (settings.text("MODEL"), settings.text("TOOLSET")) == ("ollama:qwen3:4b", "read_only")
    assert (settings.whole_number("CONTEXT"), settings.whole_number("MAX_STEPS")) == (16384, 12)


@pytest.mark.parametrize(
    ("files", "use"),
    [
        ("runs/*.jsonl", lambda: Agent(following(str)).resume(WAITING)),
        ("memory/.format.json", lambda: Memory().add("New.")),
        ("memory/.history/*", lambda: Memory().rollback("oven", 1)),
        ("config.toml", lambda: settings.text("MODEL")),
    ],
)
def test_a_newer_format_is_refused_and_left_untouched(home, files, use):
    for file in home.glob(files):
        newer = (
            file.read_bytes()
            .replace(b'"version": 1', b'"version": 2')
            .replace(b"version = 1", b"version = 2")
        )
        file.write_bytes(newer + (b'{"torn' if file.suffix == ".jsonl" else b""))
    before = contents(home)
    with pytest.raises(SmaltiError, match="newer"):
        use()
    assert before.items() <= contents(home).items()


def test_what_the_web_app_kept_still_opens(home, workspace):
    shutil.copytree(Path(__file__).with_name("web-1"), home / "web")
    record = home / "web/extractions/20261231-110411-72a0963b87.json"
    record.write_bytes(record.read_bytes().replace(b'"/bakery"', json.dumps(str(workspace)).encode()))
    with in_a_thread(workspace=str(workspace)) as app:
        ((row,),) = (found["rows"] for found in app.json(f"extractions/{record.stem}/rows"))
    assert [cell["value"] for cell in row["cells"].values()] == ["Tern Dairy Ltd", "2025-11-14", "2104.60"]
    details = Details.load("0123456789ab")
    assert (details.title, details.saved_versions) == ("租约", {"conversation in /memory": 2})
