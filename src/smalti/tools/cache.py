"""Keeps the outputs of tools that only read, for as long as what they read stays the same."""

import contextlib
import hashlib
import inspect
import json
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

from smalti import settings
from smalti.files.replacing import replacing
from smalti.files.state import file_state
from smalti.files.workspace import Workspace
from smalti.messages import to_json
from smalti.tools.definition import Tool
from smalti.tools.grounding import ExistingFile, Folder

MOST_ENTRIES = 500
LARGEST_ENTRY_CHARS = 1_000_000


class ToolCache:
    """Keeps the outputs of cacheable tools.

    One file for each output, so several processes may share a folder. A fault in it is only a miss.
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(folder) if folder else settings.home() / "tool-cache"

    def key(self, tool: Tool, arguments: dict[str, Any], workspace: Workspace) -> str:
        given = {name: value for name, value in arguments.items() if name not in tool.injected}
        files = [
            file
            for name, grounding in tool.groundings.items()
            if isinstance(grounding, ExistingFile | Folder) and given[name] is not None
            for file in _files_at(Path(given[name]), workspace)
        ]
        with contextlib.suppress(TypeError):  # it has no file
            files.append(inspect.getfile(getattr(tool.function, "func", tool.function)))
        states = [(file, _state(file)) for file in files]
        described = [version("smalti"), tool.name, given, str(workspace.root), states]
        return hashlib.sha256(json.dumps(described, sort_keys=True, default=repr).encode()).hexdigest()

    def get(self, key: str) -> dict[str, Any] | None:
        try:
            return dict(json.loads((self.folder / f"{key}.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def put(self, key: str, output: dict[str, Any]) -> None:
        text = to_json(output)
        if len(text) > LARGEST_ENTRY_CHARS:
            return
        with contextlib.suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(self.folder / f"{key}.json", 0o600) as draft:
                draft.write_text(text, encoding="utf-8")
            entries = list(self.folder.glob(f"{'?' * len(key)}.json"))
            if len(entries) > MOST_ENTRIES:
                for old in sorted(entries, key=lambda entry: entry.stat().st_mtime)[: MOST_ENTRIES // 2]:
                    old.unlink()


def _files_at(path: Path, workspace: Workspace) -> list[str]:
    return [str(path), *(f"{workspace.root}/{file}" for file in workspace.walk(path))]


def _state(file: str) -> str:
    try:
        return file_state(file)
    except OSError:
        return "missing"
