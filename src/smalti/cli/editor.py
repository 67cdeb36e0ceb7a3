"""Has the user change a text in their own editor."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from smalti.errors import SmaltiError
from smalti.files.text import open_text


def edited(text: str) -> str:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "note.md")).write_bytes(text.encode())
        try:
            subprocess.run([*shlex.split(editor, posix=os.name != "nt"), file], check=True)
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            raise SmaltiError(f"The editor failed, so nothing is changed. Check EDITOR. ({error})") from error
        with open_text(file) as changed:
            return changed.read()
