"""The reports that `smalti eval` has kept."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from smalti.evaluation.archive import latest_reports

router = APIRouter(tags=["evaluations"])


@router.get("/evaluations")
def list_evaluations(limit: Annotated[int, Query(ge=1, le=1000)] = 30) -> list[dict[str, Any]]:
    """The latest first: what `smalti eval --json` prints, with `id`, `name` and `finished_at`."""
    return latest_reports(limit)
