"""One clear line and a documented exit code for whatever stops a command."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from smalti.errors import SmaltiError, UsageError

FAILED = 1
USAGE = 2
WAITING = 3
NOT_CHECKED = 4
INTERRUPTED = 130


@contextmanager
def reporting_errors() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except SmaltiError as error:
        _report(str(error))
        sys.exit(USAGE if isinstance(error, UsageError) else FAILED)
    except RecursionError:  # parsers and validators all give up on deep nesting this way
        _report("The input is nested too deeply to be read.")
        sys.exit(FAILED)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):  # a reader such as `head` has had enough
            _report(f"{error.strerror or error}: {error.filename or 'cannot write the output'}.")
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again as it exits
        sys.exit(FAILED)


def _report(message: str) -> None:
    from smalti.cli.terminal import note

    note(f"Error: {message}", "red")
