import json

import pytest

from smalti.evaluation.calls import ExpectedCall, score
from support.chat_server import calls, says

SCHEMA = ("--tools_schema", "../data/messages/tools_schema_basic.json")


def generate(course, messages, *flags, mode="mock", code=0):
    is_request = " " in messages
    file = (
        course.write("m.json", [{"role": "user", "content": messages}])
        if is_request
        else f"../data/messages/{messages}.json"
    )
    said = course.run(
        "b4",
        "--model_config",
        "../configs/model.yaml",
        "--messages",
        file,
        *SCHEMA,
        "--mode",
        mode,
        *flags,
        code=code,
    )
    return said if code else course.json("ai_message.json")


def names(message):
    return [call["name"] for call in message["tool_calls"]]


def test_the_mock_calls_answers_and_explains_a_failure(course):
    (call,) = generate(course, "messages_no_tool")["tool_calls"]
    assert (call["id"], call["name"]) == ("call_001", "file_reader") and call["args"]["path"].endswith(
        "/agent_intro.txt"
    )
    raw = course.json("raw_model_output.json")
    assert (raw["backend"], raw["status"], raw["schema_metadata"]["total_token_count"]) == (
        "mock",
        "success",
        None,
    )
    assert raw["parsed_candidate"] == json.loads(raw["raw_text"]) == {"content": "", "tool_calls": [call]}
    assert "工具调用" in generate(course, "messages_with_tool")["content"]
    assert "file_reader 调用失败" in generate(course, "messages_with_error_tool")["content"]
    assert [line["tool_call_count"] for line in course.lines("llm_run_log.jsonl")] == [1, 0, 0]


def test_several_calls_and_several_results(course):
    asking = (
        "b4_1messages_multi_tool_no_tool" if course.is_team else "messages_no_tool_but_require_multi_tool"
    )
    assert names(generate(course, asking)) == ["file_reader", "calculator"]
    assert (
        "400"
        in generate(course, "b4_2messages_with_multi_tool" if course.is_team else "messages_with_multi_tool")[
            "content"
        ]
    )


@pytest.mark.parametrize("stage", [[], ["--planning", "plan_and_execute"]])
def test_every_request_of_the_team_gets_calls_that_run(team, stage):
    for file in sorted((team.root / "data/messages/b4").glob("*_messages.json")):
        schema = ("--tools_schema", "../data/messages/tools_schema.json")
        message = generate(team, f"b4/{file.stem}", *schema, *stage)
        if stage:
            assert team.json("plan.json")["status"] == "success", file.name
        else:
            assert bool(message["tool_calls"]) == ("model_task" not in file.name), file.name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            '{"content": "", "tool_calls": [{"name": "calculator", "args": {"expression": "1+1"}}]}',
            ["calculator"],
        ),
        ('<think>Hm.</think>```json\n{"content": "Two.", "tool_calls": []}\n```', []),
        ('Sure: "tool_calls": [{"name": "calculator", "args": {"expression": "1+1"}}] ok', ["calculator"]),
        (
            "<tool_call><function=calculator><parameter=expression>1+1</parameter></function></tool_call>",
            ["calculator"],
        ),
        ('{"content": "", "tool_calls": [{"name": "calcul', None),
    ],
)
def test_a_servers_reply_is_read_or_recorded_as_a_failure(ours, server, text, expected):
    ours.serve_from(server, generation={"max_new_tokens": 77}, outputs={"save_prompt_text": True})
    server.will(says(text))
    message, raw = (
        generate(ours, "messages_simple_task", mode="prompt_json"),
        ours.json("raw_model_output.json"),
    )
    assert names(message) == (expected or []) and raw["raw_text"] == text
    assert (raw["status"] == "error") == (raw["parsed_candidate"] is None) == (expected is None)
    (body,) = filter(None, server.bodies)
    assert (
        body["max_tokens"] == 77
        and "tools" not in body
        and '"name": "calculator"' in ours.text("prompt_text.txt")
    )


def test_comparing_the_two_ways_of_passing_the_schema(ours, server):
    ours.serve_from(server)
    server.will(says("62"), calls("calculator", expression="25 + 37"))
    flags = [
        "--model_config",
        "../configs/model.yaml",
        "--messages",
        "../data/messages/messages_compare_both_modes.json",
    ]
    ours.run("b4", *flags, *SCHEMA, "--mode", "prompt_json", "--compare_schema_passing")
    report = ours.json("schema_passing_report.json")
    assert [(row["native_tools_applied"], row["tool_names"]) for row in report["comparison"]] == [
        (False, []),
        (True, ["calculator"]),
    ]
    assert (
        names(ours.json("native_tools_ai_message.json")) == ["calculator"]
        and not report["summary"]["same_tool_names"]
    )
    assert [len(body.get("tools", ())) for body in server.bodies if body] == [0, 5]


def test_the_real_engine_gives_a_call_and_says_that_native_tools_fell_back(ours, tiny):
    ours.write(
        "configs/model.yaml",
        {"model": {"model_name_or_path": ["nowhere.gguf", str(tiny)]}, "generation": {"max_new_tokens": 60}},
    )
    schemas = json.loads((ours.root / SCHEMA[1][3:]).read_bytes())[1:2]
    flags = ["--tools_schema", ours.write("schema.json", schemas), "--use_native_tools"]
    assert names(generate(ours, "Read docs/agent_intro.txt.", *flags, mode="prompt_json"))[0] == "file_reader"
    metadata = ours.json("raw_model_output.json")["schema_metadata"]
    assert metadata["fallback_to_prompt_injection"] and metadata["output_token_count"] > 0


def test_a_missing_model_is_fatal_before_anything_runs(team):
    assert (
        "models/Qwen3.5-4B" in generate(team, "messages_no_tool", mode="prompt_json", code=1)
        and not team.files()
    )


@pytest.mark.parametrize(
    ("sample", "label", "profile"), [("simple", "easy", "small"), ("complex", "difficult", "large")]
)
def test_auto_routes(ours, server, sample, label, profile):
    generate(ours, f"messages_{sample}_task", "--model_profile", "auto")
    assert (ours.text("router_result.txt"), ours.json("raw_model_output.json")["model_profile"]) == (
        label,
        profile,
    )
    ours.serve_from(server, profiles={name: {"model_name_or_path": name} for name in ("small", "large")})
    server.will(says(label), says("Done."))
    generate(ours, f"messages_{sample}_task", "--model_profile", "auto", mode="prompt_json")
    assert [body["model"] for body in server.bodies if body] == ["small", profile]


def test_a_plan_is_written_and_then_carried_out_once(course):
    request = "Read docs/agent_intro.txt, convert it to markdown, and work out 6 * 7."
    assert generate(course, request, "--plan_and_execute", "plan")["content"].startswith("1. file_reader")
    plan = course.json("plan.json")
    assert plan["status"] == "planned" and {step["status"] for step in plan["plan_map"]} == {"pending"}
    assert (
        plan["plan"]["tasks"][2]["args"]["text"] == "{{task_001.output.content}}"
        and "converted.md" not in course.files()
    )
    for _ in range(2):
        message = generate(
            course, request, "--plan_and_execute", "execute", "--tools_config", "../configs/tools.yaml"
        )
        assert list(message) == ["role", "content", "tool_calls"] and message["content"].startswith("步骤1: ")
        assert '\n\n步骤2: calculator {"expression": "6 * 7"}\n结果: 42\n\n步骤3: ' in message["content"]
    assert len(course.lines("tool_call_log.jsonl")) == 3 and course.text("converted.md").startswith("- ")
    assert course.json("plan.json")["task_results"][1]["output"] == {"result": 42}


def test_a_failed_step_skips_those_that_need_it_and_is_tried_again_later(ours):
    request = "Read docs/later.txt and convert it to markdown."
    generate(ours, request, "--plan_and_execute", "execute")
    plan = ours.json("plan.json")
    assert plan["status"] == "partial_or_error" and [r["status"] for r in plan["task_results"]] == [
        "error",
        "skipped",
    ]
    ours.write("data/docs/later.txt", "kiwi")
    generate(ours, request, "--plan_and_execute", "execute")
    assert ours.json("plan.json")["status"] == "success" and ours.text("converted.md") == "- kiwi"


def test_the_teams_own_plans_go_to_the_right_tool_or_expert(team):
    for case in json.loads((team.root / "data/messages/b4_resource_selection_cases.json").read_bytes())[
        "cases"
    ]:
        team.write("out/plan.json", {"plan": case["plan"]})
        generate(team, "messages_no_tool", "--plan_and_execute", "execute")
        (result,) = team.json("plan.json")["task_results"]
        assert (result["status"], result["selected_model"]) == ("success", case["expected"]["selected_model"])


def test_a_model_plans_and_its_expert_does_a_step(ours, server):
    ours.serve_from(server)
    expert = {"model_name_or_path": "coder", "base_url": server.url, "task_types": ["generate_code"]}
    ours.write("configs/expert_models.yaml", {"expert_models": {"code_worker": expert}})
    steps = [
        {"task": "Write f.", "needs": [], "expert": "code_worker"},
        {"task": "Explain it.", "needs": [1]},
    ]
    server.will(
        says(json.dumps({"steps": steps})), says("def f(): pass"), says("It is idle."), says("All done.")
    )
    assert (
        generate(ours, "Write f and explain it.", "--planning", "plan_and_execute", mode="prompt_json")[
            "content"
        ]
        == "All done."
    )
    bodies = list(filter(None, server.bodies))
    assert [body["model"] for body in bodies] == ["any", "coder", "any", "any"] and "def f" in json.dumps(
        bodies[2]
    )


def test_the_request_itself_replaces_a_plan_that_cannot_be_read(ours, server):
    ours.serve_from(server)
    server.will(*[says("No.")] * 3, says("62"))
    assert (
        "结果: 62"
        in generate(ours, "messages_simple_task", "--plan_and_execute", "execute", mode="prompt_json")[
            "content"
        ]
    )
    assert ours.json("plan.json")["status"] == "fallback"


def test_the_batch_evaluations(course):
    models = "b4_5batch_tool_call_eval_sample" if course.is_team else "b4_batch_eval"
    schema = ("--tools_schema", "../data/messages/tools_schema.json") if course.is_team else SCHEMA
    course.run("b4", *schema, "--mode", "mock", "--batch_eval", f"../data/messages/{models}.json")
    report = course.json("batch_tool_call_eval_report.json")
    assert (
        len(report["case_records"])
        == report["total_models"] * report["total_cases"]
        == (60 if course.is_team else 8)
    )
    assert all(
        m["parse_success_rate"] == m["tool_name_success_rate"] == 1 and m["success_rate"] >= 0.9
        for m in report["models"]
    )
    assert "| mock |" in course.text("batch_tool_call_eval_summary.md") and any(
        "case_outputs/" in f for f in course.files()
    )
    course.run(
        "b4",
        *schema,
        "--mode",
        "mock",
        "--schema_passing_batch_eval",
        "../data/messages/b4_schema_passing_batch.json",
    )
    report = course.json("schema_passing_batch_report.json")
    assert [summary["tool_call_success_rate"] for summary in report["summary_by_schema_passing"]] == [1, 1]
    assert report["comparison_summary"]["better"] == "tie" and "native_tools" in course.text(
        "schema_passing_batch_summary.md"
    )


@pytest.mark.parametrize(
    ("expected", "made", "exact", "right"),
    [
        ([{}, {"a": 1}], [{"a": 1}, {"a": 2}], False, True),
        ([{}, {}], [{"a": 1}], False, False),
        ([{"a": 1}], [{"a": 1, "b": 2}], True, False),
        ([{"a": 1}], [{"a": True}], False, False),
        ([], [{}], False, False),
    ],
)
def test_each_expected_call_needs_one_of_its_own(expected, made, exact, right):
    expected, made = (
        [ExpectedCall(name="t", args=args) for args in expected],
        [{"name": "t", "args": args} for args in made],
    )
    assert score(expected, made, True, exact)["tool_call_success"] is right


def test_the_two_scripts_at_the_root(ours):
    ours.run("tool_call", "--mode", "mock")
    summary = ours.json("summary.json")
    assert len(ours.json("full_results.json")) == summary["overall"]["parse_success_count"] == 50
    assert list(summary["by_level"]) == ["explicit", "direct", "indirect", "implicit", "natural"]
    assert summary["by_tool"]["file_reader"]["tool_call_success_rate"] == 1 and "Mode: mock" in ours.text(
        "summary.md"
    )
    ours.run("plan", "--mode", "mock")
    assert "结果: 62" in ours.json("summary.json")["cases"][0]["answer"]
