"""Text that is piped to a command."""

import os
import select
import stat
import sys

from smalti.agent.agent import MAX_PROMPT_CHARS, check_prompt
from smalti.cli.terminal import note
from smalti.errors import ToolError, UsageError
from smalti.text.decoding import open_bytes_as_text

_PIPE_WAIT_SECONDS = 3


def request_from(words: list[str] | None) -> str:
    check_prompt(request := _with_piped_text(" ".join(words or ())))
    return request


def _with_piped_text(prompt: str) -> str:
    if sys.stdin is None or sys.stdin.isatty() or (prompt and _is_silent_pipe()):
        return prompt
    data = sys.stdin.buffer.read(4 * MAX_PROMPT_CHARS + 4)
    try:
        piped = open_bytes_as_text(data, "The piped input").read() if data else ""
    except ToolError as error:
        raise UsageError(str(error)) from error
    return f"{prompt}\n\n{piped.strip()}".strip()


def _is_silent_pipe() -> bool:
    """Schedulers and editors often leave stdin open with nothing to say, and reading it would never end."""
    if sys.platform == "win32" or select.select([sys.stdin], [], [], 0.2)[0]:
        return False
    if not stat.S_ISFIFO(os.fstat(sys.stdin.fileno()).st_mode):
        return True
    if not select.select([sys.stdin], [], [], _PIPE_WAIT_SECONDS)[0]:
        note("Waiting for the piped text. If there is none, add </dev/null to the command.")
    return False
