"""Changes that are worked out in full before any is made, so that they are shown and approved as one.

They wait in a folder under Smalti's home, which outlasts a run that stops for approval.
"""

import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from smalti import settings
from smalti.errors import InvalidArgument, StorageError, ToolError
from smalti.evidence import Answer
from smalti.files.changes import MAX_DELETED_BYTES, MAX_DELETED_FILES, Entry
from smalti.files.limits import MIB
from smalti.files.workspace import Workspace
from smalti.messages import Record

KEPT_DAYS = 90
_LIST_NAME = "changes.json"
_MOST_SHOWN = 200


class Staged(Record):
    action: Literal["write", "copy", "move", "delete", "folder"]
    path: str
    before: Entry = Field(default_factory=Entry)
    after: Entry = Field(default_factory=Entry)
    source: str = ""
    """Of a copy or a move."""
    shown: str = ""
    """What the user is told of the new content."""

    @property
    def needs_approval(self) -> bool:
        # A new .env could send the next run, with all that it reads, to another server.
        return self.action == "move" or self.before != Entry() or Path(self.path).name.casefold() == ".env"

    def __str__(self) -> str:
        if self.source:
            return f"{self.action.title()} {self.source} to {self.path}"
        verb = "Delete" if self.action == "delete" else "Create" if self.before == Entry() else "Change"
        return f"{verb} {self.path}" + (f": {self.shown}" if self.shown else "")


class _Saved(Record):
    version: Literal[1] = 1
    workspace: str
    changes: list[Staged]
    report: Answer | None


def staging_folder() -> Path:
    return settings.home() / "staged"


class Staging:
    def __init__(self, workspace: Workspace, id: str = "") -> None:
        self.id = id or secrets.token_hex(6)
        self.changes: dict[str, Staged] = {}
        self.report: Answer | None = None
        """What may be said once the changes are made."""
        self._workspace, self._folder = workspace, staging_folder() / self.id
        self._bytes = 0
        self._gone: set[str] = set()

    @classmethod
    def load(cls, workspace: Workspace, id: str) -> "Staging":
        staging = cls(workspace, id)
        with suppress(OSError, ValidationError):
            listed = (staging._folder / _LIST_NAME).read_bytes() if re.fullmatch(r"\w+", id) else b""
            if (saved := _Saved.model_validate_json(listed)).workspace == str(workspace.root):
                staging.changes, staging.report = {c.path: c for c in saved.changes}, saved.report
                return staging
        raise InvalidArgument(f"No changes wait under {id!r}. They were made already, or must be redone.")

    def file(self, path: str) -> Path:
        """As it will be once the changes so far are made."""
        change = self.changes.get(path)
        if path in self._gone:
            raise InvalidArgument(f"{path} is moved or deleted by an earlier step.")
        if change and change.action == "write":
            return self._folder / "files" / path
        return self._workspace.file(change.source if change and change.source else path)

    @contextmanager
    def writing(self, path: str) -> Iterator[Path]:
        """Where to put the file's new content. The old is noted first, since the new may be made from it."""
        target = self._workspace.target(path)
        path = self._workspace.relative(target)
        before = self.changes[path].before if path in self.changes else Entry.at(target)
        if before.kind == "folder":
            raise InvalidArgument(f"{path} is a folder, not a file.")
        (draft := self._folder / "draft" / target.name).parent.mkdir(parents=True, exist_ok=True)
        yield draft
        (kept := self._folder / "files" / path).parent.mkdir(parents=True, exist_ok=True)
        draft.replace(kept)
        moved = earlier.source if (earlier := self.changes.get(path)) and earlier.action == "move" else ""
        self._add(Staged(action="write", path=path, before=before, after=Entry.at(kept)), kept)
        if moved:
            self.delete(moved)

    def describe(self, path: str, shown: str) -> None:
        self.changes[path] = self.changes[path].model_copy(update={"shown": shown})

    def transfer(self, action: Literal["copy", "move"], source: str, path: str) -> None:
        """It never overwrites."""
        origin = self._workspace.target(source, follow_link=False) if action == "move" else self.file(source)
        target = self._workspace.target(path, follow_link=False)
        path = self._workspace.relative(target)
        if path in self.changes:
            raise InvalidArgument(f"Two files would be named {path}.")
        if os.path.lexists(target):
            raise InvalidArgument(f"{path} already exists. Choose another name, or remove it first.")
        if source in self.changes or source in self._gone:
            raise InvalidArgument(f"{source} is changed by an earlier step. Move or copy it afterwards.")
        self._add(Staged(action=action, path=path, after=Entry.at(origin), source=source), origin)

    def delete(self, path: str) -> None:
        target = self._workspace.target(path, follow_link=False)
        self._add(
            Staged(action="delete", path=self._workspace.relative(target), before=Entry.at(target)), target
        )

    def make_folder(self, path: str) -> None:
        path = self._workspace.relative(self._workspace.target(path))
        self._add(Staged(action="folder", path=path, after=Entry(kind="folder")), None)

    def save(self) -> None:
        saved = _Saved(
            workspace=str(self._workspace.root), changes=[*self.changes.values()], report=self.report
        )
        (self._folder / _LIST_NAME).write_text(saved.model_dump_json(), encoding="utf-8")

    def preview(self) -> str | None:
        """None where only new files are made."""
        waiting = sorted(self._still_to_make(), key=lambda change: not change.needs_approval)
        lines = [*map(str, waiting[:_MOST_SHOWN])]
        lines += [f"and {len(waiting) - _MOST_SHOWN:,} more"] if waiting[_MOST_SHOWN:] else []
        return "\n".join(lines) if waiting and waiting[0].needs_approval else None

    def apply(self) -> None:
        """Each file is whole at every moment. After a kill, a second call makes the changes that are left."""
        waiting = self._still_to_make()
        for made, change in enumerate(waiting):
            try:
                self._make(change)
            except (OSError, ToolError) as error:
                partly = f" {made} of {len(waiting)} changes were made. `smalti undo` reverses them."
                cause = f"{error.strerror}." if isinstance(error, OSError) and error.strerror else error
                raise ToolError(f"{change.path}: {cause}{partly if made else ''}") from error
        if self._still_to_make():
            raise ToolError("The files were read back, and are not as they were written.")
        shutil.rmtree(self._folder / "files", ignore_errors=True)

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _add(self, change: Staged, content: Path | None) -> None:
        self.changes[change.path] = change
        self._gone |= {"move": {change.source}, "delete": {change.path}}.get(change.action, set())
        self._bytes += content.lstat().st_size if content else 0
        if len(self.changes) > MAX_DELETED_FILES or self._bytes > MAX_DELETED_BYTES:
            raise InvalidArgument(
                f"At most {MAX_DELETED_FILES:,} files and {MAX_DELETED_BYTES // MIB} MiB may change at once."
            )

    def _still_to_make(self) -> list[Staged]:
        waiting = []
        for change in self.changes.values():
            now = Entry.at(target := self._place_of(change.path))
            if now == change.after and not (
                change.action == "move" and os.path.lexists(self._origin(change))
            ):
                continue
            if now != change.before or (change.source and Entry.at(self._origin(change)) != change.after):
                name = change.path if now != change.before else change.source
                raise InvalidArgument(f"Another program has changed {name}, so it was left. Ask again.")
            if change.action == "write" and now.kind == "file" and not os.access(target, os.W_OK):
                raise PermissionError(f"{change.path} is read-only.")
            waiting.append(change)
        return waiting

    def _place_of(self, path: str) -> Path:
        return self._workspace.target(path, follow_link=False)

    def _origin(self, change: Staged) -> Path:
        if change.action == "write":
            return self._folder / "files" / change.path
        return (
            self._place_of(change.source) if change.action == "move" else self._workspace.file(change.source)
        )

    def _make(self, change: Staged) -> None:
        record, target = self._workspace.changes, self._place_of(change.path)
        if change.action == "folder":
            record.make_folder(target)
        elif change.action == "move":
            record.move(self._origin(change), target)
        elif change.action != "delete":
            record.copy(self._origin(change), target, change.before)
        elif change.before.kind == "folder" and any(target.iterdir()):
            raise InvalidArgument("It is no longer empty, so it was left.")
        else:
            record.delete(target)


@contextmanager
def new_staging(workspace: Workspace) -> Iterator[Staging]:
    """It is saved at the end, unless it has no changes or the block fails."""
    staging, top = Staging(workspace), staging_folder()
    try:
        top.mkdir(mode=0o700, parents=True, exist_ok=True)
        (top / staging.id).mkdir()
    except OSError as error:
        raise StorageError.writing(top, error) from error
    for old in top.iterdir():
        with suppress(OSError):
            if time.time() - old.stat().st_mtime > KEPT_DAYS * 24 * 3600:
                shutil.rmtree(old)
    is_kept = False
    try:
        yield staging
        if staging.changes:
            staging.save()
            is_kept = True
    finally:
        if not is_kept:
            staging.discard()
