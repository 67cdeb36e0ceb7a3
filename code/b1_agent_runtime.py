"""B1, the runtime."""

from pathlib import Path

from smalti.course import project
from smalti.course.b1 import main, run_agent

__all__ = ["run_agent"]

project.enter(Path(__file__).resolve().parents[1])

if __name__ == "__main__":
    raise SystemExit(main())
