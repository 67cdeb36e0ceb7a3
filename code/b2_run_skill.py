"""B2, the skills."""

from pathlib import Path

from smalti.course import project
from smalti.course.b2 import main, run_skill

__all__ = ["run_skill"]

project.enter(Path(__file__).resolve().parents[1])

if __name__ == "__main__":
    raise SystemExit(main())
