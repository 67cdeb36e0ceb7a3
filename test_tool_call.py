"""The course's benchmark of tool calls. It is a script, not a pytest file."""

from pathlib import Path

from smalti.course import project
from smalti.course.benchmark import try_tool_calls

project.enter(Path(__file__).resolve().parent)

if __name__ == "__main__":
    raise SystemExit(try_tool_calls())
