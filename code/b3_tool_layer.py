"""B3, the tool layer."""

from pathlib import Path

from smalti.course import project
from smalti.course.b3 import execute_tool_calls, get_tools_schema, main

__all__ = ["execute_tool_calls", "get_tools_schema"]

project.enter(Path(__file__).resolve().parents[1])

if __name__ == "__main__":
    raise SystemExit(main())
