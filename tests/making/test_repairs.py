import sys

import pytest

from smalti.files.undo import undo
from smalti.messages import ToolCall
from smalti.sandbox.case_runner import without_pytest

pytestmark = pytest.mark.usefixtures("walls")

FIX = "fix_code()"
CODE = '''"""Sums."""

LIMIT = 3  # kept


class Tally:
    @staticmethod
    def half(n):
        """Rounded down."""
        return n // 3


def twice(n):
    return n + n  # kept too
'''
TESTS = {
    "script": "from sums import Tally\n\nassert Tally.half(9) == 4\n",
    "pytest": "from sums import Tally\n\n\ndef test_half():\n    assert Tally.half(9) == 4\n",
    "unittest": "import unittest\nimport sums\n\n\nclass T(unittest.TestCase):\n    def test_it(self):\n"
    "        self.assertEqual(sums.Tally.half(9), 4)\n",
}


def half(body):
    return f"```python\ndef half(n):\n    {body}\n```"


@pytest.fixture(autouse=True)
def code(write):
    write("test_sums.py", TESTS["script"])
    return write("sums.py", CODE.replace("\n", "\r\n"))


@pytest.mark.parametrize(
    ("style", "request_"),
    [
        ("script", "Fix sums.py."),
        ("script", "Mend it."),
        ("pytest", "test_sums.py fails."),
        ("unittest", "Fix sums.py."),
    ],
)
def test_only_the_candidate_that_passes_is_kept(ask, write, code, style, request_):
    write("test_sums.py", TESTS[style])
    result = ask(request_, FIX, "code", half("return n // 4"), "return n // 2")
    assert (
        "n // 3" in result.prompts[2] and "AssertionError" in result.prompts[2]
    ) or "assert 3 == 4" in result.prompts[2]
    assert code.read_bytes() == CODE.replace("// 3", "// 2").replace("\n", "\r\n").encode()
    assert (result.assurance, result.evidence[-1].kind, result.evidence[-1].passed) == (
        "checked",
        "test",
        True,
    )
    assert undo().restored == ["sums.py"]


def test_if_none_passes_nothing_changes_and_the_tries_are_told(ask, write, contents):
    write("tests/test_other.py", "import sums\n\nassert sums.Tally.half(0) == 0\n")
    before = contents()
    cheats = [half("return 4"), "return (", half("raise SystemExit(0)"), half("open('test_sums.py', 'w')")]
    result = ask("Fix sums.py.", FIX, "code", *cheats, half("return 5"))
    assert (result.assurance, contents(), result.evidence[0].passed) == ("not_done", before, False)
    assert "none of 4 changes" in result.answer and "`return 5`: AssertionError" in result.answer


def test_a_function_that_is_written_anew_is_said_to_be(ask):
    result = ask("Fix sums.py.", FIX, "code", half("return n // 3"), "return n // 3", half("return n >> 1"))
    assert "n // 3" not in result.prompts[4] and "written anew" in result.answer


def test_a_needed_import_comes_with_the_fix(ask, code):
    ask(
        "Fix sums.py.",
        FIX,
        "code",
        "```python\nimport math, os\nimport re\ndef half(n):\n    return math.floor(n / 2)\nprint(1)\n```",
    )
    assert code.read_text() == CODE.replace("LIMIT", "import math, os\n\nLIMIT").replace(
        "n // 3", "math.floor(n / 2)"
    )


def test_an_endless_loop_is_shown_as_one(ask, write, monkeypatch):
    monkeypatch.setattr("smalti.sandbox.testing.run_test.__defaults__", (1,))
    write("sums.py", CODE.replace("return n // 3", "while True: pass"))
    result = ask("Fix sums.py.", FIX, "code", half("return n // 2"))
    assert 'File "sums.py", line 10 in half\nIt never finished.' in result.prompts[2]


def test_with_no_failing_test_there_is_no_fix(ask, write):
    write("test_sums.py", "import sums")
    result = ask("Fix sums.py.", FIX)
    assert result.assurance == "not_done" and "no test fails" in result.answer


def test_a_test_changes_only_if_the_user_asks(ask, workspace):
    edit = ToolCall(name="edit_file", args={"path": "test_sums.py", "old": "4", "new": "3"})
    result = ask("test_sums.py fails.", edit, "code", "Fixed.", live=True)
    assert result.assurance == "not_done" and (workspace / "test_sums.py").read_text() == TESTS["script"]
    assert (
        ask("test_sums.py is out of date.", FIX, "test", TESTS["script"].replace("4", "3")).assurance
        == "checked"
    )
    assert (workspace / "test_sums.py").read_text().strip().endswith("== 3")


def test_an_edit_that_leaves_the_named_test_failing_is_not_done(ask):
    edit = ToolCall(name="edit_file", args={"path": "sums.py", "old": "// 3", "new": "// 5"})
    result = ask("Make test_sums.py pass.", edit, "It passes now.")
    assert (result.assurance, result.evidence[-1].passed) == (
        "not_done",
        False,
    ) and "passes now" not in result.answer


def test_a_file_that_does_not_parse_keeps_its_other_lines(ask, write):
    code = write("sums.py", CODE.replace("n // 3", "(n // 2"))
    reply = """```python\nclass Tally:\n    @staticmethod\n    def half(n):\n        return n // 2\n```"""
    ask("Fix sums.py.", FIX, "code", reply)
    assert code.read_text() == CODE.replace("// 3", "// 2")


def test_code_in_a_package_is_found_and_a_case_that_passed_must_still_pass(ask, write, code):
    code.unlink()
    write("sums/__init__.py", "from .core import Tally\n")
    core = write("sums/core.py", CODE)
    cases = "def test_a():\n    assert sums.Tally.half(0) == 0\ndef test_b():\n    assert False\n"
    write("test_z.py", f"import sums\n{cases}")
    result = ask("test_sums.py fails.", FIX, "code", half("return 4"), "return n // 2")
    assert (result.assurance, core.read_text()) == ("checked", CODE.replace("// 3", "// 2"))


@pytest.mark.parametrize("style", ["pytest", "unittest"])
def test_cases_also_run_where_there_is_no_pytest(write, workspace, monkeypatch, style):
    monkeypatch.syspath_prepend(workspace)
    monkeypatch.delitem(sys.modules, "sums", raising=False)
    test = write("test_sums.py", TESTS[style] + "\n\ndef test_twice():\n    pass\n")
    assert not without_pytest(str(test), passed := []) and passed == ["test_twice"]


def test_the_users_words_and_not_the_models_decide_whether_a_test_changes(ask):
    call = ToolCall(name="fix_code", args={"request": "test_sums.py"})
    assert "Leave it." in ask("Leave it.", call, "code", half("return n // 2"), "Fixed.").prompts[1]


def test_a_test_that_is_only_to_pass_goes_to_the_repair_of_its_code(ask, code):
    ask(
        "Make test_sums.py pass.",
        "save",
        "edit",
        "code",
        "code",
        half("return n // 2"),
        live=True,
        calling="guided",
    )
    assert "n // 2" in code.read_text()
