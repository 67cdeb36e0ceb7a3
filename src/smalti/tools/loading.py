"""Tools from the user's own Python file."""

import importlib.util
import inspect
import sys
import traceback
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

from smalti.errors import SmaltiError


def load_functions(path: Path) -> list[Callable[..., Any]]:
    """The functions that the file lists in `__all__`, or else the public ones that it defines."""
    if not path.is_file():
        raise SmaltiError(f"Functions file not found: {path}. Check the path.")
    real = path.resolve()
    name = f"smalti_functions_{real.stem}"
    loader = SourceFileLoader(name, str(real))
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader, origin=str(real)))
    module.__file__ = str(real)
    sys.modules[name] = module
    sys.path.append(str(real.parent))  # for the file's neighbours; last, so that none hides a library
    try:
        loader.exec_module(module)
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(real)
        ]
        where = f" on line {lines[-1]}" if lines else ""
        raise SmaltiError(
            f"Cannot import {path}: {type(error).__name__}{where}: {error}. "
            "Fix the file, or install what it needs."
        ) from error
    defined = [key for key, value in vars(module).items() if getattr(value, "__module__", None) == name]
    names = getattr(module, "__all__", [key for key in defined if not key.startswith("_")])
    candidates = [getattr(module, key, None) for key in names]
    functions = [value for value in candidates if callable(value) and not inspect.isclass(value)]
    if not functions:
        raise SmaltiError(f"{path} defines no public function. Each `def` at its top level becomes a tool.")
    return list(dict.fromkeys(functions))
