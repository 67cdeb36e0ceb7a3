"""Runs inside the sandbox, so it imports nothing of Smalti's.

It reads the code and the expressions from stdin, and writes their values to the descriptor that it is given.
"""

import json
import linecache
import math
import os
import statistics
import sys
import traceback
import types
from typing import Any

_NAME = "<code>"
_LONGEST_VALUE = 20_000


def evaluate(expression: str, names: dict[str, Any]) -> dict[str, Any]:
    try:
        value = eval(expression.strip(), names)
        shown = repr(value)[:_LONGEST_VALUE]
    except (Exception, SystemExit) as error:
        return {"error": f"{type(error).__name__}: {error}"[:_LONGEST_VALUE]}
    try:
        plain = json.dumps(value, allow_nan=False, default=lambda other: other.tolist())
        return {"plain": json.loads(plain) if len(plain) < _LONGEST_VALUE else shown, "shown": shown}
    except (AttributeError, TypeError, ValueError, RecursionError):
        return {"plain": shown, "shown": shown}


def main() -> None:
    job, report = json.load(sys.stdin), os.fdopen(int(sys.argv.pop()), "w")
    if "overlay" in job:
        source, *folders = job["overlay"]
        exec(compile(source, "<copy>", "exec"), overlay := vars(types.ModuleType("overlay")))
        overlay["install"](*folders)
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(module).update(math=math, statistics=statistics)
    linecache.cache[_NAME] = (len(job["code"]), None, job["code"].splitlines(keepends=True), _NAME)
    sys.path.append(".")  # last, so that no file of the user's hides a library
    try:
        exec(compile(job["code"], _NAME, "exec"), vars(module))
    except Exception as error:
        own_frames = error.__traceback__ and error.__traceback__.tb_next
        traceback.print_exception(type(error), error, own_frames)
        sys.exit(1)
    with report:
        json.dump([evaluate(expression, vars(module)) for expression in job["expressions"]], report)


if __name__ == "__main__":
    main()
