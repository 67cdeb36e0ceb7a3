"""B5, the memory."""

from pathlib import Path

from smalti.course import project
from smalti.course.b5 import load_memory, main, save_memory

__all__ = ["load_memory", "save_memory"]

project.enter(Path(__file__).resolve().parents[1])

if __name__ == "__main__":
    raise SystemExit(main())
