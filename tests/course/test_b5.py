import json

import pytest

from support.chat_server import says

SAVE = ("--save_type", "conversation", "--save_input_path", "../data/memory_inputs/memory_save_input.json")


def load(course, *flags, config=None):
    course.run("b5", "--config", config or course.memory_config, *flags)
    selected = course.json("selected_memory.json")
    return selected, [doc["memory_id"] for doc in selected["selected_memory_docs"]]


def index(course):
    return json.loads((course.root / "memory/memory_index.json").read_bytes())


def document(course, saved):
    return (course.root / "memory" / saved["path"]).read_text(encoding="utf-8")


def test_loading_by_id(course):
    selected, ids = load(
        course,
        "--select_memory_ids",
        "mem_conversation_conv_000",
        "mem_course_001",
        "--use_global_memory",
        "yes",
    )
    assert ids == ["mem_course_001", "mem_conversation_conv_000"] and selected["status"] == "success"
    assert (
        selected["total_chars"]
        == sum(len(doc["content"]) for doc in selected["selected_memory_docs"])
        <= 2000
    )
    selected, _ = load(course, "--use_global_memory", "true", config="../configs/memory_small_limit.yaml")
    assert (selected["total_chars"], selected["truncated"]) == (20, True)
    for use_global, status in (("1", "partial"), ("false", "error")):
        selected, _ = load(
            course, "--select_memory_ids", "mem_missing_001", "--use_global_memory", use_global
        )
        assert (selected["status"], selected["errors"][0]["type"]) == (status, "MemoryNotFound")
    assert [line["operation"] for line in course.lines("memory_log.jsonl")] == ["load"] * 4


@pytest.mark.parametrize("mode", ["keyword", "vector"])
def test_ranking_admits_global_memories_only_if_asked_and_needs_no_model(course, mode):
    flags = ["--retrieval_mode", mode, "--top_k", 9, "--query", "模块 智能体 负责决策"]
    selected, _ = load(course, *flags, "--use_global_memory", "true")
    assert "mem_course_001" in [hit["memory_id"] for hit in selected["retrieval_results"]]
    assert selected["retrieval_mode"] == "keyword" and bool(selected["warnings"]) == (mode == "vector")
    assert "mem_course_001" not in str(load(course, *flags)[0]["retrieval_results"])


def test_vector_retrieval_finds_by_meaning(ours, minilm):
    ours.edit("configs/memory.yaml", "path: BAAI/bge-small-zh-v1.5", f"path: {minilm}")
    ours.write("memory/conversations/health.md", "My physician is Dr Okafor.")
    selected, ids = load(ours, "--retrieval_mode", "vector", "--query", "doctor", "--top_k", 1)
    assert (selected["retrieval_mode"], ids) == ("vector", ["health"])


@pytest.mark.parametrize(
    ("kind", "name"), [("conversation", "conv_sample_001"), ("global", "demo_global_memory_001")]
)
def test_saving_twice_keeps_when_it_was_created(course, kind, name):
    given = f"../data/memory_inputs/memory_save{'_global' if kind == 'global' else ''}_input.json"
    course.edit("memory/memory_index.json", '"mem_course_001",', '"mem_course_001", "own": 1,')
    course.run(
        "b5",
        "--config",
        "../configs/memory_small_limit.yaml",
        "--save_type",
        kind,
        "--save_input_path",
        given,
    )
    saved, entry = course.json("saved_memory.json"), index(course)[f"mem_{kind}_{name}"]
    assert saved.items() >= entry.items() and len(entry) == 8 and index(course)["mem_course_001"]["own"] == 1
    assert saved["path"] == f"{'global' if kind == 'global' else 'conversations'}/{name}.md"
    assert document(course, saved).startswith(f"# {kind.title()} {name}\n") and saved["summary"] in document(
        course, saved
    )
    course.edit(
        "memory/memory_index.json",
        f'"created_at": "{entry["created_at"]}"',
        '"created_at": "2020-01-01T00:00:00+08:00"',
    )
    course.write("data/memory_inputs/sample_final_answer.md", "新的回答")
    course.run(
        "b5",
        "--config",
        "../configs/memory_small_limit.yaml",
        "--save_type",
        kind,
        "--save_input_path",
        given,
    )
    assert course.json("saved_memory.json")["created_at"] == "2020-01-01T00:00:00+08:00"


def test_a_missing_store_is_empty_until_the_first_save(ours):
    ours.edit("configs/memory.yaml", "root_dir: ../memory", "root_dir: ..\\fresh")
    assert load(ours, "--use_global_memory", "true")[1] == [] and not (ours.root / "fresh").exists()
    ours.run("b5", "--config", ours.memory_config, *SAVE)
    assert list(ours.json("../fresh/memory_index.json")) == ["mem_conversation_conv_sample_001"]


def test_the_teams_long_conversation_needs_its_model_or_rules(team):
    save = [*SAVE[:3], "../data/memory_inputs/memory_save_long_input.json"]
    assert "Qwen3.5-4B" in team.run("b5", "--config", team.memory_config, *save, code=1)
    team.edit(team.memory_config[3:], "fallback_to_rule: false", "fallback_to_rule: true")
    team.run("b5", "--config", team.memory_config, *save)
    text = document(team, team.json("saved_memory.json"))
    assert len(text) <= 1600 and "- compression_method: `rule`" in text and "## Key Facts" in text


def test_a_model_compresses(ours, server):
    ours.serve_from(server)
    server.will(says('{"summary": "讲了记忆。", "facts": []}'))
    ours.edit("configs/memory.yaml", "method: rule", "method: llm")
    ours.write("data/memory_inputs/sample_final_answer.md", "很长的回答。" * 900)
    ours.run("b5", "--config", ours.memory_config, *SAVE)
    assert ours.json("saved_memory.json")["summary"] == "讲了记忆。"


def test_an_update_joins_a_related_memory_only_and_notes_the_conflict(ours):
    ours.edit("configs/memory.yaml", "update:\n    enabled: false", "update:\n    enabled: true")
    saved = []
    for name, answer in (
        ("a", "门禁密码是 7315。"),
        ("b", "门禁密码改成 8862 了。"),
        ("c", "足球比赛在周六。"),
    ):
        ours.write("data/memory_inputs/sample_messages.json", [])
        ours.write("data/memory_inputs/sample_final_answer.md", answer)
        given = json.loads((ours.root / SAVE[3][3:]).read_bytes())
        ours.write(SAVE[3][3:], given | {"conversation_id": name})
        ours.run("b5", "--config", ours.memory_config, *SAVE)
        saved.append(ours.json("saved_memory.json"))
    assert [entry["conversation_id"] for entry in saved] == ["a", "a", "c"]
    assert saved[1]["update"]["conflicts"] == [{"old": "门禁密码是 7315。", "new": "门禁密码改成 8862 了。"}]
    assert (
        "## Conflict Notes" in document(ours, saved[1]) and saved[1]["last_update_operation"] == "auto_merge"
    )


def test_bad_input(ours):
    config = ("--config", ours.memory_config)
    ours.run("b5", *config, "--use_global_memory", "maybe", code=2)
    assert "save_type should be global" in ours.run("b5", *config, "--save_type", "global", *SAVE[2:], code=1)
    ours.edit(SAVE[3][3:], '"conv_sample_001"', '"../up"')
    assert "conversation_id" in ours.run("b5", *config, *SAVE, code=1)
    ours.edit("configs/memory.yaml", "index_path: ", "index_path: ../")
    assert "memory.index_path should be a path inside" in ours.run("b5", *config, code=1)
    ours.edit("configs/memory.yaml", "max_memory_chars: 2000", "max_memory_chars: many")
    assert "memory.max_memory_chars: Input should be a valid integer" in ours.run("b5", *config, code=1)
