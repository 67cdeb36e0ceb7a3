"""What every kind of sandbox takes and returns."""

from dataclasses import dataclass, field
from typing import Any

from smalti.files.limits import MIB


@dataclass(frozen=True)
class Limits:
    """The most that sandboxed code may use."""

    seconds: float = 30
    output_chars: int = 2000
    memory_bytes: int = 2048 * MIB
    processes: int = 128
    file_bytes: int = 256 * MIB


@dataclass(frozen=True)
class Value:
    """What an expression came to. `plain` is its JSON form, where it has one."""

    plain: Any = None
    shown: str | None = None
    error: str | None = None


@dataclass
class Outcome:
    """What sandboxed code printed, and how it ended."""

    stdout: str = ""
    stderr: str = ""
    returncode: int = 0
    truncated: bool = False
    timed_out: bool = False
    workdir: str = ""
    values: list[Value] = field(default_factory=list)


class Output:
    """Keeps the start and the end of a stream, where a command says what it does and how it ended."""

    _GAP = "\n[…]\n"

    def __init__(self, most_chars: int) -> None:
        self._most = most_chars
        self._start = self._end = ""
        self.truncated = False

    def add(self, text: str) -> None:
        self.truncated |= len(self._start) + len(text) > self._most
        self._start += text[: self._most - len(self._start)]
        self._end = (self._end + text)[-self._most :]

    def __str__(self) -> str:
        half = (self._most - len(self._GAP)) // 2
        return (
            f"{self._start[:half]}{self._GAP}{self._end[-half:]}"
            if self.truncated and half > 0
            else self._start
        )
