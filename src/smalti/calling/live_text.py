"""The part of an unfinished reply that is safe to show. The loop shows the rest once the reply is read."""

import re
from collections.abc import Iterable

from smalti.calling.reader.formats import MARKERS
from smalti.calling.reader.literals import load_value
from smalti.calling.reader.scanner import REASONING_END, REASONING_START
from smalti.calling.strategy import Emit
from smalti.events import TextDelta

_MARKUP = (
    rf"{'|'.join(map(re.escape, MARKERS))}|{REASONING_START}|{REASONING_END}"
    r"""|<[|｜]|</s>|<\w+_of_turn>|(?:\[\s*)?\{\s*["']|\n"tool_calls"|```(?:json|xml|\s*[{\[<])|\[\s*[\w.]+\("""
)
_UNDECIDED_END = re.compile(r"(?:<[^\s>]{0,30}|\[\s*[\w./]{0,60}|(?:\[\s*)?\{\s*|`+\w{0,9}\s*|\s)\Z")


class LiveProse:
    """Shows text up to the first thing that may be markup, and skips reasoning at the start."""

    def __init__(self, tool_names: Iterable[str], emit: Emit) -> None:
        self._call_starts = [f"\n{name}(" for name in tool_names]
        self._markup = re.compile("|".join([_MARKUP, *map(re.escape, self._call_starts)]))
        self._emit = emit
        self._waiting = "\n"
        self._begun = self._stopped = self._reasoning = False

    def add(self, text: str) -> None:
        if self._stopped:
            return
        self._waiting += text
        if not self._begun and not self._skip_reasoning():
            return
        markup = self._markup.search(self._waiting)
        self._stopped = markup is not None
        ready = self._waiting[: markup.start() if markup else self._undecided_from()].rstrip()
        if ready:
            self._waiting = self._waiting[len(ready) :]
            self._emit(
                TextDelta(text=ready if self._begun else ready.lstrip(), draft=bool(self._call_starts))
            )
            self._begun = True

    def _skip_reasoning(self) -> bool:
        self._reasoning |= re.match(rf"\s*(?:{REASONING_START})", self._waiting) is not None
        if self._reasoning:
            end = re.search(REASONING_END, self._waiting)
            self._reasoning = end is None
            self._waiting = "\n" + self._waiting[end.end() :] if end else self._waiting[-20:]
        return not self._reasoning

    def _undecided_from(self) -> int:
        line_start = self._waiting.rfind("\n")
        if line_start >= 0 and any(call.startswith(self._waiting[line_start:]) for call in self._call_starts):
            return line_start
        end = _UNDECIDED_END.search(self._waiting, max(len(self._waiting) - 100, 0))
        return end.start() if end else len(self._waiting)


class LiveEnvelope:
    """Shows the `content` string of an envelope as it grows. Any other reply is treated as prose."""

    _OPENING = re.compile(r'\s*(?:```(?:json)?\s*)?\{\s*"content"\s*:\s*"')
    _WHOLE_CHARACTERS = re.compile(r'(?:[^"\\]|\\[^u]|\\u(?![dD][89abAB])\w{4}|\\u\w{4}\\u\w{4})*')

    def __init__(self, tool_names: Iterable[str], emit: Emit) -> None:
        self._prose = LiveProse(tool_names, emit)
        self._emit = emit
        self._waiting = ""
        self._inside = False

    def add(self, text: str) -> None:
        self._prose.add(text)  # it shows nothing of a reply that opens with JSON
        self._waiting += text
        if not self._inside and (opening := self._OPENING.match(self._waiting)):
            self._inside, self._waiting = True, self._waiting[opening.end() :]
        if self._inside and (ready := self._WHOLE_CHARACTERS.match(self._waiting)) and ready[0]:
            self._waiting = self._waiting[ready.end() :]
            self._emit(TextDelta(text=load_value(f'"{ready[0]}"'), draft=True))
