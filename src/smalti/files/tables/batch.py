"""Some rows of a table."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from smalti.files.tables.numbers import NumberStyle

Flags = NDArray[np.bool_]
"""One for each row."""


class Batch:
    def __init__(self, cells: Mapping[str, Sequence[str]], styles: Mapping[str, NumberStyle]) -> None:
        self.cells = cells
        """Of each column."""
        self._styles = styles
        self._numbers: dict[str, NDArray[np.float64]] = {}

    def __len__(self) -> int:
        return len(next(iter(self.cells.values())))

    def numbers(self, column: str) -> NDArray[np.float64]:
        """NaN for a cell that holds none. Each column is read once, however many ask."""
        if column not in self._numbers:
            numbers = self._styles[column].read_all(self.cells[column])
            self._numbers[column] = np.fromiter(numbers, np.float64, len(numbers))
        return self._numbers[column]

    def among(self, column: str, values: set[str]) -> Flags:
        return np.fromiter(map(values.__contains__, self.cells[column]), np.bool_, len(self))

    def row(self, index: int) -> dict[str, str]:
        return {name: cells[index] for name, cells in self.cells.items()}

    def only(self, wanted: Flags) -> "Batch":
        places = np.flatnonzero(wanted).tolist()
        kept = Batch({name: [cells[i] for i in places] for name, cells in self.cells.items()}, self._styles)
        kept._numbers = {name: numbers[wanted] for name, numbers in self._numbers.items()}
        return kept
