"""From what a program changed in its copy to changes that wait for approval."""

import filecmp
import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from smalti.errors import InvalidArgument, ToolError
from smalti.files.changes import Entry
from smalti.files.editing import SavedText, diff_of
from smalti.files.formulas import SEPARATORS, without_formulas
from smalti.files.staging import Staging
from smalti.files.workspace import Workspace
from smalti.sandbox.copies import Copy


def stage_changes(copy: Copy, workspace: Workspace, staging: Staging) -> None:
    written = copy.written()
    removed = {
        path: Entry.at(real)
        for path in copy.removed()
        if path not in written and os.path.lexists(real := workspace.target(path, follow_link=False))
    }
    by_content: dict[str, list[str]] = {}
    for path, entry in removed.items():
        by_content.setdefault(entry.content if entry.kind == "file" else "", []).append(path)
    for path, file in written.items():
        real, new = workspace.target(path), Entry.at(file)
        if (old := Entry.at(real)) == new:
            continue
        if old.kind == "file" and real.stat().st_ctime_ns > copy.made_at:
            raise InvalidArgument(f"Another program has changed {path}, so it was left. Ask again.")
        if new.kind == "folder":
            staging.make_folder(path)
        elif old.kind == "nothing" and by_content.get(new.content):
            staging.transfer("move", source := by_content[new.content].pop(), path)
            del removed[source]
        else:
            _stage_file(file, real, workspace, staging)
    for path in sorted(removed, reverse=True):  # a folder after what it held
        staging.delete(path)


def _stage_file(file: Path, real: Path, workspace: Workspace, staging: Staging) -> None:
    path, shown = workspace.relative(real), f"{file.stat().st_size:,} bytes"
    with staging.writing(path) as draft:
        shutil.copyfile(file, draft)
        draft.chmod(draft.stat().st_mode & (file.stat().st_mode | 0o600))
        with suppress(ToolError):  # it is no text
            before, after = SavedText.read(real).text if real.exists() else "", SavedText.read(file)
            if separator := SEPARATORS.get(real.suffix.lower()):
                guarded = replace(after, text=without_formulas(after.text, before, separator))
                if guarded != after and not _is_a_copy(file, workspace):
                    draft.write_bytes((after := guarded).to_bytes())
            shown = diff_of(before, after.text) if before else shown
    staging.describe(path, shown)


def _is_a_copy(file: Path, workspace: Workspace) -> bool:
    """Its cells are then the user's own."""
    alike = (workspace.root / path for path in workspace.walk() if path.lower().endswith(file.suffix.lower()))
    return any(filecmp.cmp(file, other, shallow=False) for other in alike)
