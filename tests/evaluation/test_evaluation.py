import json
from itertools import islice
from pathlib import Path

import pytest

from smalti import RunResult
from smalti.errors import SmaltiError
from smalti.evaluation import Contender, Evaluation, load_tasks, summarise
from smalti.evaluation.tasks import Expectation, Task
from smalti.messages import AssistantMessage, ToolCall
from smalti.models import ScriptedModel
from smalti.skills import file_reader, format_converter
from smalti.tools import Workspace, load_functions
from support.chat_server import says
from support.command import smalti

TASKS = [
    {"id": "a", "kind": "talk", "level": "easy", "prompt": "Say yes.", "expect": {"answer": ["yes"]}},
    {"id": "b", "kind": "talk", "level": "hard", "prompt": "请说不。", "expect": {"answer": ["不"]}},
    {"id": "c", "kind": "save", "prompt": "Save it.", "expect": {"file": "x.md", "file_has": ["- tea"]}},
]


@pytest.fixture
def tasks_file(tmp_path):
    path = tmp_path / "tasks.jsonl"
    path.write_text("\n".join(map(json.dumps, TASKS)))
    return path


def test_an_interrupted_evaluation_goes_on_and_leaves_the_workspace_alone(tasks_file, workspace):
    args = {"text": "tea", "target_format": "markdown", "output_filename": "x.md"}
    model = ScriptedModel([ToolCall(name="format_converter", args=args), "yes"])
    contenders = [Contender(model, "native")]
    evaluation = Evaluation(load_tasks(tasks_file), contenders, [format_converter], Workspace(workspace))
    first = list(islice(evaluation.run(), 2))
    outcomes = list(evaluation.run())
    assert (outcomes[:2], len(model.requests)) == (first, 6)
    (result,) = summarise(contenders, outcomes)["results"]
    assert result["by_language"] == {"en": {"solved": 2, "total": 2}, "zh": {"solved": 0, "total": 1}}
    assert not list(workspace.iterdir())


def test_right_wrong_and_declined_answers_are_counted_apart(write, workspace):
    write("a.txt", "The fee is 85.")
    asked = [("a.txt", {"answer": "85"}), ("a.txt", {"answer": "90"}), ("b.txt", {"answer": "90"})]
    tasks = [
        Task(id=str(number), prompt=path, expect=expect)
        for number, (path, expect) in enumerate([*asked, ("b.txt", {"not_found": True})])
    ]

    def read(request):
        return ToolCall(name="file_reader", args={"path": request.messages[-1].content})

    contenders = [Contender(ScriptedModel([read, "The fee is 85."]), "native")]
    outcomes = list(Evaluation(tasks, contenders, [file_reader], Workspace(workspace)).run())
    (result,) = summarise(contenders, outcomes)["results"]
    assert [task["verdict"] for task in result["tasks"]] == ["right", "wrong", "declined", "right"]
    assert [result[name] for name in ("right", "wrong", "declined", "checked", "checked_right")] == [
        2,
        1,
        1,
        2,
        1,
    ]


def test_models_and_strategies_stand_side_by_side(server, tasks_file, tmp_path):
    server.will(says("yes"))
    flags = ["-m", "one", "-m", "two", "--calling", "native", "--calling", "prompted"]
    done = smalti("eval", tasks_file, "--base-url", server.url, *flags, "--out", tmp_path / "out.json")
    assert next(line for line in done.stdout.splitlines() if "solved" in line).split()[1:] == ["1/3"] * 4
    results = json.loads((tmp_path / "out.json").read_text(encoding="utf-8"))["results"]
    pairs = [(model, calling) for model in ("one", "two") for calling in ("native", "prompted")]
    assert [(result["model"], result["calling"]) for result in results] == pairs


@pytest.mark.parametrize(
    ("expect", "result"),
    [
        ({"answer": ["4", "5"]}, RunResult(status="success", answer="4")),
        ({"answer": ["4"]}, RunResult(status="success", answer="4" + " " * 400)),
        ({"answer": ["4"]}, RunResult(status="answer_cut_off", answer="4")),
        (
            {"no_tools": True},
            RunResult(status="success", messages=[AssistantMessage(tool_calls=[ToolCall(name="a")])]),
        ),
        ({"file": "x.md"}, RunResult(status="success", answer="I saved x.md.")),
    ],
)
def test_near_misses_are_not_solved(workspace, expect, result):
    assert not Expectation(**expect).is_met(result, workspace)


@pytest.mark.parametrize(
    ("line", "cause"),
    [("{", "Line 4"), (json.dumps(TASKS[0]), "id 'a'"), (json.dumps(TASKS[0] | {"expect": {}}), "expect")],
)
def test_a_bad_task_is_named(tasks_file, line, cause):
    tasks_file.write_text(f"{tasks_file.read_text()}\n{line}")
    with pytest.raises(SmaltiError, match=cause):
        load_tasks(tasks_file)


def test_each_of_the_projects_tasks_has_its_folder_or_its_functions():
    home = Path(__file__).parents[2] / "benchmarks" / "tasks"
    functions = {function.__name__ for file in home.glob("*.py") for function in load_functions(file)}
    tasks = load_tasks(home / "tasks.jsonl")
    assert {task.folder for task in tasks} == {".", *(path.name for path in home.glob("workspace/*"))}
    assert {name for task in tasks for name in task.tools or ()} == functions


def test_a_task_runs_in_its_folder_with_its_tools(write, workspace):
    write("shop/price.txt", "Tea costs 7.")
    task = Task(id="a", prompt="Tea?", folder="shop", tools=["file_reader"], expect={"answer": "costs 7"})
    reading = ToolCall(name="file_reader", args={"path": "price.txt"})
    model = ScriptedModel([reading, lambda request: request.messages[-1].view])
    parts = [Contender(model, "native")], [file_reader, format_converter], Workspace(workspace)
    assert [outcome.solved for outcome in Evaluation([task], *parts).run()] == [True]
    assert [schema["function"]["name"] for schema in model.requests[0].tools] == ["file_reader"]
    for folder in ("..", "cellar"):
        with pytest.raises(SmaltiError, match="cannot run in its folder"):
            list(Evaluation([task.model_copy(update={"folder": folder})], *parts).run())


def test_tasks_are_chosen_by_name_and_left_out_for_lack_of_tools(tasks_file, server):
    tasks_file.write_text("\n".join(map(json.dumps, [TASKS[0], TASKS[1] | {"tools": ["weigh"]}, TASKS[2]])))
    server.will(says("yes"))
    flags = ("eval", tasks_file, "--base-url", server.url, "--toolset", "none", "--json", "--only")
    done = smalti(*flags, "talk")
    assert [task["task"] for task in json.loads(done.stdout)["results"][0]["tasks"]] == ["a"]
    assert "--functions with weigh" in " ".join(done.stderr.split())
    assert smalti(*flags, "hard").returncode == smalti(*flags, "none-such").returncode == 2


def test_the_report_of_an_effect_may_be_long(workspace):
    assert Expectation(gone=["old.txt"]).is_met(RunResult(status="success", answer="Moved. " * 99), workspace)
