"""Removes runs for good: their journals, and what Smalti keeps for them alone."""

import re
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from smalti.agent.context.long_results import results_folder
from smalti.agent.journal import SUB_RUN_MARK, is_going, remove_lock, runs_folder
from smalti.agent.journal.earlier_turns import EarlierTurns
from smalti.agent.journal.index import drop_removed_runs
from smalti.errors import SmaltiError, StorageError
from smalti.files.staging import staging_folder

# Journals are searched as bytes, so that a damaged one is cleaned up after too.
_BLOCK = re.compile(rb'"earlier": "([0-9a-f]{64})"')
_LONG_RESULT = re.compile(rb'results(?:/|\\\\)([0-9a-f]{32}\.\w+)"')
_STAGING = re.compile(rb'"staged": "([0-9a-f]{12})"')


def delete_runs(run_ids: Collection[str]) -> None:
    """What is needed to undo their changes stays, since it is the only copy of what the files held."""
    if going := next(filter(is_going, run_ids), None):
        raise SmaltiError(f"Run {going} is still going.")
    journals = {*runs_folder().glob("*.jsonl")}
    doomed = {path for path in journals if path.stem.partition(SUB_RUN_MARK)[0] in run_ids}
    try:
        own = _kept_for(doomed)
        for path in [*(own and own - _kept_for(journals - doomed)), *doomed]:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError.writing(error.filename, error) from error
    for path in doomed:
        remove_lock(path.stem)
    drop_removed_runs()


def _kept_for(journals: Iterable[Path]) -> set[Path]:
    earlier, kept = EarlierTurns(runs_folder()), set[Path]()

    def note_files_named_in(path: Path) -> None:
        with suppress(FileNotFoundError, IsADirectoryError):
            content = path.read_bytes()
            kept.update(results_folder() / name.decode() for name in _LONG_RESULT.findall(content))
            kept.update(staging_folder() / name.decode() for name in _STAGING.findall(content))
            blocks.update(name.decode() for name in _BLOCK.findall(content))

    blocks = set[str]()
    for journal in journals:
        note_files_named_in(journal)
    for block in earlier.files_of(blocks):
        kept.add(block)
        note_files_named_in(block)
    return kept
