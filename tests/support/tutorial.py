"""Follows a tutorial word for word: saves each file that it shows, and runs each command."""

import re
import subprocess
from pathlib import Path

_BLOCK = re.compile(r"(?:`([^`\n]+)`[:：]\n\n)?```(\w+)\n(.*?)```", re.DOTALL)


def script_of(page, installs):
    """One shell script, since the steps share a folder and their variables."""
    lines = ["set -e"]
    for name, language, text in _BLOCK.findall(Path(page).read_text(encoding="utf-8")):
        if name:
            lines.append(f"cat > '{name}' <<'END'\n{text}END")
        elif language == "sh" and (installs or "pip install" not in text):
            lines.append(text)
    return "\n".join(lines)


def follow(page, *, installs, **options):
    command = ["sh", "-c", script_of(page, installs)]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", **options)
