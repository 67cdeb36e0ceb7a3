"""Runs one test file, as pytest would or as a script. It runs in the sandbox, with nothing of Smalti's."""

import ast
import faulthandler
import importlib.util
import inspect
import os
import runpy
import sys
import traceback
import unittest
import zlib
from pathlib import Path
from typing import Any

_MOST_CASES_TOLD = 1500


def has_cases(source: bytes) -> bool:
    """Run as a script, such a file would pass without testing anything."""
    nodes = ast.walk(ast.parse(source))
    return any(
        isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef) and n.name.startswith("test") for n in nodes
    )


def with_pytest(path: str, passed: list[str]) -> bool:
    import pytest

    class Noting:
        def pytest_runtest_logreport(self, report: Any) -> None:
            passed.extend([report.nodeid] if report.when == "call" and report.passed else [])

    options = ["-q", "--tb=short", "--capture=sys", "-p", "no:cacheprovider", "-p", "no:faulthandler"]
    return pytest.main([*options, "--disable-warnings", path], [Noting()]) == 0 and bool(passed)


def without_pytest(path: str, passed: list[str]) -> bool:
    cases: list[unittest.TestCase] = []
    for name, value in runpy.run_path(path).items():
        if inspect.isclass(value) and issubclass(value, unittest.TestCase):
            cases += map(value, unittest.defaultTestLoader.getTestCaseNames(value))
        elif inspect.isclass(value) and name.startswith("Test"):
            cases += [
                unittest.FunctionTestCase(getattr(value(), m)) for m in dir(value) if m.startswith("test")
            ]
        elif inspect.isfunction(value) and name.startswith("test") and not inspect.iscoroutinefunction(value):
            cases.append(unittest.FunctionTestCase(value))
    unittest.TestSuite(cases).run(result := unittest.TestResult())
    failures = {case.id().partition(" ")[0]: told for case, told in (*result.failures, *result.errors)}
    passed += [case.id() for case in cases if case.id() not in failures]
    print(*failures.values())
    return bool(cases) and result.wasSuccessful()


def as_a_script(path: str) -> bool:
    try:
        runpy.run_path(path, run_name="__main__")
    except SystemExit as ending:
        # The code under test could otherwise pass by ending the run.
        last = Path(traceback.extract_tb(ending.__traceback__)[-1].filename).absolute()
        if ending.code or (last.is_relative_to(Path.cwd()) and last != Path(path).absolute()):
            raise RuntimeError(f"The run was ended early, with {ending.code!r}.") from None
    return True


def run(path: str, seconds: float) -> tuple[bool, list[int]]:
    """Whether it passed, and a short mark for each case that did."""
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # those beside Smalti are not the project's
    faulthandler.dump_traceback_later(seconds, exit=True)
    file, version = Path(path).absolute(), "python{}.{}".format(*sys.version_info)
    sys.argv = [path]
    sys.path[:0] = map(str, (file.parent, Path.cwd(), Path("src").absolute()))
    sys.path += map(str, Path.cwd().glob(f"*venv/lib/{version}/site-packages"))
    if not has_cases(file.read_bytes()):
        return as_a_script(path), []
    passed: list[str] = []
    has_passed = (with_pytest if importlib.util.find_spec("pytest") else without_pytest)(path, passed)
    return has_passed, [zlib.crc32(name.encode()) for name in passed[:_MOST_CASES_TOLD]]
