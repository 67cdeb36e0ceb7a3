"""Reverses the changes that a run recorded."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from smalti.errors import SmaltiError, StorageError, ToolError
from smalti.files.changes import LOG_NAME, VERSION, Change, Entry, Lasting, changes_folder, remove
from smalti.files.replacing import replacing

_DONE = "undone"


@dataclass
class Undoing:
    run_id: str
    workspace: str
    restored: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)
    """Each path that was not touched, and why."""
    lasting: list[str] = field(default_factory=list)
    """Calls whose effects cannot be reversed."""


def undo(run_id: str | None = None, *, workspace: Path | None = None, force: bool = False) -> Undoing:
    """Of the latest run that is not yet undone, or of the one named. `force` discards later edits."""
    log = _find_log(run_id, workspace)
    root, records = _read_log(log)
    done = Undoing(log.parent.name, root, lasting=[r.call for r in records if isinstance(r, Lasting)])
    histories: dict[str, list[Change]] = {}
    for change in (record for record in records if isinstance(record, Change)):
        histories.setdefault(change.path, []).append(change)
    # What was made goes first, from the inside out. What was there comes back from the outside in.
    made = [path for path, history in histories.items() if history[0].before.kind == "nothing"]
    for path in [*sorted(made, reverse=True), *sorted(histories.keys() - made)]:
        shown = Path(path).relative_to(root).as_posix() if Path(path).is_relative_to(root) else path
        try:
            if _put_back(Path(path), histories[path], log.parent, force):
                (done.removed if path in made else done.restored).append(shown)
        except (OSError, ToolError) as error:
            done.left[shown] = getattr(error, "strerror", None) or str(error)
    if force or not done.left:  # or else `undo --force` would go on to an earlier run
        (log.parent / _DONE).touch()
    return done


def files_written_by(run_id: str) -> list[Path]:
    """Those that are still there."""
    log = changes_folder() / run_id / LOG_NAME
    changes = [record for record in _read_log(log)[1] if isinstance(record, Change)] if log.exists() else []
    return [path for path in dict.fromkeys(Path(change.path) for change in changes) if path.is_file()]


def _put_back(path: Path, history: list[Change], copies: Path, force: bool) -> bool:
    """Whether anything had to be done."""
    if path.parent.resolve() != path.parent:
        raise ToolError("its folder has become a link")
    before, mode, now = history[0].before, history[0].mode, Entry.at(path)
    if now == before:
        return False
    if not force and all(now != change.after for change in history):
        raise ToolError("it has been changed since; --force discards that")
    if now.kind != "nothing" and not now.kind == before.kind == "file":
        remove(path)
    if before.kind != "nothing":
        path.parent.mkdir(parents=True, exist_ok=True)
    if before.kind == "file":
        with replacing(path, mode) as draft:
            shutil.copyfile(copies / before.content, draft)
    elif before.kind == "link":
        path.symlink_to(before.content)
    elif before.kind == "folder":
        path.mkdir(mode or 0o777)
    return True


def _find_log(run_id: str | None, workspace: Path | None) -> Path:
    logs = sorted(changes_folder().glob(f"*/{LOG_NAME}"), key=lambda log: -log.stat().st_mtime_ns)
    if run_id:
        named = [log for log in logs if run_id in log.parent.name]
        if len(named) != 1:
            raise SmaltiError(f"{len(named) or 'No'} runs that changed anything match {run_id!r}.")
        return named[0]
    for log in logs:
        if not (log.parent / _DONE).exists():
            root = Path(_read_log(log)[0])
            if root.is_dir() and workspace in (None, root):
                return log
    raise SmaltiError("There is nothing to undo.")


def _read_log(log: Path) -> tuple[str, list[Change | Lasting]]:
    try:
        # A last line without its newline was torn by a crash, before its change was made.
        header, *lines = map(json.loads, log.read_bytes().split(b"\n")[:-1])
        if header["version"] != VERSION:
            raise StorageError(f"{log} has format {header['version']}, which needs a newer Smalti.")
        return header["workspace"], [(Change if "path" in line else Lasting)(**line) for line in lines]
    except (ValueError, KeyError, TypeError) as error:
        raise StorageError(f"{log} is damaged. The files' earlier contents lie beside it.") from error
