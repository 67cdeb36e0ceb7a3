import json

import pytest

from support.command import smalti


def test_a_tool_prints_its_result(workspace, write):
    write("笔记.txt", "茶")
    done = smalti("tool", "file_reader", '{"path": "笔记.txt"}', "-w", workspace)
    result = json.loads(done.stdout)
    assert list(result) == ["skill_name", "status", "input", "output", "error", "latency_ms"]
    assert (done.returncode, result["input"], result["output"]["content"]) == (0, {"path": "笔记.txt"}, "茶")


def test_a_failed_tool_still_prints_its_result():
    done = smalti("tool", "calculator", '{"expression": "x"}')
    assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (1, "INVALID_ARGUMENT")


@pytest.mark.parametrize("args", [["abacus", "{}"], ["calculator", "{"]])
def test_an_unknown_tool_or_broken_json_is_a_usage_error(args):
    assert smalti("tool", *args).returncode == 2
