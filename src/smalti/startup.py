"""Loading is most of what a short command costs."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_HTTPX_COMMAND = "httpx._main"


@contextmanager
def quick_imports() -> Iterator[None]:
    """Imports leave no garbage to look for, and httpx need not load its own command, with rich."""
    was_collecting, hides_command = gc.isenabled(), "httpx" not in sys.modules
    gc.disable()
    if hides_command:
        sys.modules[_HTTPX_COMMAND] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        if hides_command:
            sys.modules.pop(_HTTPX_COMMAND, None)
        if not gc.get_freeze_count():  # makes all that was loaded old, without a look at it
            gc.freeze()
            gc.unfreeze()
        if was_collecting:
            gc.enable()
