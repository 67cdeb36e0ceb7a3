"""Indexes the workspace in the background, in short turns, and steps aside while a run is going."""

import logging
import threading
import time
from collections.abc import Callable

from pydantic import BaseModel, Field

from smalti.search.files import index_some, searched_files
from smalti.tools import Workspace

log = logging.getLogger(__name__)

_TURN_SECONDS = 1
_MOST_PROBLEMS = 100


class IndexState(BaseModel):
    is_going: bool = False
    total: int = 0
    unread: int = 0
    problems: list[str] = Field(default_factory=list, description="Why some files cannot be read.")


class Indexing:
    def __init__(self, workspace: Workspace, must_wait: Callable[[], bool]) -> None:
        self._workspace, self._must_wait = workspace, must_wait
        self._lock = threading.Lock()
        self._wanted: list[str] = []
        self._is_stopped = False
        self.state = IndexState()

    def begin(self, scans_below: str) -> None:
        """Scans take seconds each, so only those whose path begins with `scans_below` are read."""
        with self._lock:
            self._is_stopped = False
            self._wanted += [scans_below] * (scans_below not in self._wanted)
            if not self.state.is_going:
                self.state.is_going = True
                threading.Thread(target=self._work, daemon=True).start()

    def stop(self) -> None:
        self._is_stopped = True

    def _work(self) -> None:
        while True:
            with self._lock:
                if self._is_stopped or not self._wanted:
                    self.state.is_going, self._wanted = False, []
                    return
                scans_below = self._wanted.pop(0)
            try:
                self._index(scans_below)
            except Exception:  # it would else be shown as going for ever
                log.exception("The files could not be indexed.")

    def _index(self, scans_below: str) -> None:
        paths = searched_files(self._workspace)
        self.state.total = len(paths)
        self._take_turns(paths, reads_scans=False)
        if self.state.unread and (chosen := [path for path in paths if path.startswith(scans_below)]):
            self._take_turns(chosen, reads_scans=True)
            self._take_turns(paths, reads_scans=False)

    def _take_turns(self, paths: list[str], *, reads_scans: bool) -> None:
        seconds, unread = _TURN_SECONDS, None
        while unread != 0 and not self._is_stopped:
            if self._must_wait():
                time.sleep(_TURN_SECONDS)
                continue
            coverage = index_some(self._workspace, paths, seconds, reads_scans=reads_scans)
            self.state.unread, self.state.problems = coverage.unread, coverage.problems[:_MOST_PROBLEMS]
            if coverage.unread == unread and not reads_scans:
                return  # only scans are left
            # A long scan is read a page at a time, and each turn first goes over the pages that are done.
            seconds, unread = 2 * seconds if coverage.unread == unread else _TURN_SECONDS, coverage.unread
            time.sleep(0.1)  # for a question that waits for the index
