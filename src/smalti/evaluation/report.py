"""Outcomes, added up."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from smalti.evaluation.figures import grouped
from smalti.evaluation.runner import Contender, Outcome
from smalti.messages import Usage

GROUPINGS = ("kind", "level", "language")


def summarise(contenders: Sequence[Contender], outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """The report that `smalti eval --json` prints."""
    return {
        "results": [
            _summary(contender, [outcome for outcome in outcomes if outcome.contender == number])
            for number, contender in enumerate(contenders)
        ]
    }


def _summary(contender: Contender, outcomes: Sequence[Outcome]) -> dict[str, Any]:
    return {
        "model": contender.model.name,
        "live": contender.model.live,
        "calling": contender.calling,
        **_score(outcomes),
        **_trust(outcomes),
        **{f"by_{grouping}": _scores_by(grouping, outcomes) for grouping in GROUPINGS},
        "seconds": round(sum(outcome.seconds for outcome in outcomes), 1),
        "usage": sum((outcome.usage for outcome in outcomes), Usage()).model_dump(),
        "tasks": [
            outcome.model_dump(exclude={"contender"}) | {"verdict": outcome.verdict} for outcome in outcomes
        ],
    }


def _scores_by(grouping: str, outcomes: Sequence[Outcome]) -> dict[str, dict[str, int]]:
    return {name: _score(members) for name, members in grouped(outcomes, attrgetter(grouping)).items()}


def _score(outcomes: Sequence[Outcome]) -> dict[str, int]:
    return {"solved": sum(outcome.solved for outcome in outcomes), "total": len(outcomes)}


def _trust(outcomes: Sequence[Outcome]) -> dict[str, int]:
    verdicts = [outcome.verdict for outcome in outcomes]
    checked = [outcome.solved for outcome in outcomes if outcome.assurance == "checked"]
    counts = {verdict: verdicts.count(verdict) for verdict in ("right", "wrong", "declined")}
    return counts | {"checked": len(checked), "checked_right": sum(checked)}
