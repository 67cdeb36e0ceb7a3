"""Running statistics of number columns, for any number of groups of rows at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
"""One row for each row of the table and one column for each number column, with NaN for no number."""


class Figures:
    def __init__(self, columns: list[str]) -> None:
        self._columns = columns
        self.rows = np.zeros(0, np.int64)
        self.counts = np.zeros((0, len(columns)), np.int64)
        self.totals, self.lowest, self.highest = (np.zeros((0, len(columns))) for _ in range(3))

    def add(self, groups: NDArray[np.intp], numbers: Numbers) -> None:
        """`groups` has the number of each row's group."""
        if not len(groups):
            return
        self._make_room(int(groups.max()) + 1)
        order = np.argsort(groups, kind="stable")
        met, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
        numbers = numbers[order]
        self.rows[met] += sizes
        self.counts[met] += np.add.reduceat(~np.isnan(numbers), starts, dtype=np.int64)
        self.totals[met] += np.add.reduceat(np.nan_to_num(numbers), starts)
        self.lowest[met] = np.fmin(self.lowest[met], np.fmin.reduceat(numbers, starts))
        self.highest[met] = np.fmax(self.highest[met], np.fmax.reduceat(numbers, starts))

    def report(self, group: int) -> dict[str, Any]:
        self._make_room(group + 1)
        counted = [(i, name) for i, name in enumerate(self._columns) if self.counts[group, i]]
        return {
            "num_rows": int(self.rows[group]),
            "describe": {
                name: {
                    "count": int(self.counts[group, i]),
                    "min": tidy(self.lowest[group, i], 15),
                    "max": tidy(self.highest[group, i], 15),
                    "mean": tidy(self.totals[group, i] / self.counts[group, i]),
                }
                for i, name in counted
            },
            "totals": {name: tidy(self.totals[group, i]) for i, name in counted},
        }

    def _make_room(self, groups: int) -> None:
        if groups > len(self.rows):
            more = (0, max(groups, 2 * len(self.rows)) - len(self.rows))
            self.rows = np.pad(self.rows, more)
            self.counts = np.pad(self.counts, (more, (0, 0)))
            self.totals = np.pad(self.totals, (more, (0, 0)))
            self.lowest, self.highest = (
                np.pad(old, (more, (0, 0)), constant_values=np.nan) for old in (self.lowest, self.highest)
            )


def tidy(number: float, digits: int = 13) -> float:
    """Without the noise that adding floats leaves, and the same whether the file said 5 or 5.0."""
    rounded = float(number) if float(number).is_integer() else float(f"{number:.{digits}g}")
    return int(rounded) if abs(rounded) <= 2**53 and rounded.is_integer() else rounded
