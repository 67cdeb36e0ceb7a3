"""B4, the model."""

from pathlib import Path

from smalti.course import project
from smalti.course.b4 import generate_ai_message
from smalti.course.b4_command import main

__all__ = ["generate_ai_message"]

project.enter(Path(__file__).resolve().parents[1])

if __name__ == "__main__":
    raise SystemExit(main())
