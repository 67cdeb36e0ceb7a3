"""The tables in a document's text: Markdown's, and those that the readers write with bars between cells."""

import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import cached_property

from smalti.files.tables.records import Block, Records, Row

_LINES_WITH_BARS = re.compile(r"(?:^(?=.*?(?:^ *\|| \| )).+(?:\n|\Z)){3,}", re.MULTILINE)
_RULE = re.compile(r"[\s|:]*-[\s|:-]*")
_BAR = re.compile(r"(?<!\\)\|")


@dataclass(frozen=True)
class TableInText:
    start: int
    end: int
    lines: list[str]

    @cached_property
    def header(self) -> str:
        """The first line, and any below it that leave the first cell empty."""
        lines = [line for line in self.lines[:5] if not _RULE.fullmatch(line)]
        more = next((n for n, line in enumerate(lines[1:]) if self.cells(line)[0]), 0)
        return "\n".join(lines[: 1 + more])

    @property
    def column_names(self) -> list[str]:
        above = zip(*map(self.cells, self.header.split("\n")), strict=False)
        return [" ".join(filter(None, parts)) for parts in above]

    @property
    def body(self) -> list[str]:
        return [line for line in self.lines if not _RULE.fullmatch(line)][self.header.count("\n") + 1 :]

    @property
    def rows(self) -> list[Row]:
        return [self.column_names, *map(self.cells, self.body)]

    @property
    def records(self) -> Records:
        def blocks() -> Generator[Block]:
            yield self.rows

        return Records(blocks, ",")

    def cells(self, line: str) -> Row:
        if self.lines[0].startswith("|") and line.rstrip().endswith("|"):
            line = line.strip().removeprefix("|").removesuffix("|")
        return [cell.strip().replace("\\|", "|") for cell in _BAR.split(line)]


def tables_in(text: str) -> Iterator[TableInText]:
    for found in _LINES_WITH_BARS.finditer(text) if "|" in text else ():
        yield TableInText(found.start(), found.end(), found[0].splitlines())
