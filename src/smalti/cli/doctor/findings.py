"""Runs checks, so that one's failure hides none of the others."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from typing import Literal

from smalti.errors import SmaltiError
from smalti.models.downloading import nothing_fetched

Verdict = Literal["ok", "warning", "fault"]
Remarks = Iterable[tuple[Verdict, str]]
Check = Callable[[], Remarks]
"""Its error counts as a fault, and what the library warns of meanwhile as a warning."""


@dataclass(frozen=True)
class Finding:
    subject: str
    verdict: Verdict
    text: str
    """What was found, and how to mend it."""


def examine(checks: Mapping[str, Check]) -> Iterator[Finding]:
    told: set[str] = set()
    for subject, check in checks.items():
        with nothing_fetched(), _collecting_warnings() as warnings:
            remarks = list(unfailing(check))
        remarks += [("warning", warning.getMessage()) for warning in warnings]
        for verdict, text in remarks:
            if text not in told:  # a broken config fails every check that reads a setting
                told.add(text)
                yield Finding(subject, verdict, text)


def unfailing(check: Check) -> Remarks:
    try:
        yield from check()
    except (SmaltiError, OSError) as error:
        yield "fault", str(error)


@contextmanager
def _collecting_warnings() -> Iterator[list[logging.LogRecord]]:
    logger, collector = logging.getLogger("smalti"), BufferingHandler(capacity=2**31)
    collector.setLevel(logging.WARNING)
    usual, logger.handlers = logger.handlers, [collector]
    try:
        yield collector.buffer
    finally:
        logger.handlers = usual
