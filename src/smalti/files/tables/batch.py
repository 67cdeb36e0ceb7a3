"""Some rows of a table."""

from collections.abc import Mapping, Sequence
from itertools import compress

from smalti.files.tables.numbers import NumberStyle


class Batch:
    def __init__(self, cells: Mapping[str, Sequence[str]], styles: Mapping[str, NumberStyle]) -> None:
        self.cells = cells
        """Of each column."""
        self._styles = styles
        self._numbers: dict[str, list[float]] = {}

    def __len__(self) -> int:
        return len(next(iter(self.cells.values())))

    def numbers(self, column: str) -> list[float]:
        """NaN for a cell that holds none. Each column is read once, however many ask."""
        if column not in self._numbers:
            self._numbers[column] = self._styles[column].read_all(self.cells[column])
        return self._numbers[column]

    def row(self, index: int) -> dict[str, str]:
        return {name: cells[index] for name, cells in self.cells.items()}

    def only(self, wanted: Sequence[bool]) -> "Batch":
        return Batch(
            {name: list(compress(cells, wanted)) for name, cells in self.cells.items()}, self._styles
        )
