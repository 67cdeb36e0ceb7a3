"""Reverses the changes that a run recorded."""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from smalti.errors import SmaltiError, StorageError, ToolError
from smalti.files.changes import (
    LOG_NAME,
    UNDONE_MARK,
    VERSION,
    Change,
    Entry,
    Lasting,
    changes_folder,
    keep_copy,
    remove,
)
from smalti.files.locks import locked
from smalti.files.replacing import replacing

_DAMAGED = "Could not read {}. The files' earlier contents lie beside it."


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
    kept: dict[str, str] = field(default_factory=dict)
    """Where `force` put a copy of what it discarded."""
    warnings: list[str] = field(default_factory=list)
    """Records that could not be read."""


@dataclass(frozen=True)
class _Log:
    folder: Path
    workspace: str
    records: list[Change | Lasting]
    damaged_lines: int


def undo(run_id: str | None = None, *, workspace: Path | None = None, force: bool = False) -> Undoing:
    """Of the latest run that is not yet undone, or of the one named. `force` discards later edits."""
    warnings: list[str] = []
    log = _named_log(run_id) if run_id else _latest_log(workspace, warnings)
    if log.damaged_lines:
        warnings.append(_DAMAGED.format(f"{log.damaged_lines} line(s) of {log.folder / LOG_NAME}"))
    root, lasting = log.workspace, [record.call for record in log.records if isinstance(record, Lasting)]
    done = Undoing(log.folder.name, root, lasting=lasting, warnings=warnings)
    histories: dict[str, list[Change]] = {}
    for change in (record for record in log.records if isinstance(record, Change)):
        histories.setdefault(change.path, []).append(change)
    # What was made goes first, from the inside out. What was there comes back from the outside in.
    made = [path for path, history in histories.items() if history[0].before.kind == "nothing"]
    for path in [*sorted(made, reverse=True), *sorted(histories.keys() - made)]:
        shown = Path(path).relative_to(root).as_posix() if Path(path).is_relative_to(root) else path
        try:
            with locked(Path(path)):
                _reverse(Path(path), shown, histories[path], log.folder, force, done)
        except (OSError, ToolError, StorageError) as error:
            done.left[shown] = getattr(error, "strerror", None) or str(error)
    if force or not done.left:  # or else `undo --force` would go on to an earlier run
        (log.folder / UNDONE_MARK).touch()
    return done


@dataclass(frozen=True)
class Effects:
    left_as: dict[Path, Entry] = field(default_factory=dict)
    """What the run left at each path that it changed."""
    lasting: list[str] = field(default_factory=list)
    is_undone: bool = False


def effects_of(run_id: str) -> Effects:
    try:
        log = _read_log(changes_folder() / run_id / LOG_NAME)
    except StorageError:
        return Effects()
    return Effects(
        {Path(record.path): record.after for record in log.records if isinstance(record, Change)},
        [record.call for record in log.records if isinstance(record, Lasting)],
        (log.folder / UNDONE_MARK).exists(),
    )


def kept_copy(content: str) -> Path | None:
    """Of a file with this hash. There is one if a later run changed or deleted the file."""
    return next(changes_folder().glob(f"*/{content}"), None)


def _reverse(path: Path, shown: str, history: list[Change], copies: Path, force: bool, done: Undoing) -> None:
    if path.parent.resolve() != path.parent:
        raise ToolError("its folder has become a link")
    now, first = Entry.at(path), history[0]
    earliest = _earliest_reversible(history, now)
    is_whole = earliest is first or (earliest.before if earliest else now) == first.before
    if force and not is_whole:
        if now.kind == "file":
            done.kept[shown] = str(copies / keep_copy(path, copies).content)
        earliest, is_whole = first, True
    if earliest and earliest.before != now:
        _put_back(path, now, earliest, copies)
        if is_whole:
            (done.removed if first.before.kind == "nothing" else done.restored).append(shown)
    if not is_whole:
        when = "between the run's steps, so only the later ones were undone" if earliest else "since"
        raise ToolError(f"it has been changed {when}; --force discards that")


def _earliest_reversible(history: list[Change], now: Entry) -> Change | None:
    """Going back stops at the first content that the run did not write."""
    earliest = None
    for change in reversed(history):
        if now in (change.after, change.before):  # the latter, if it was recorded but never made
            earliest, now = change, change.before
    return earliest


def _put_back(path: Path, now: Entry, change: Change, copies: Path) -> None:
    before = change.before
    if before.kind == "file" and Entry.at(copies / before.content) != before:
        raise ToolError("the copy of its earlier content is damaged")
    if now.kind != "nothing" and not now.kind == before.kind == "file":
        remove(path)
    if before.kind != "nothing":
        path.parent.mkdir(parents=True, exist_ok=True)
    if before.kind == "file":
        with replacing(path, change.mode) as draft:
            shutil.copyfile(copies / before.content, draft)
    elif before.kind == "link":
        path.symlink_to(before.content)
    elif before.kind == "folder":
        path.mkdir(change.mode or 0o777)


def _log_files() -> list[Path]:
    return sorted(changes_folder().glob(f"*/{LOG_NAME}"), key=lambda log: -log.stat().st_mtime_ns)


def _named_log(run_id: str) -> _Log:
    named = [log for log in _log_files() if run_id in log.parent.name]
    named = [log for log in named if log.parent.name == run_id] or named
    if len(named) != 1:
        raise SmaltiError(f"{len(named) or 'No'} runs that changed anything match {run_id!r}.")
    return _read_log(named[0])


def _latest_log(workspace: Path | None, warnings: list[str]) -> _Log:
    for file in (file for file in _log_files() if not (file.parent / UNDONE_MARK).exists()):
        try:
            log = _read_log(file)
        except StorageError as error:
            warnings.append(str(error))
            continue
        root = Path(log.workspace)
        if (log.records or log.damaged_lines) and root.is_dir() and workspace in (None, root):
            return log
    raise SmaltiError(" ".join(["There is nothing to undo.", *warnings]))


def _read_log(file: Path) -> _Log:
    try:
        # A last line without its newline was torn by a crash, before its change was made.
        lines = file.read_bytes().split(b"\n")[:-1]
        header = json.loads(lines[0]) if lines else {"version": VERSION, "workspace": ""}
        version, workspace = header["version"], str(header["workspace"])
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise StorageError(_DAMAGED.format(f"{file}, which is damaged")) from error
    if version != VERSION:
        raise StorageError(f"{file} has format {version}, which needs a newer Smalti.")
    records: list[Change | Lasting] = []
    for line in lines[1:]:
        with suppress(ValueError, TypeError, RecursionError):
            fields = json.loads(line)
            records.append((Change if "path" in fields else Lasting)(**fields))
    return _Log(file.parent, workspace, records, len(lines[1:]) - len(records))
