"""Questions for the person at the terminal."""

import os
import sys
from pathlib import Path

from smalti.agent import Decision, grants
from smalti.cli.terminal import Colour, note
from smalti.events import ApprovalRequested

_LINE_COLOURS: dict[str, Colour] = {"+": "green", "-": "red"}


def ask_user(workspace: Path, request: ApprovalRequested) -> Decision | None:
    """None where there is no terminal."""
    if grants.is_granted(workspace, request.scope):
        return Decision(True)
    if not sys.stderr.isatty():
        return None
    for line in request.preview.split("\n"):
        note(f"│ {line}", _LINE_COLOURS.get(line[:1], "yellow"))
    question = f"Allow? [y] once, [a] always for {request.call.name} in this workspace, [n] no: "
    while (answer := read_answer(question)) is not None:
        word, _, reason = answer.partition(" ")
        if answer.lower() in ("a", "always"):
            grants.grant(workspace, request.scope)
        if answer.lower() in ("y", "yes", "a", "always"):
            return Decision(True)
        if word.lower().rstrip(",") in ("n", "no"):
            return Decision(False, reason.strip() or read_answer("Why not? The model is told: ") or "")
    return None


def read_answer(question: str) -> str | None:
    """From the keyboard, never from piped text. None where there is no one to answer."""
    if not sys.stderr.isatty():
        return None
    try:
        # Unbuffered: a thread that still waits on sys.stdin after Ctrl-C would crash Python as it exits.
        with open(
            0 if os.isatty(0) else "CON" if os.name == "nt" else "/dev/tty", "rb", 0, closefd=not os.isatty(0)
        ) as keyboard:
            note(question, "cyan", end="")
            line = keyboard.readline()
    except OSError:
        return None
    return line.decode(errors="replace").strip() if line else None
