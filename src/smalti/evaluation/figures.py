"""Adds up scored cases, for `smalti eval` and for any other report of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import mean
from typing import Any, TypeVar

Scored = TypeVar("Scored")


def grouped(cases: Iterable[Scored], group_of: Callable[[Scored], str]) -> dict[str, list[Scored]]:
    """In the order in which the groups first appear."""
    groups: dict[str, list[Scored]] = {}
    for case in cases:
        groups.setdefault(group_of(case), []).append(case)
    return groups


def rate(cases: Sequence[Mapping[str, Any]], name: str) -> float:
    """The share of the cases for which that is true."""
    return round(sum(bool(case[name]) for case in cases) / len(cases), 4)


def rates(cases: Sequence[Mapping[str, Any]], names: Iterable[str]) -> dict[str, float]:
    figures: dict[str, float] = {}
    for name in names:
        figures |= {f"{name}_count": sum(case[name] for case in cases), f"{name}_rate": rate(cases, name)}
    return figures


def averages(cases: Sequence[Mapping[str, Any]], names: Iterable[str]) -> dict[str, float | None]:
    """Over the cases that have a value."""
    known = {name: [case[name] for case in cases if case[name] is not None] for name in names}
    return {f"avg_{name}": round(mean(values), 3) if values else None for name, values in known.items()}
