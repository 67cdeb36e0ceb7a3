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
from pathlib import Path


def has_cases(source: bytes) -> bool:
    """Run as a script, such a file would pass without testing anything."""
    functions = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef))
    return any(function.name.startswith("test") for function in functions)


def run_cases(path: str) -> bool:
    if importlib.util.find_spec("pytest"):
        import pytest

        options = ["-qx", "--tb=short", "--capture=sys", "-p", "no:cacheprovider", "-p", "no:faulthandler"]
        return pytest.main([*options, "--disable-warnings", path]) == 0
    names, cases = runpy.run_path(path), []
    for name, value in names.items():
        if inspect.isclass(value) and issubclass(value, unittest.TestCase):
            cases += [case.debug for case in unittest.defaultTestLoader.loadTestsFromTestCase(value)]
        elif inspect.isclass(value) and name.startswith("Test"):
            cases += [getattr(value(), method) for method in dir(value) if method.startswith("test")]
        elif inspect.isfunction(value) and name.startswith("test"):
            cases.append(value)
    for case in cases:
        case()
    return bool(cases)


def run(path: str, seconds: float) -> None:
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # those beside Smalti are not the project's
    faulthandler.dump_traceback_later(seconds, exit=True)
    file, version = Path(path).absolute(), "python{}.{}".format(*sys.version_info)
    sys.argv = [path]
    sys.path[:0] = map(str, (file.parent, Path.cwd(), Path("src").absolute()))
    sys.path += map(str, Path.cwd().glob(f"*venv/lib/{version}/site-packages"))
    try:
        if has_cases(file.read_bytes()):
            sys.exit(0 if run_cases(path) else 1)
        runpy.run_path(path, run_name="__main__")
    except SystemExit as ending:
        # The code under test could otherwise pass by ending the run.
        last = Path(traceback.extract_tb(ending.__traceback__)[-1].filename).absolute()
        if last.is_relative_to(Path.cwd()) and last != file and last.exists():
            raise RuntimeError("The code ended the run before the test was through.") from ending
        raise
