"""Running statistics of number columns, for any number of groups of rows at once."""

from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
"""One row for each row of the table and one column for each number column, with NaN for no number."""

_EXACT_PLACES = 6


class Amounts:
    """Numbers as whole units and millionths, which floats add up exactly. Cents alone they do not."""

    def __init__(self, numbers: Numbers) -> None:
        self.numbers, self.is_number = numbers, ~np.isnan(numbers)
        known = np.where(self.is_number, numbers, 0)
        self.wholes = np.trunc(known)
        self.millionths = (fractions := known - self.wholes) * 10**_EXACT_PLACES
        left = fractions != 0
        for places in range(1, _EXACT_PLACES + 1):
            if not left.any():
                break
            with np.errstate(over="ignore"):
                fits = left & (known.round(places) == known)
            self.millionths[fits] = np.rint(fractions[fits] * 10**places) * 10 ** (_EXACT_PLACES - places)
            left &= ~fits


class Figures:
    def __init__(self, columns: list[str]) -> None:
        self._columns = columns
        self.rows = np.zeros(0, np.int64)
        self.counts = np.zeros((0, len(columns)), np.int64)
        self._wholes, self._millionths, self.lowest, self.highest = np.zeros((4, 0, len(columns)))

    @property
    def totals(self) -> Numbers:
        return np.asarray(self._wholes + self._millionths / 10**_EXACT_PLACES)

    def add(self, groups: NDArray[np.intp], amounts: Amounts) -> None:
        """`groups` has the number of each row's group."""
        if not len(groups):
            return
        self._make_room(int(groups.max()) + 1)
        np.add.at(self.rows, groups, 1)
        for i in range(len(self._columns)):
            np.add.at(self.counts[:, i], groups, amounts.is_number[:, i].astype(np.int64))
            np.add.at(self._wholes[:, i], groups, amounts.wholes[:, i])
            np.add.at(self._millionths[:, i], groups, amounts.millionths[:, i])
            np.fmin.at(self.lowest[:, i], groups, amounts.numbers[:, i])
            np.fmax.at(self.highest[:, i], groups, amounts.numbers[:, i])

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
                    "mean": tidy(self._total(group, i) / self.counts[group, i]),
                }
                for i, name in counted
            },
            "totals": {name: self._total(group, i) for i, name in counted},
        }

    def _total(self, group: int, column: int) -> float:
        whole, millionths = float(self._wholes[group, column]), float(self._millionths[group, column])
        total = float(Decimal(whole) + Decimal(millionths).scaleb(-_EXACT_PLACES))
        return tidy(total, 17 if millionths.is_integer() else 13)

    def _make_room(self, groups: int) -> None:
        if groups > len(self.rows):
            more = (0, max(groups, 2 * len(self.rows)) - len(self.rows))
            self.rows = np.pad(self.rows, more)
            self.counts = np.pad(self.counts, (more, (0, 0)))
            self._wholes = np.pad(self._wholes, (more, (0, 0)))
            self._millionths = np.pad(self._millionths, (more, (0, 0)))
            self.lowest, self.highest = (
                np.pad(old, (more, (0, 0)), constant_values=np.nan) for old in (self.lowest, self.highest)
            )


def tidy(number: float, digits: int = 13) -> float:
    """Without the noise that adding floats leaves, and the same whether the file said 5 or 5.0."""
    rounded = float(number) if float(number).is_integer() else float(f"{number:.{digits}g}")
    return int(rounded) if abs(rounded) <= 2**53 and rounded.is_integer() else rounded
