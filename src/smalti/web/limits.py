"""How much one client may ask of the server."""

from typing import Annotated, Any

from fastapi import Query
from pydantic import AfterValidator

from smalti.files.limits import MIB

MAX_BODY_BYTES = 16 * MIB
MAX_UPLOAD_BYTES = 256 * MIB
MAX_RUNS_AT_ONCE = 256
MAX_NESTING = 50


def check_nesting(value: Any) -> Any:
    level: list[Any] = [[value]]
    for _ in range(MAX_NESTING + 1):
        members = (item.values() if isinstance(item, dict) else item for item in level)
        level = [member for group in members for member in group if isinstance(member, dict | list)]
    if level:
        raise ValueError(f"it is nested more than {MAX_NESTING} deep")
    return value


Limit = Annotated[int, Query(ge=1, le=5000)]
"""Of the items in one page of a list."""
JsonObject = Annotated[dict[str, Any], AfterValidator(check_nesting)]
