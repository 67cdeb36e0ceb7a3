"""A position in a reply. It tells text that ends too early from text that is wrong."""

import re
from dataclasses import dataclass

_SPACE = re.compile(r"\s*")


class Broken(Exception):
    """The text does not follow its format."""


class CutOff(Broken):
    """The text was right as far as it went."""


@dataclass
class Cursor:
    text: str
    position: int = 0

    def skip_space(self) -> None:
        self.match(_SPACE)

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Step over the pattern, if it stands exactly here."""
        found = pattern.match(self.text, self.position)
        if found:
            self.position = found.end()
        return found

    def sees(self, *literals: str) -> bool:
        """Whether one of these comes next, after any space."""
        self.skip_space()
        return self.text.startswith(literals, self.position)

    def take(self, *literals: str) -> str | None:
        """Step over the one of these that comes next. Where none does, not even space is passed."""
        start = self.position
        for literal in literals:
            if self.sees(literal):
                self.position += len(literal)
                return literal
        self.position = start
        return None

    def expect(self, *literals: str) -> str:
        if (taken := self.take(*literals)) is None:
            raise self.failure(" or ".join(literals), *literals)
        return taken

    def until(self, closer: str) -> str:
        """The text before `closer`, which is then stepped over."""
        end = self.text.find(closer, self.position)
        if end < 0:
            raise self.cut_off()
        passed, self.position = self.text[self.position : end], end + len(closer)
        return passed

    def at_end(self) -> bool:
        return _SPACE.fullmatch(self.text, self.position) is not None

    def ends_within(self, *literals: str) -> bool:
        """Whether all that is left is the beginning of one of these."""
        self.skip_space()
        rest = self.text[self.position : self.position + 100].rstrip()
        return self.position + 100 >= len(self.text) and any(literal.startswith(rest) for literal in literals)

    def cut_off(self) -> CutOff:
        """The error for something that is never closed. It holds all the rest of the text."""
        self.position = len(self.text)
        return CutOff()

    def failure(self, wanted: str, *literals: str) -> Broken:
        if self.ends_within("", *literals):
            return CutOff()
        return Broken(f"expected {wanted} before {self.text[self.position : self.position + 20]!r}")
