"""The web app, at the chat."""

from pathlib import Path

from smalti.course import project
from smalti.course.web import main

project.enter(Path(__file__).resolve().parents[1])

if __name__ == "__main__":
    raise SystemExit(main("chat", 18088))
