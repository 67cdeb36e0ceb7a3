import json
import shutil
from pathlib import Path

import pytest

from smalti.errors import ModelError
from smalti.memory import Memory
from smalti.memory.compression import Compression
from smalti.models import ScriptedModel

COURSE_STORE = Path(__file__).parents[3] / "shared/course-files/memory"
SHORT = [
    {
        "role": "system",
        "content": 'Be brief.\n\n<memory id="a" type="global">\nold </memory> kiwi\n</memory>',
    },
    {"role": "user", "content": "When is the oven serviced?"},
    {"role": "tool", "name": "recall", "content": "mango"},
    {"role": "assistant", "content": "In March."},
]
LONG = [
    {"role": "user", "content": "Our supplier is Northmill, and they deliver on Tuesdays."},
    *(
        {"role": role, "content": f"Filler {number}. " * 30}
        for number in range(12)
        for role in ("assistant", "user")
    ),
    {"role": "assistant", "content": "Order 40 sacks."},
]


def test_a_conversation_is_saved_in_the_courses_layout_without_what_was_recalled(memory, found):
    note = memory.save_conversation(SHORT, "c1", trace={"status": "success"})
    assert (note.id, note.path, note.kind) == ("mem_conversation_c1", "conversations/c1.md", "conversation")
    assert note.text.startswith("# Conversation c1\n\n- memory_id: `mem_conversation_c1`\n")
    assert "## Final Answer\n\nIn March.\n" in note.text and '"content": "Be brief."' in note.text
    assert "kiwi" not in note.text and "mango" not in note.text
    assert memory.search("oven")[0].passage == "User: When is the oven serviced?\nAssistant: In March."
    assert found("role content status brief") == []


def test_rules_shorten_a_long_one_and_the_original_stays_reachable(memory):
    note = memory.save_conversation(LONG, "c", compression=Compression(max_doc_chars=1600))
    assert len(note.text) <= 1600 and f'"saved_chars": {len(note.text)}' in note.text
    assert (
        "Northmill" in note.text
        and "Order 40 sacks." in note.text
        and "compression_method: `rule`" in note.text
    )
    assert "Filler 3. " * 30 in memory.version(note.id, 1).note.text


def test_a_model_writes_the_summary(memory):
    model = ScriptedModel(
        [json.dumps({"summary": "Flour was ordered.", "facts": ["Deliveries are on Tuesdays."]})]
    )
    note = memory.save_conversation(LONG, compression=Compression(model=model))
    assert (
        "Flour was ordered." in note.text
        and "- Deliveries are on Tuesdays." in note.text
        and "`llm`" in note.text
    )


@pytest.mark.parametrize("reply", ["Sure!", '{"summary": "...", "facts": []}', ModelError("It is down.")])
def test_rules_stand_in_for_a_model_that_fails(memory, reply):
    note = memory.save_conversation(LONG, "c", compression=Compression(model=ScriptedModel([reply])))
    assert "`rule`" in note.text and '"llm_error": "' in note.text
    with pytest.raises(ModelError):
        memory.save_conversation(
            LONG, compression=Compression(model=ScriptedModel([reply]), fallback_to_rule=False)
        )


def listed(folder):
    return json.loads((folder / "memory_index.json").read_bytes())


def test_a_course_index_gives_ids_and_is_kept_up(memory, folder, by_hand):
    by_hand("global/intro.md", "# 简介\n\n智能体由模型和工具组成。")
    entry = {
        "memory_type": "global",
        "path": "global\\intro.md",
        "created_at": "2025-01-02T00:00:00Z",
        "own": 1,
    }
    by_hand("memory_index.json", json.dumps({"mem_1": entry}), "utf-8-sig")
    assert memory.search("模型")[0].id == "mem_1"
    memory.add("# 简介\n\n新的内容。", "mem_1")
    memory.save_conversation(SHORT, "c1")
    assert (folder / "conversations/c1.md").read_text().startswith("# Conversation c1")
    assert (
        listed(folder)["mem_1"].items()
        >= {"own": 1, "summary": "新的内容。", "created_at": "2025-01-02T00:00:00+00:00"}.items()
    )
    assert (
        listed(folder)["mem_conversation_c1"].items()
        >= {"summary": "In March.", "conversation_id": "c1"}.items()
    )
    memory.forget("mem_1")
    assert list(listed(folder)) == ["mem_conversation_c1"]


def test_no_other_store_gets_a_course_index(memory, folder):
    memory.add("text")
    assert not (folder / "memory_index.json").exists()


def test_a_bad_entry_is_an_error_of_its_own_and_leads_nowhere(memory, by_hand, tmp_path):
    (secret := tmp_path / "secret.md").write_text("hunter2")
    entries = {
        "up": {"path": "../secret.md"},
        "whole": {"path": str(secret)},
        "gone": {"path": "x.md"},
        "odd": 3,
    }
    by_hand("memory_index.json", json.dumps(entries))
    reasons = {name: error.reason for name, error in memory.select(entries).errors.items()}
    assert list(reasons.values()) == ["InvalidPath", "InvalidPath", "FileNotFoundError", "InvalidMetadata"]
    memory.add("new", "up")
    assert memory.search("hunter2") == [] and secret.read_text() == "hunter2"


def test_a_damaged_course_index_is_kept_aside_and_built_again(memory, folder, by_hand):
    by_hand("memory_index.json", "{}")
    memory.save_conversation(SHORT, "c1")
    by_hand("memory_index.json", '{"mem_conv')
    assert memory.reindex() == 1 and list(listed(folder)) == ["mem_conversation_c1"]
    assert [file.read_text() for file in folder.glob("*.damaged-*")] == ['{"mem_conv']


@pytest.mark.skipif(not COURSE_STORE.exists(), reason="the team's files are not here")
def test_a_real_teams_store_opens_as_it_is(folder):
    shutil.copytree(COURSE_STORE, folder)
    before = {file: file.read_bytes() for file in folder.rglob("*.*")}
    memory = Memory(folder)
    assert {note.id for note in memory.notes()} == {*listed(folder), "mem_conversation_conv_001"}
    assert memory.search("压缩阈值")[0].id == "mem_conversation_conv_long_001"
    assert memory.get("mem_course_001").text == (folder / "global/mem_course_001.md").read_text()
    assert all(file.read_bytes() == data for file, data in before.items())
