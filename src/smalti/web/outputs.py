"""What a run did to files, and what a call that waits would do."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel, Field

from smalti.agent.journal import read_journal, sub_run_paths
from smalti.checks.grounds import APPLY
from smalti.errors import ToolError
from smalti.files.changes import Entry
from smalti.files.staging import Staging
from smalti.files.state import file_state
from smalti.files.undo import effects_of, kept_copy
from smalti.messages import ToolCall, ToolMessage
from smalti.tools import Workspace
from smalti.web.locations import File, Location, described, location_of
from smalti.web.records import path_of
from smalti.web.site import Site

_MOST_COPIES_SOUGHT = 20


class Outputs(BaseModel):
    files: list[File] = Field(description="Each as the run left it, whatever has become of it since.")
    files_changed_since: list[str]
    files_removed: list[str]
    files_elsewhere: list[str] = Field(description="Those outside this server's workspace.")
    untracked_calls: list[str] = Field(description="Those whose effects are not known, and cannot be undone.")
    can_undo: bool
    is_undone: bool


class WaitingChange(BaseModel):
    action: str
    path: str
    source: str
    shown: str
    content: Location | None = Field(description="Of a file that would be written.")


def outputs_of_run(run_id: str, site: Site) -> Outputs:
    journals = [path_of(run_id), *sub_run_paths(run_id)]
    results = (e.message for path in journals for e in read_journal(path) if e.type == "tool_finished")
    return outputs_of(run_id, results, site)


def outputs_of(run_id: str, results: Iterable[ToolMessage], site: Site) -> Outputs:
    workspace, effects = site.workspace, effects_of(run_id)
    named = {path: Entry(kind="file") for result in results for path in _files_named_in(result)}
    files, changed, removed, elsewhere = [], list[str](), [], []
    for path, left in (named | effects.left_as).items():
        if not (location := location_of(path, workspace)):
            elsewhere.append(str(path))
        elif left.kind == "nothing":
            removed.append(location.path)
        elif left.kind == "file" and left.content in ("", _content_of(path)):
            files.append(described(path, workspace, left.content))
        elif left.kind == "file":
            changed.append(location.path)
            copy = kept_copy(left.content) if len(changed) <= _MOST_COPIES_SOUGHT else None
            files.append(described(path, workspace, left.content, copy) if copy else None)
    return Outputs(
        files=list(filter(None, files)),
        files_changed_since=changed,
        files_removed=removed,
        files_elsewhere=elsewhere,
        untracked_calls=effects.lasting,
        can_undo=bool(effects.left_as) and not effects.is_undone and not elsewhere,
        is_undone=effects.is_undone,
    )


def waiting_changes(call: ToolCall, workspace: Workspace) -> list[WaitingChange]:
    """Empty for a call that makes no staged changes."""
    with suppress(ToolError):
        staging = Staging.load(workspace, str(call.args.get("staged")) if call.name == APPLY else "")
        return [
            WaitingChange(
                **change.model_dump(include={"path", "source", "shown"}),
                action="create" if change.action == "write" and change.before == Entry() else change.action,
                content=Location(path=change.path, staged=staging.id) if change.action == "write" else None,
            )
            for change in sorted(staging.changes.values(), key=lambda change: not change.needs_approval)
        ]
    return []


def _content_of(path: Path) -> str:
    with suppress(OSError, ToolError):
        return _hash_of(path, file_state(path))
    return ""


@lru_cache(maxsize=16_384)
def _hash_of(path: Path, state: str) -> str:
    return Entry.at(path).content


def _files_named_in(result: ToolMessage) -> list[Path]:
    """A tool that writes a file by itself, and not through the workspace, names it by this key."""
    path = (result.result.output or {}).get("generated_file_path")
    return [Path(os.path.realpath(path))] if isinstance(path, str) and path.isprintable() else []
