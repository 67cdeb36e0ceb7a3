"""The calculator."""

from typing import Annotated, Any

from smalti.skills import examples
from smalti.text.arithmetic import work_out
from smalti.tools import Arithmetic, tool


@tool(read_only=True, cacheable=True, examples=examples.CALCULATOR)
def calculator(expression: Annotated[str, Arithmetic()]) -> dict[str, Any]:
    """Work out any arithmetic."""
    return {"result": work_out(expression)}
