import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from smalti.course.tools_config import imported
from support.course import PYTHON

OUTPUTS = {
    "calculator": lambda out: out == {"result": 400},
    "file_reader": lambda out: (
        out["num_chars"] == len(out["content"]) > 50 and out["source"].endswith("/agent_intro.txt")
    ),
    "local_file_search": lambda out: (
        out["results"][0].keys() == {"path", "score", "snippet", "line_number", "matched_terms"}
    ),
    "table_analyzer": lambda out: (
        out["columns"] == ["task", "score", "latency"] and out["describe"]["score"]["mean"] > 80
    ),
    "format_converter": lambda out: (
        out["formatted_text"].startswith("- ") and "/out/" in out["generated_file_path"]
    ),
    "document_reader": lambda out: out["metadata"]["page_count"] == 1 and "reader" in out["content"].lower(),
    "read_then_convert": lambda out: out["target_format"] == "markdown" and "记忆" in out["formatted_text"],
    "python_sandbox": lambda out: out["stdout"] in ("4 120\n", "10\n9.0\n"),
    "python_unit_test_sandbox": lambda out: out["status"] == "completed" and out["passed_count"] == 2,
    "web_search": lambda out: (
        out["source"] == out["request_mode"] == "mock" and out["results"][0]["rank"] == 1
    ),
}
ERRORS = dict.fromkeys(OUTPUTS, "INVALID_ARGUMENT")
ERRORS |= dict.fromkeys(["file_reader", "local_file_search", "table_analyzer"], "FILE_NOT_FOUND")
ERRORS |= dict.fromkeys(["format_converter", "read_then_convert", "document_reader"], "UNSUPPORTED_FORMAT")


@pytest.mark.parametrize("skill", OUTPUTS)
def test_each_skills_two_samples(course, skill):
    sample = f"../data/tool_inputs/tool_input_{skill.removeprefix('local_')}"
    course.run("b2", "--skill", skill, "--input", f"{sample}.json")
    result = course.json(f"{skill}_result.json")
    assert (
        result["status"] == "success"
        and OUTPUTS[skill](result["output"])
        and "data_root" not in result["input"]
    )
    course.run("b2", "--skill", skill, "--input", f"{sample}_error.json")
    result = course.json(f"{skill}_result.json")
    assert (result["output"], result["error"]["code"]) == (None, ERRORS[skill])
    assert [line["status"] for line in course.lines("skill_run_log.jsonl")] == ["success", "error"]


@pytest.mark.parametrize(
    ("skill", "arguments", "code"),
    [
        ("file_reader", {"path": "../configs/tools.yaml"}, "PATH_ESCAPE"),
        ("file_reader", {"path": "documents/document_reader_demo.pdf"}, "UNSUPPORTED_FORMAT"),
        ("table_analyzer", {"path": "docs/agent_intro.txt"}, "UNSUPPORTED_FORMAT"),
        ("file_reader", {"path": "docs/agent_intro.txt", "data_root": "/"}, "INVALID_ARGUMENT"),
        ("calculator", {"expression": "1 / 0"}, "EXECUTION_ERROR"),
        ("python_sandbox", {"code": "while True: pass", "timeout_seconds": 0.3}, "TIMEOUT"),
        *(
            ("python_sandbox", {"code": code}, "INVALID_ARGUMENT")
            for code in ("open('x')", "eval('1')", "().__class__", "from os import path", "1 +")
        ),
        (
            "python_unit_test_sandbox",
            {"code": "x = 1", "tests": [{"expression": "open('x')", "expected": 1}]},
            "INVALID_ARGUMENT",
        ),
    ],
)
def test_a_failure_has_the_code_of_its_kind(ours, skill, arguments, code):
    ours.run("b2", "--skill", skill, "--input", ours.write("input.json", arguments))
    assert ours.json(f"{skill}_result.json")["error"]["code"] == code


def test_search_starts_in_docs_and_the_data_root_can_be_another(ours):
    ours.write("mine/docs/a.md", "kiwi")
    ours.write("mine/b.md", "kiwi")
    given = ours.write("input.json", {"query": "kiwi"})
    ours.run("b2", "--skill", "local_file_search", "--input", given, "--data_root", "../mine")
    assert [hit["path"] for hit in ours.json("local_file_search_result.json")["output"]["results"]] == [
        "docs/a.md"
    ]


def test_exit_codes(ours):
    assert "invalid choice" in ours.run("b2", "--skill", "weather", "--input", "x", code=2)
    assert "one JSON object" in ours.run(
        "b2", "--skill", "calculator", "--input", ours.write("i.json", []), code=1
    )
    assert "i.json is not JSON" in ours.run(
        "b2", "--skill", "calculator", "--input", ours.write("i.json", "{"), code=1
    )
    assert "FileNotFoundError" in ours.run(
        "b2", "--skill", "calculator", "--input", "none.json", code=1, apart=True
    )
    ours.out.rmdir()
    ours.out.touch()
    ours.run(
        "b2", "--skill", "calculator", "--input", "../data/tool_inputs/tool_input_calculator.json", code=1
    )


def test_the_functions_can_be_imported_and_b3_loaded_by_its_path(ours):
    program = """
import importlib.util, pdb, sys
spec = importlib.util.spec_from_file_location("b3", "code/b3_tool_layer.py")
spec.loader.exec_module(b3 := importlib.util.module_from_spec(spec))
schemas = b3.get_tools_schema("configs/tools.yaml", "basic_tools")
sys.path.append("code")
from b1_agent_runtime import run_agent
from b2_run_skill import run_skill
from b4_local_agent_llm import generate_ai_message
from b5_memory import load_memory, save_memory
from common.schemas import make_ai_message, validate_ai_message
from skills.file_reader import file_reader
messages = [{"role": "user", "content": "6 * 7"}]
reply = generate_ai_message("configs/model.yaml", messages, schemas, "mock")["ai_message"]
assert len(messages) == 1 and validate_ai_message(reply) == make_ai_message("", reply["tool_calls"])
assert "42" in b3.execute_tool_calls(reply["tool_calls"], "configs/tools.yaml")[0]["content"]
path = "docs/agent_intro.txt"
assert run_skill("file_reader", {"path": path})["output"] == file_reader(path)
assert load_memory("configs/memory.yaml", [], True)["total_chars"]
print(run_agent("data/b1_fixtures/b1_fixture_input.json", None, None, None, None)["status"])
"""
    before = set(ours.root.iterdir())
    done = subprocess.run(
        [PYTHON or sys.executable, "-c", program], cwd=ours.root, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("success\n", "") and set(ours.root.iterdir()) == before


def test_skills_can_be_loaded_from_several_threads_at_once(monkeypatch):
    class Finder:
        """Like Python's own, it cannot be cleared by two threads together."""

        clearing = threading.Lock()

        def find_spec(self, *arguments):
            return None

        def invalidate_caches(self):
            assert self.clearing.acquire(blocking=False)
            time.sleep(0.01)
            self.clearing.release()

    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, Finder()])
    monkeypatch.setattr(sys, "path", [*sys.path])
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(imported, ["json"] * 8, ["loads"] * 8)) == {json.loads}
