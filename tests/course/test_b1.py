import json
import os
import subprocess
import time

import pytest

from support.chat_server import says

FIXTURE = "../data/b1_fixtures/b1_fixture_input.json"
INTEGRATED_FILES = {
    *("messages.json", "trace.json", "final_answer.md", "selected_memory.json", "tools_schema.json"),
    *(
        "tool_schema_report.json",
        "tool_messages.json",
        "tool_call_log.jsonl",
        "memory_log.jsonl",
        "runtime_log.jsonl",
    ),
    *(
        "llm_calls/llm_run_log.jsonl",
        "llm_calls/llm_call_001_ai_message.json",
        "llm_calls/llm_call_001_raw_model_output.json",
    ),
}
SLOW_SKILL = """
import time
from pathlib import Path

def calculator(expression: str, output_dir: str) -> dict:
    with open(f"{output_dir}/made.txt", "a") as made:
        print(expression, file=made)
    while expression == "2 + 2" and Path(output_dir, "hold").exists():
        time.sleep(0.05)
    return {"result": eval(expression)}
"""


def run(course, given, *flags, mode="mock", **options):
    return course.run("b1", "--input", given, *course.configs, "--llm_mode", mode, *flags, **options)


def roles(course):
    return [message["role"] for message in course.json("messages.json")]


def envelope(expression):
    return says(
        json.dumps(
            {"content": "", "tool_calls": [{"name": "calculator", "args": {"expression": expression}}]}
        )
    )


def test_a_fixture_writes_exactly_three_files(course):
    printed = course.run("b1", "--input", FIXTURE)
    assert printed[0].startswith("user_input: ") and printed[1].startswith("content: ")
    assert course.files() == {"messages.json", "trace.json", "final_answer.md"}
    assert roles(course) == ["system", "user", "assistant", "tool", "assistant"]
    system, _, _, result, _ = course.json("messages.json")
    assert [result] == list(course.json("../data/b1_fixtures/preset_tool_messages.json").values())
    assert '" type="global">\n' in system["content"] and system["content"].endswith("\n</memory>")
    assert (
        course.json("trace.json").items()
        >= {"status": "success", "tool_rounds_used": 1, "llm_call_count": 2}.items()
    )
    course.write("data/b1_fixtures/preset_ai_messages.json", course.json("messages.json")[2:3])
    assert "ran out" in course.run("b1", "--input", FIXTURE, code=1)


def test_the_full_demo_saves_a_memory_that_holds_no_other(course):
    course.run("demo", "--input", "../data/runtime_input.json", *course.configs, "--llm_mode", "mock")
    assert (
        course.files() >= {*INTEGRATED_FILES, "saved_memory.json"} and "checkpoint.json" not in course.files()
    )
    report = course.text("demo_report.md")
    assert "system → user → assistant → tool → assistant" in report and "- Memory count: `2`" in report
    assert course.json("trace.json")["memory_save"]["status"] == "success" and "工具调用" in course.text(
        "final_answer.md"
    )
    entry = course.json("../memory/memory_index.json")["mem_conversation_conv_001"]
    assert "<memory" in course.text("messages.json") and "<memory" not in course.text(
        f"../memory/{entry['path']}"
    )


def test_every_sample_input_succeeds_with_the_tool_that_it_asks_for(course):
    by_number = {
        "0": None,
        "2": "calculator",
        "3": "local_file_search",
        "4": "table_analyzer",
        "5": "format_converter",
    }
    for file in sorted((course.root / "data").glob("runtime_input_[0-9b][!a]*")):
        name = file.stem.removeprefix("runtime_input_")
        run(course, file)
        expected = by_number.get(name) or (name[3:] if name.startswith("b2_") else None)
        results = [(message["name"], message["status"]) for message in course.json("tool_messages.json")]
        assert results == ([(expected, "success")] if expected else []), name
        trace, answer = course.json("trace.json"), course.text("final_answer.md")
        assert (
            trace["status"] == "success"
            and answer.startswith("[mock]")
            and course.files() >= INTEGRATED_FILES
        )
        assert ("1705" in answer) == (expected == "calculator") and (
            "memory_retrieval" in trace
        ) == name.startswith("b5")
        assert ("llm_calls/llm_call_002_ai_message.json" in course.files()) == bool(expected)
    assert len(course.lines("runtime_log.jsonl")) >= 9


def test_several_turns_and_a_prompt_switch(course):
    run(course, f"../data/{'b1_adv_prompt_switch' if course.is_team else 'runtime_input_multi_turn'}.json")
    trace = course.json("trace.json")
    assert (
        trace["total_turns"] == roles(course).count("user") == 2
        and trace["prompt_switch_events"][0]["at_turn"] == 2
    )
    assert "one" in course.json("messages.json")[0]["content"].split()


def test_mock_ids_count_up_through_the_teams_conversation(team):
    run(team, "../data/b1_adv_multi_turn.json")
    assert [(m["tool_call_id"], m["status"]) for m in team.json("tool_messages.json")] == [
        ("call_001", "success"),
        ("call_002", "success"),
    ]


def test_a_switch_keeps_the_memory_and_the_history(ours, server):
    ours.serve_from(server)
    server.will(says("One."), says("Two."))
    switches = [
        {"after_user_turn": 0, "prompt_text": "Be A."},
        {"after_user_turn": 1, "prompt_text": "Be B."},
    ]
    run(
        ours,
        ours.runtime_input(turns=[{"user_input": "More."}], prompt_switches=switches, use_global_memory=True),
        mode="prompt_json",
    )
    first, second = (body["messages"] for body in server.bodies if body)
    assert first[0]["content"].startswith("Be A.\n\n<memory") and second[0]["content"].startswith(
        "Be B.\n\n<memory"
    )
    assert "One." in second[2]["content"] and ours.text("final_answer.md") == "Two.\n"


def test_a_long_history_is_shortened_for_the_model_and_kept_whole_in_the_file(ours):
    ours.edit("configs/model.yaml", "max_input_tokens: 4096", "max_input_tokens: 1500")
    run(ours, ours.runtime_input(turns=[{"user_input": "再读一遍 docs/agent_intro.txt。"}] * 9))
    assert ours.json("trace.json")["compress_events"][0]["at_turn"] > 1 and roles(ours).count("tool") == 10
    assert ours.json("tool_messages.json")[-1]["tool_call_id"] == "call_010"


def test_a_batch_goes_on_after_a_failure(course):
    tasks = json.loads(
        (
            course.root / f"data/{'b1_adv_batch_input' if course.is_team else 'runtime_input_batch'}.json"
        ).read_bytes()
    )
    run(course, course.write("data/batch.json", [{"conversation_id": "../bad"}, *tasks, tasks[0]]))
    report = course.json("batch_results.json")
    assert (report["total"], report["success"], report["error"]) == (5, 4, 1)
    assert len({result["outdir"] for result in report["results"]}) == 5 and not (course.root / "bad").exists()
    assert [course.json(f"{task['conversation_id']}/tool_messages.json")[0]["status"] for task in tasks] == [
        "success"
    ] * 3


def test_max_turns_counts_rounds_of_tools(ours, server):
    ours.serve_from(server)
    server.will(envelope("1 + 1"), envelope("2 + 2"))
    run(ours, ours.runtime_input(max_turns=1, save_memory="global"), mode="prompt_json")
    trace = ours.json("trace.json")
    assert (trace["status"], trace["tool_rounds_used"], trace["llm_call_count"]) == (
        "max_turns_exceeded",
        1,
        2,
    )
    assert trace["error"]["unexecuted_tool_calls"][0]["args"] == {"expression": "2 + 2"}
    assert (
        ours.text("final_answer.md").strip() == trace["error"]["message"]
        and trace["memory_save"]["status"] == "skipped"
    )


@pytest.mark.parametrize("text", ['{"content": "", "tool_calls": [{"name": "calculator", "args": {', ""])
def test_an_unreadable_reply_is_recorded(ours, server, text):
    ours.serve_from(server)
    server.will(says(text))
    run(ours, ours.runtime_input(), mode="prompt_json")
    trace = ours.json("trace.json")
    assert (trace["status"], trace["error"]["llm_call_index"], trace["turns"][0]["llm_status"]) == (
        "llm_parse_error",
        1,
        "error",
    )
    assert ours.json("llm_calls/llm_call_001_raw_model_output.json")["raw_text"] == text


def test_a_save_that_fails_makes_the_run_partial(ours):
    run(ours, ours.runtime_input(conversation_id="no spaces allowed", save_memory="conversation"))
    assert ours.json("trace.json")["status"] == "partial" and "1705" in ours.text("final_answer.md")


def test_a_killed_run_is_resumed_without_repeating_a_call(ours):
    ours.write(
        "skills/calculator.py",
        "from smalti import tool\n" + SLOW_SKILL.replace("def calc", "@tool(resumable=True)\ndef calc"),
    )
    ours.write("out/hold", "")
    fields = {"user_input": "1 + 1", "turns": [{"user_input": "3 + 3 and 2 + 2"}]}
    flags = ["--input", ours.runtime_input(**fields), *ours.configs, "--llm_mode", "mock"]
    with subprocess.Popen(
        ours.command("b1", *flags), cwd=ours.root / "code", stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None and not (
            (ours.out / "made.txt").exists() and "2 + 2" in ours.text("made.txt")
        ):
            time.sleep(0.05)
        process.kill()
    (ours.out / "hold").unlink()
    assert [call["args"] for call in ours.json("checkpoint.json")["pending_tool_calls"]] == [
        {"expression": "2 + 2"}
    ]
    ours.runtime_input(user_input="9 + 9")
    assert "input has changed" in ours.run("b1", *flags, "--resume", code=1)
    ours.runtime_input(**fields)
    ours.run("b1", *flags, "--resume")
    assert (
        ours.text("made.txt").splitlines() == ["1 + 1", "3 + 3", "2 + 2", "2 + 2"]
        and "checkpoint.json" not in ours.files()
    )
    assert len(ours.lines("tool_call_log.jsonl")) == 3 and ours.json("trace.json")["llm_call_count"] == 4


def test_files_from_notepad_load_and_a_narrow_console_does_not_crash(ours):
    for name, encoding in (
        ("configs/tools.yaml", "utf-8-sig"),
        ("configs/model.yaml", "utf-16"),
        ("data/runtime_input.json", "gbk"),
    ):
        ours.write(name, (ours.root / name).read_text(encoding="utf-8").replace("\n", "\r\n"), encoding)
    run(ours, "../data/runtime_input.json", apart=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert ours.json("messages.json")[1]["content"].endswith("三条要点。")


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"max_turns": 0}, "max_turns"),
        ({"save_memory": None}, "save_memory: Field required"),
        ({"toolset": "x"}, "no toolset"),
    ],
)
def test_a_bad_input_is_fatal(ours, fields, said):
    assert said in run(ours, ours.runtime_input(**fields), code=1)


def test_a_keyword_or_a_number_may_be_spelt_another_way(ours):
    run(ours, ours.runtime_input(save_memory=" Global", max_turns="3"))
    assert ours.json("saved_memory.json")["memory_type"] == "global"


def test_an_integrated_run_needs_its_configs(ours):
    assert "--tools_config" in ours.run("b1", "--input", "../data/runtime_input.json", code=1)
