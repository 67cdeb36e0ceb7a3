"""Writing to the terminal. Text from a model or a file is shown as text, never obeyed as a control code."""

import logging
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal

from smalti.messages import to_json

Colour = Literal["dim", "red", "green", "yellow", "cyan"]

_COLOUR_CODES = {"dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
# The last ranges reorder text, so that a command could be shown as other than it is.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str, width: int) -> str:
    line = " ".join(text[: width * 20].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def note(text: str, colour: Colour = "dim", end: str = "\n") -> None:
    """Progress and warnings go to stderr, which leaves stdout to the result."""
    text = printable(text)
    if sys.stderr.isatty() and not os.environ.get("NO_COLOR"):
        text = f"\x1b[{_COLOUR_CODES[colour]}m{text}\x1b[0m"
    print(text, end=end, file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    """Always in UTF-8, as JSON must be."""
    text = _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", to_json(value, indent=2))
    sys.stdout.flush()
    sys.stdout.buffer.write(f"{text}\n".encode())
    sys.stdout.flush()


def print_table(header: Sequence[str], *sections: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(Text(printable(name)), overflow="fold") for name in header)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number, rows in enumerate(sections):
        if number:
            table.add_row()
        for row in rows:
            table.add_row(*(Text(printable(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


@contextmanager
def counting(what: str, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
    """A progress bar, and the function that advances it."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=1, redirect_stdout=False) as bar:
        yield partial(bar.advance, bar.add_task(what, total=total, completed=done))


class _Notices(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.levelno < logging.WARNING:
            note(message)
        elif message not in self._warned:  # once for a command, however many runs it makes
            self._warned.add(message)
            note(f"Warning: {message}", "yellow")


def show_library_notices() -> None:
    logger = logging.getLogger("smalti")
    logger.handlers, logger.propagate = [_Notices()], False
    logger.setLevel(logging.INFO)
