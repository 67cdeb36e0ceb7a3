import json

import pytest

from support.course import ROOT

CONFIG = ("--tools_config", "../configs/tools.yaml")
OWN_SKILL = '''
def word_count(path, at_least=1, scale: float = 1.0, data_root=None):
    """Count a file's words.

    Args:
        scale: A factor
    """
    words = open(f"{data_root}/{path}", encoding="utf-8").read().split()
    return {"count": scale * sum(len(word) >= at_least for word in words)}
'''
OWN_ENTRY = """
  word_count:
    module: skills.word_count
    function: word_count
    description: Counts words.
    cacheable: true
    parameters:
      path: {type: string, description: A file, with a comma}
      at_least: {type: integer}
    required: [path]
"""


def execute(course, calls, *flags):
    file = f"../data/messages/{calls}.json" if isinstance(calls, str) else course.write("calls.json", calls)
    course.run("b3", *CONFIG, "--execute", "--tool_calls", file, *flags)
    return [json.loads(message["content"]) for message in course.json("tool_messages.json")]


def statuses(results):
    return [result["status"] for result in results]


@pytest.mark.parametrize("source", ["config", "inferred", "merged"])
def test_schemas_from_each_source(course, source):
    course.run("b3", *CONFIG, "--toolset", "extended_tools", "--export_schema", "--schema_source", source)
    schemas = {schema["function"]["name"]: schema["function"] for schema in course.json("tools_schema.json")}
    reader = schemas["file_reader"]
    assert (
        len(schemas) == 10
        and reader["x-schema-source"] == source
        and "null" not in course.text("tools_schema.json")
    )
    assert list(reader["parameters"]["properties"]) == ["path", "max_chars"] and reader["parameters"][
        "required"
    ] == ["path"]
    assert reader["parameters"]["properties"]["max_chars"].get("default") == (
        None if source == "config" else 2000
    )
    assert ("content" in reader["x-returns"]["properties"]) == (source != "inferred")
    summary = course.json("tool_schema_report.json")["schema_audit_summary"]
    assert summary == {"tools_checked": 10, "tools_with_issues": 0, "issue_count": 0}
    assert course.json("tool_schema_audit.json")["tools"][1]["injected"] == ["data_root"]


def test_the_shipped_schema_is_the_configs(ours):
    ours.run("b3", *CONFIG, "--export_schema")
    assert ours.json("tools_schema.json") == json.loads(
        (ROOT / "data/messages/tools_schema_basic.json").read_bytes()
    )


def test_the_documented_calls(course):
    assert "模型" in execute(course, "ai_message_with_tool_calls")[0]["output"]["content"]
    (converted,) = execute(course, "b3_tool_call_format_converter_valid")
    assert course.json(converted["output"]["generated_file_path"]) == json.loads(
        converted["output"]["formatted_text"]
    )
    for name in ("unknown_tool", "missing_required"):
        assert execute(course, f"b3_tool_call_{name}")[0]["error"]["code"] == "INVALID_ARGUMENT"
    assert course.json("tool_stats_report.json")["overall"]["total_calls"] == 4


def test_the_teams_calls_to_the_other_five_skills(team):
    for name in (
        "document_reader",
        "read_then_convert",
        "python_sandbox",
        "python_unit_test_sandbox",
        "web_search",
    ):
        assert statuses(execute(team, f"b3_tool_call_{name}_valid", "--toolset", "extended_tools")) == [
            "success"
        ]


def test_recovery(course):
    assert statuses(execute(course, "b3_tool_call_recoverable_errors")) == ["success"] * 4
    assert all(
        line["recovery"]["recovered"] and line["recovery"]["repairs"]
        for line in course.lines("tool_call_log.jsonl")
    )
    assert statuses(execute(course, "b3_tool_call_recoverable_errors", "--disable_recovery")) == ["error"] * 4
    assert statuses(execute(course, "b3_tool_call_unrecoverable_errors")) == ["error"] * 2


def test_the_cache(course):
    for flags in (["--cache_dir", "../kept"], ["--cache_dir", "../kept"], ["--disable_cache"]):
        assert statuses(execute(course, "b3_tool_call_cache_repeated", *flags)) == ["success"] * 6
    log = course.lines("tool_call_log.jsonl")
    assert [line["cache"]["hit"] for line in log] == [False, True] * 3 + [True] * 6 + [False] * 6
    assert (
        log[0]["tool_call_id"] != log[1]["tool_call_id"]
        and (course.root / log[1]["cache"]["cache_path"]).is_file()
    )


def test_statistics(course):
    execute(course, "b3_tool_call_stats_batch")
    report = course.json("tool_stats_report.json")
    assert report["overall"].items() >= {"success_count": 7, "error_count": 3, "failure_rate": 0.3}.items()
    (course.out / "tool_stats_report.json").unlink()
    course.run("b3", *CONFIG, "--stats_report", "--stats_from", "../out/tool_call_log.jsonl")
    assert (
        course.json("tool_stats_report.json")["by_tool"] == report["by_tool"] and len(report["by_tool"]) == 6
    )


def test_statistics_from_another_kind_of_file_are_refused(ours):
    assert "no line" in ours.run(
        "b3", *CONFIG, "--stats_report", "--stats_from", "../data/runtime_input.json", code=1
    )


def test_the_schema_experiment(course):
    course.run(
        "b3",
        *CONFIG,
        "--schema_experiment",
        "--experiment_batch",
        "../data/messages/b3_schema_accuracy_batch.json",
    )
    report = course.json("schema_accuracy_report.json")
    assert [variant["exact_call_accuracy"] for variant in report["variants"]] == [1.0, 0.6, 0.2]
    assert report["best_variant"] == "clear"
    assert len(course.text("schema_variants/clear.json")) > len(course.text("schema_variants/concise.json"))


def test_one_bad_call_stops_no_other_and_ids_go_by_position(ours):
    calls = [
        7,
        {"function": {"name": "calculator", "arguments": '{"expression": "1+1"}'}},
        {"name": "calculator", "args": []},
    ]
    assert statuses(execute(ours, calls)) == ["error", "success", "error"]
    assert [message["tool_call_id"] for message in ours.json("tool_messages.json")] == [
        "call_001",
        "call_002",
        "call_003",
    ]
    assert execute(ours, []) == []


def test_a_students_own_skill_needs_no_other_change(course):
    course.write("skills/word_count.py", OWN_SKILL)
    course.edit("configs/tools.yaml", "\ntools:", f"\ntools:{OWN_ENTRY}")
    course.edit("configs/tools.yaml", "  basic_tools:\n", "  basic_tools:\n    - word_count\n")
    calls = [
        {"name": "word_count", "args": {"path": "a.txt", "at_least": value}} for value in ("2", "two", True)
    ]
    for text, count in (("a bb ccc", 2), ("dd", 1)):
        course.write("data/a.txt", text)
        results = execute(course, calls)
        assert results[0]["output"] == {"count": count} and statuses(results)[1:] == ["error"] * 2
    course.run("b3", *CONFIG, "--export_schema", "--schema_source", "merged")
    properties = course.json("tools_schema.json")[0]["function"]["parameters"]["properties"]
    assert properties["scale"] == {"type": "number", "default": 1.0, "description": "A factor"}
    assert properties["path"] == {"type": "string", "description": "A file"}
    assert course.json("tool_schema_audit.json")["tools"][0]["missing_in_config"] == ["scale"]
    course.run("b2", "--skill", "word_count", "--input", course.write("i.json", {"path": "a.txt"}))
    assert course.json("word_count_result.json")["output"] == {"count": 1}


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("skills.calculator", "skills.nothing", "tools.calculator: cannot import"),
        (
            "type: string",
            "type: text",
            "tools.calculator.parameters.expression.type: Input should be 'string'",
        ),
        ("default_toolset: basic_tools", "default_toolset: x", "no toolset 'x'"),
        ("toolsets:", "toolsets: [", "is not YAML"),
    ],
)
def test_a_config_error_names_the_file_and_the_key(ours, old, new, said):
    ours.edit("configs/tools.yaml", old, new)
    assert said in (line := ours.run("b3", *CONFIG, "--export_schema", code=1)) and "tools.yaml" in line


@pytest.mark.parametrize("flags", [[], ["--execute"], ["--export_schema", "--stats_report"]])
def test_it_takes_exactly_one_whole_action(ours, flags):
    assert "usage:" in ours.run("b3", *CONFIG, *flags, code=2)
