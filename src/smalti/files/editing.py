"""Text on its way back to disk: the same encoding and line ends as it had."""

import codecs
import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, replace
from difflib import SequenceMatcher, unified_diff
from itertools import islice, takewhile
from pathlib import Path

from smalti.errors import InvalidArgument, UnsupportedFormat
from smalti.files.limits import MIB, check_size
from smalti.text.decoding import encoding_of

MAX_EDITED_BYTES = 20 * MIB

_DIFF_LINES = 2000
_LINE_END = re.compile(r"\r\n|\r|\n")
_BIG_ENDIAN = {codecs.BOM_UTF16_BE: "utf-16-be", codecs.BOM_UTF32_BE: "utf-32-be"}


@dataclass(frozen=True)
class SavedText:
    """`text` has its line ends as they were saved, which may be mixed."""

    name: str
    text: str = ""
    encoding: str = "utf-8"
    mark: bytes = b""
    """A byte order mark that the encoding does not write itself."""
    is_saved: bool = False

    @classmethod
    def read(cls, path: Path) -> "SavedText":
        check_size(path, MAX_EDITED_BYTES)
        data = path.read_bytes()
        mark = next((mark for mark in _BIG_ENDIAN if data.startswith(mark)), b"")
        encoding = _BIG_ENDIAN[mark] if mark else "utf-8" if _is_ascii(data) else encoding_of(data, path.name)
        saved = cls(path.name, data[len(mark) :].decode(encoding, "replace"), encoding, mark, is_saved=True)
        if mark + saved.text.encode(encoding, "replace") != data:
            raise UnsupportedFormat(
                f"{path.name} has bytes that are not {encoding}; a change would lose them."
            )
        return saved

    def to_bytes(self) -> bytes:
        try:
            return self.mark + self.text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise InvalidArgument(
                f"{self.name} is saved as {self.encoding}, which has no {error.object[error.start]!r}."
            ) from None

    def holding(self, text: str) -> "SavedText":
        return replace(self, text=self._with_own_line_ends(text))

    def replacing(self, old: str, new: str, everywhere: bool) -> tuple["SavedText", int]:
        """With the number of places. With no old text, the new is added as the last lines."""
        new = self._with_own_line_ends(new)
        if not old:
            line_end = self._with_own_line_ends("\n")
            ended = not self.text or self.text.endswith(("\n", "\r"))
            added = new.rstrip("\r\n") + line_end if ended else line_end + new.lstrip("\r\n")
            return replace(self, text=self.text + added), 1
        text, places = _any_line_ends(old).subn(lambda _: new, self.text)
        if not places:
            nearest = self.nearest(old)
            shown = f" The nearest text is:\n{nearest}" if nearest else " The file is empty."
            raise InvalidArgument(f"{self.name} does not hold that text.{shown}")
        if places > 1 and not everywhere:
            raise InvalidArgument(
                f"That text is in {self.name} {places} times. Give more of the text around it, "
                "or set everywhere=true."
            )
        return replace(self, text=text), places

    def nearest(self, wanted: str) -> str:
        """As many lines as `wanted` has, from the place most like it."""
        lines, sought = _LINE_END.split(self.text), _LINE_END.split(wanted.strip())
        height, key = len(sought), " ".join(wanted.split()).casefold()[:500]
        pieces = {key[i : i + 3] for i in range(max(len(key) - 2, 1))}
        folded = self.text.casefold()
        starts = [0, *(found.end() for found in _LINE_END.finditer(folded))]
        # Shared three-letter pieces pick a few places, since comparing closely is slow.
        votes: Counter[int] = Counter()
        for piece in pieces:
            places = [found.start() for found in islice(re.finditer(re.escape(piece), folded), 2000)]
            for line in {bisect_left(starts, place + 1) - 1 for place in places}:
                votes[line] += 2000 // len(places)
        voted = [line for line, _ in votes.most_common(10)] or [0]
        firsts = sorted({max(line - back, 0) for line in voted for back in range(min(height, 10))})
        blocks = ["\n".join(lines[first : first + height])[:2000] for first in firsts]
        return max(blocks, key=lambda block: SequenceMatcher(None, key, block.casefold()).ratio())

    def _with_own_line_ends(self, text: str) -> str:
        ends = Counter(_LINE_END.findall(self.text[:100_000]))
        return _LINE_END.sub(ends.most_common(1)[0][0], text) if ends else text


def diff_of(before: str, after: str) -> str:
    """Empty if their lines are the same."""
    old, new = before.splitlines(), after.splitlines()
    # Comparing is slow, so the lines that both ends share are left out of it.
    start = max(_shared_lines(old, new) - 3, 0)
    end = max(_shared_lines(old[start:][::-1], new[start:][::-1]) - 3, 0)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    lines = list(unified_diff(old[:_DIFF_LINES], new[:_DIFF_LINES], lineterm=""))[3:]
    shown = ["…" if line.startswith("@@") else line for line in lines]
    if max(len(old), len(new)) > _DIFF_LINES:
        shown.append(f"[Only the start is shown: {len(old):,} lines become {len(new):,}.]")
    return "\n".join([f"from line {start + 1}", *shown]) if shown else ""


def _shared_lines(old: list[str], new: list[str]) -> int:
    return len(list(takewhile(bool, map(str.__eq__, old, new))))


def _is_ascii(data: bytes) -> bool:
    """Such a file may be given any character: it is UTF-8 as much as it is anything else."""
    return data.isascii() and b"\0" not in data


def _any_line_ends(text: str) -> re.Pattern[str]:
    return re.compile(r"(?:\r\n|\r(?!\n)|\n)".join(map(re.escape, _LINE_END.split(text))))
