"""Tells the user how far slow work has come. Quick work says nothing."""

import logging
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")
_SECONDS_BETWEEN_REPORTS = 2
_PERCENT_BETWEEN_REPORTS = 2


class Meter:
    def __init__(self, doing: str) -> None:
        self._doing, self._last, self._next_percent = doing, time.monotonic(), 0

    def show(self, done: int, total: int) -> None:
        percent = 100 * done // total if total else 100
        if self._next_percent <= percent < 100 and time.monotonic() - self._last > _SECONDS_BETWEEN_REPORTS:
            log.info("%s: %d%%", self._doing, percent, extra={"doing": self._doing, "percent": percent})
            self._last, self._next_percent = time.monotonic(), percent + _PERCENT_BETWEEN_REPORTS


def reporting(items: Sequence[T], doing: str) -> Iterator[T]:
    meter = Meter(doing)
    for done, item in enumerate(items):
        meter.show(done, len(items))
        yield item
