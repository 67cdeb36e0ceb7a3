import sys

import pytest

from smalti.skills import python_sandbox, python_unit_test_sandbox, run_python
from support.calls import error, output

pytestmark = pytest.mark.usefixtures("any_sandbox")

ORDINARY = """
import json
from collections import Counter

class Tally:
    def __init__(self, path):
        self.counts = Counter(open(path).read().split())

if __name__ == "__main__":
    print(json.dumps(Tally("words.txt").counts["海"]), math.sqrt(81), "海")
"""


def test_ordinary_python_runs_and_reads_the_workspace(workspace, write):
    write("words.txt", "海 sky 海")
    write("json.py", "raise SystemExit('a file of the user hid a library')")
    found = output(python_sandbox, workspace, code=ORDINARY, timeout_seconds=5)
    assert (found["status"], found["stdout"], found["stderr"]) == ("success", "2 9.0 海\n", "")


@pytest.mark.skipif(sys.version_info < (3, 11), reason="Monty has `statistics` only with Python 3.11 and up")
def test_statistics_is_already_imported(workspace):
    assert output(python_sandbox, workspace, code="print(statistics.mean([1, 2]))")["stdout"] == "1.5\n"


def test_an_exception_is_a_result_and_a_timeout_an_error(workspace):
    found = output(run_python, workspace, code="print('before')\n1 / 0")
    assert (found["status"], found["returncode"], found["stdout"]) == ("error", 1, "before\n")
    assert "line 2" in found["stderr"] and "ZeroDivisionError" in found["stderr"]
    for endless in ("while True: pass", "import time\ntime.sleep(60)"):
        assert error(python_sandbox, workspace, code=endless, timeout_seconds=0.3).code == "TIMEOUT"


def test_a_last_expression_is_printed(workspace):
    assert output(run_python, workspace, code="x = '海'; (x *\n 2)  # twice")["stdout"] == "海海\n"
    assert output(run_python, workspace, code="print(1)")["stdout"] == "1\n"


def test_long_output_keeps_its_start_and_its_end(workspace):
    found = output(run_python, workspace, code="for n in range(9999): print(n)")
    assert found["truncated"] and len(found["stdout"]) <= 2000
    assert found["stdout"].startswith("0\n1\n") and found["stdout"].endswith("9998\n")


def test_unit_tests(workspace):
    expected = {"half(3)": 1.5, "(half(2), 'a')": [1, "a"], "0.1 + 0.2": 0.3, "half(4)": 3, "half('a')": None}
    tests = [{"expression": expression, "expected": value} for expression, value in expected.items()]
    found = output(
        python_unit_test_sandbox, workspace, code="def half(n): return n / 2", tests=tests, timeout_seconds=5
    )
    assert [found[key] for key in ("status", "passed_count", "failed_count", "all_passed")] == [
        "completed",
        3,
        2,
        False,
    ]
    assert found["cases"][3] == {
        "index": 4,
        **tests[3],
        "actual": 2,
        "actual_repr": "2.0",
        "passed": False,
        "error": None,
    }
    assert found["cases"][4]["error"].startswith("TypeError")
    broken = output(python_unit_test_sandbox, workspace, code="def half(", tests=tests, timeout_seconds=5)
    assert (broken["status"], broken["passed_count"]) == ("error", 0)
    assert error(python_unit_test_sandbox, workspace, code="pass", tests=[]).code == "INVALID_ARGUMENT"


@pytest.mark.parametrize("code", ["python 工具/a b.py", '!python3 "工具/a b.py"', "print(len('abc')"])
def test_a_command_runs_its_script_and_a_last_bracket_is_closed(workspace, write, code):
    write("工具/a b.py", "print(1 + 2)")
    assert output(run_python, workspace, code=code)["stdout"] == "3\n"


def test_a_script_outside_the_workspace_is_not_run(workspace):
    (workspace.parent / "a.py").write_text("print(1)")
    assert error(run_python, workspace, code="python ../a.py").code == "PATH_ESCAPE"
